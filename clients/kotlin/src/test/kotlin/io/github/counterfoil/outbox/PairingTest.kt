package io.github.counterfoil.outbox

import okhttp3.mockwebserver.MockResponse
import okhttp3.mockwebserver.MockWebServer
import okio.ByteString.Companion.encodeUtf8
import org.junit.Rule
import org.junit.rules.TemporaryFolder
import java.io.IOException
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertNull

/** The Android library's tests pair with the real service. */
internal class PairingTest {
    @get:Rule val server = MockWebServer()

    @get:Rule val folder = TemporaryFolder()

    private var now = START
    private val file by lazy { TokenFile(folder.root.resolve("token")) }
    private val tokens by lazy { StoredToken("http://127.0.0.1:${server.port}", file, UploaderOptions()) { now } }

    private fun issue(): String {
        val token = "e30." + """{"paired":true,"iat":${now / SECOND}}""".encodeUtf8().base64Url().trimEnd('=') + ".x"
        server.enqueue(MockResponse().setBody("""{"token":"$token","account":"acme","branch":"north","sub":"till-2"}"""))
        return token
    }

    private fun showLoginPage() = server.enqueue(MockResponse().setBody("""{"token":"of the hotel's Wi-Fi"}"""))

    @Test
    fun `a pairing that met a login page is repeated as the same device`() {
        showLoginPage()
        assertContains(assertFailsWith<IOException> { tokens.pairBlocking("7k2qf \"m9xwd") }.message!!, "other than the service")
        assertNull(file.load())
        val token = issue()
        assertEquals(hashOwner("acme", "north"), tokens.pairBlocking("7k2qf \"m9xwd").owner)
        assertEquals(token, tokens.token(null))
        assertEquals(server.takeRequest().body.readUtf8(), server.takeRequest().body.readUtf8())
    }

    @Test
    fun `a token is renewed after a week, and a failure holds up nothing`() {
        val first = issue()
        tokens.pairBlocking("code")
        fun after(millis: Long, answer: () -> Unit = {}): Pair<Int, String> {
            now += millis
            answer()
            val token = List(3) { tokens.token(null) }.distinct().single()
            return server.requestCount to token
        }
        assertEquals(1 to first, after(6 * DAY))
        assertEquals(2 to first, after(DAY + SECOND, ::showLoginPage))
        var renewed = ""
        val outcome = after(6 * HOUR) { renewed = issue() }
        assertEquals(3 to renewed, outcome)
        assertEquals(renewed, file.load())
    }
}
