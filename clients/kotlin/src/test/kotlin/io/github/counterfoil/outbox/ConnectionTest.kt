package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Reply
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import okhttp3.mockwebserver.MockResponse
import okhttp3.mockwebserver.MockWebServer
import okhttp3.mockwebserver.SocketPolicy
import okio.GzipSource
import okio.buffer
import okio.source
import org.junit.After
import java.io.IOException
import java.net.InetAddress
import java.net.ServerSocket
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import kotlin.concurrent.thread
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertTrue

/** HTTP on a real loopback socket. */
internal class ConnectionTest {
    private val server = MockWebServer().apply { start(InetAddress.getByName("127.0.0.1"), 0) }

    private fun connect(
        url: String = "http://127.0.0.1:${server.port}/",
        tokens: TokenSource = TokenSource {
            "t"
        },
        adjust: UploaderOptions.() -> Unit = {},
    ) = Connection(url, UploaderOptions().apply(adjust), tokens) { START }

    private fun Connection.post(answer: MockResponse): Reply {
        server.enqueue(answer)
        return runBlocking { post("/v1/sales:push", "owner-1", "{}".encodeToByteArray()) }
    }

    @After
    fun stopServer() = server.shutdown()

    @Test
    fun `a request is gzipped and names its owner, and a failure's body is read`() {
        val reply = connect().post(MockResponse().setResponseCode(422).setBody("é").setHeader(OWNER_HEADER, "owner-2"))
        assertEquals(listOf<Any>(422, "é", "owner-2"), listOf(reply.status, reply.body, reply.owner))
        val request = server.takeRequest()
        assertEquals("/v1/sales:push" to "{}", request.path to GzipSource(request.body).buffer().readUtf8())
        val headers = listOf("Authorization", "Content-Encoding", "Content-Type", OWNER_HEADER).map(request::getHeader)
        assertEquals(listOf("Bearer t", "gzip", "application/octet-stream", "owner-1"), headers)
    }

    @Test
    fun `a redirect is not followed, and a lost reply is not retried in silence`() {
        val connection = connect()
        assertEquals(302, connection.post(MockResponse().setResponseCode(302).setHeader("Location", "/login")).status)
        assertEquals("the connection was cut", connection.post(MockResponse().setSocketPolicy(SocketPolicy.DISCONNECT_AFTER_REQUEST)).error)
        assertEquals(2, server.requestCount)
    }

    @Test
    fun `every request gets through a proxy that answers as HTTP 1_0, and then closes`() {
        val connection = connect()
        val closing = MockResponse().setStatus("HTTP/1.0 200 OK").setSocketPolicy(SocketPolicy.DISCONNECT_AT_END)
        assertEquals(List(20) { 200 }, List(20) { connection.post(closing).status })
    }

    @Test(timeout = 60_000)
    fun `a connection that was closed between two requests costs no attempt`() {
        ServerSocket(0, 1, InetAddress.getLoopbackAddress()).use { proxy ->
            val connection = connect("http://127.0.0.1:${proxy.localPort}")
            repeat(3) {
                val server = thread {
                    proxy.accept().use { socket ->
                        val request = socket.getInputStream().source().buffer()
                        val headers = generateSequence { request.readUtf8LineStrict().ifEmpty { null } }.toList()
                        request.skip(headers.single { it.startsWith("Content-Length") }.substringAfter(" ").toLong())
                        socket.getOutputStream().write("HTTP/1.1 204 No Content\r\n\r\n".toByteArray())
                    }
                }
                assertEquals(204, runBlocking { connection.post("/", NORTH, ByteArray(0)) }.status)
                server.join()
            }
        }
    }

    @Test
    fun `asking whose a token is gives its owner, or the cause`() {
        val ask = { Uploader.askOwnerBlocking("http://127.0.0.1:${server.port}") { "t" } }
        server.enqueue(MockResponse().setBody("""{"owner":"$NORTH"}"""))
        assertEquals(NORTH, ask())
        assertEquals("GET /v1/whoami HTTP/1.1", server.takeRequest().requestLine)
        server.enqueue(MockResponse().setBody("<html>Sign in</html>"))
        assertContains(assertFailsWith<IOException> { ask() }.message!!, "login page")
    }

    @Test
    fun `the deadline covers a reply that trickles, and a token source that hangs`() {
        val trickle = MockResponse().setBody("x".repeat(100_000)).throttleBody(1, 20, TimeUnit.MILLISECONDS)
        assertTrue(connect { requestTimeoutMillis = 200 }.post(trickle).timedOut)
        val hangs = TokenSource { CountDownLatch(1).await().toString() }
        assertTrue(connect(tokens = hangs) { requestTimeoutMillis = 50 }.post(MockResponse()).error.startsWith("get a token"))
    }

    @Test(timeout = 60_000)
    fun `cancelling ends a request that has no reply`() = runBlocking {
        server.enqueue(MockResponse().setSocketPolicy(SocketPolicy.NO_RESPONSE))
        val request = launch(Dispatchers.IO) { connect { requestTimeoutMillis = HOUR }.post("/", "", ByteArray(0)) }
        server.takeRequest()
        request.cancelAndJoin()
        assertTrue(request.isCancelled)
    }

    @Test
    fun `Retry-After is read as seconds, or as a date by the sender's clock`() {
        val connection = connect()
        val waits = mapOf(
            "120" to 120 * SECOND,
            "Mon, 01 Jan 2001 00:01:00 GMT" to MINUTE,
            "soon" to 0,
            "-5" to 0,
            "99999999999" to Int.MAX_VALUE * SECOND,
        )
        for ((value, want) in waits) {
            val busy = MockResponse().setResponseCode(
                429,
            ).setHeader("Retry-After", value).setHeader("Date", "Mon, 01 Jan 2001 00:00:00 GMT")
            assertEquals(want, connection.post(busy).retryAfter, value)
        }
        // OkHttp itself fails to read this one.
        assertEquals(0, connection.post(MockResponse().setResponseCode(503).setHeader("Retry-After", "99999999999")).status)
    }

    @Test
    fun `an address is checked before anything is sent`() {
        for (url in listOf(
            "",
            "example.test",
            "ftp://example.test",
            "https://u:p@example.test",
            "https://example.test/?a",
            "http://example.test",
        )) {
            assertFailsWith<IllegalArgumentException>(url) { connect(url) }
        }
        assertEquals("http://example.test/cf", connect(" http://example.test/cf/\n") { allowHttp = true }.address)
    }
}
