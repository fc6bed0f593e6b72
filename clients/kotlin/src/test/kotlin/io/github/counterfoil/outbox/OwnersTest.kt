package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.OutboxException.Reason
import okio.ByteString.Companion.encodeUtf8
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertNull

internal class OwnersTest : DeviceTest() {
    private val south = Outbox.ownerOf("acme", "south")

    private fun token(claims: String, alg: String = "HS256") =
        listOf("""{"alg":"$alg"}""", claims, "signature").joinToString(".") { it.encodeUtf8().base64Url().trimEnd('=') }

    private fun anyonesDevice() = device().apply {
        owner = null
        restart()
    }

    @Test
    fun `an owner is a hash of the account and the branch, and nothing else opens an outbox`() = with(device()) {
        assertEquals(NORTH, Outbox.ownerOf("acme", "north"))
        assertEquals("fd39178be70319d834a4907dd2e828f5", Outbox.ownerOf("a|b%\n", "é"))
        for (owner in listOf("", "acme", NORTH.uppercase())) assertFailsWith<IllegalArgumentException> { Outbox(driver, owner) }
    }

    @Test
    fun `the owner is read from a token as the service reads it`() {
        assertEquals(NORTH, Outbox.ownerOfToken(" Bearer " + token("""{"account":"acme","branch":"north","exp":1}""") + "\n"))
        assertEquals(Outbox.ownerOf("7", ""), Outbox.ownerOfToken(token("""{"account":7,"branch":null}""")))
        assertNull(Outbox.ownerOfToken(token("""{"account":"acme"}""", alg = "RS256")))
        for (text in listOf("", "a.b.c", token("""{"role":"admin"}"""), token("""{"account":7.0}"""), token("""{"account":{}}"""))) {
            assertFailsWith<IllegalArgumentException>(text) { Outbox.ownerOfToken(text) }
        }
    }

    @Test
    fun `a sale that was queued offline waits for its owner when another signs in`() = with(device()) {
        addSales("a")
        service.signedIn = south
        sync()
        assertEquals(RowState.LOCKED to emptySet(), row("a").state to service.held.keys)
        service.signedIn = NORTH
        assertEquals(1, sync().sent)
    }

    @Test
    fun `a guest's sale is refused before it is queued`() = with(device()) {
        addSales("a")
        assertRefused(Reason.WRONG_OWNER) { Outbox(driver, south).add(Kind.SALE, sale("b")) }
        assertEquals(Counts(1, 0, 0), Outbox(driver, Outbox.FIRST_TO_SIGN_IN).counts())
    }

    @Test
    fun `the first to sign in owns the outbox before a row leaves, so a lost reply puts it in one account only`() = with(anyonesDevice()) {
        addSales("a")
        network = { if (it.path == WHOAMI_PATH) service(it) else service.losingReplies(it) }
        sync()
        network = service
        service.signedIn = south
        sync()
        assertEquals(RowState.LOCKED, row("a").state)
        assertRefused(Reason.WRONG_OWNER) { Outbox(driver, south).counts() }
        assertEquals(Counts(0, 1, 0), Outbox(driver, NORTH).counts())
    }

    @Test
    fun `no row leaves until the service has said whose the token is`() = with(anyonesDevice()) {
        addSales("a")
        val acknowledgment = """{"received":["a"],"accepted":["a"],"duplicates":[],"rejected":[],"retry":[],"gaps":[]}"""
        for (reply in listOf(unreachable, { Answer(200, acknowledgment) }, { Answer(200, """{"owner":"acme"}""") })) {
            network = reply
            sync()
        }
        assertEquals(List(3) { WHOAMI_PATH }, requests.map { it.path })
        assertEquals(RowState.PENDING, row("a").state)
        assertFalse(row("a").mayBeHeld)
    }
}
