package io.github.counterfoil.outbox

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Job
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import java.io.IOException
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertTrue

internal class UploaderTest : DeviceTest() {
    @Test
    fun `a refused token is refreshed, and the request is made once more`() = with(device()) {
        tokens = TokenSource { refused -> if (refused == "old") " Bearer new\n" else "old" }
        restart()
        network = { if (it.request.header("Authorization") == "Bearer new") service(it) else refusal(401, "unauthorized")(it) }
        addSales("a")
        assertEquals(1, step().sent)
        assertEquals(2, requests.size)
    }

    @Test
    fun `a token source that fails is one failed attempt`() = with(device()) {
        addSales("a")
        val sources =
            mapOf("signed out" to TokenSource { throw IOException("signed out") }, "no header can carry" to TokenSource { "a\nb" })
        for ((cause, source) in sources) {
            tokens = source
            restart()
            assertContains(sync().failure!!.message, cause)
        }
        assertEquals(RowState.PENDING to 2, row("a").run { state to attempts })
    }

    @Test
    fun `a new address ends the wait that the old one caused`() = with(device()) {
        addSales("a")
        network = refusal(404, "not_found")
        step()
        network = service
        url = "https://127.0.0.1/right"
        restart()
        requests.clear()
        step()
        assertEquals("/right/v1/sales:push", requests.first().path)
    }

    @Test
    fun `a damaged row is parked unsent, and the rest go`() = with(device()) {
        addSales("a", "b", "c")
        sql.execute("UPDATE counterfoil_rows SET body = ? WHERE id = 'b'", sale("b", "\"total\":92.50").encodeToByteArray())
        step()
        assertEquals(setOf("a", "c"), service.held.keys)
        assertEquals("damaged_row", row("b").failure!!.code)
        outbox.correct(row("b").key, sale("b"), "copied from the paper receipt")
        assertEquals(1, step().sent)
    }

    @Test
    fun `a damaged memory starts afresh`() = with(device()) {
        addSales("a")
        sql.execute("UPDATE counterfoil_outbox SET memory = '{\"state\":{\"lanes\":['")
        assertEquals(1, step().sent)
    }

    @Test
    fun `no jump of the clock removes or stalls an unsent row`() = with(device()) {
        addSales("a", "bad")
        network = unreachable
        for (jump in listOf(3650 * DAY, -7300 * DAY)) {
            step()
            now += jump
        }
        network = service
        step()
        assertEquals(Counts(0, 1, 1), outbox.counts())
    }

    @Test
    fun `a sent row is pruned after 72 hours, and its text leaves the file`() = with(device()) {
        outbox.addAll(Kind.SALE, (1..1100).map { sale("s$it", "\"customer\":\"Somchai\"") })
        step()
        now += 72 * HOUR - 1
        sync()
        assertEquals(1100, outbox.counts().sent)
        now += 1
        sync()
        assertEquals(0, outbox.counts().sent)
        restart()
        assertFalse(file.parentFile.listFiles()!!.any { "Somchai" in it.readText(Charsets.ISO_8859_1) })
    }

    @Test
    fun `nothing is attempted or counted while the device is offline`() = with(device()) {
        addSales("a")
        network = { uploader.setOnline(false).let { _ -> unreachable(it) } }
        assertEquals("the device is offline", step().failure!!.message)
        sync()
        assertEquals(1 to 0, requests.size to row("a").attempts)
        network = service
        uploader.setOnline(true)
        assertEquals(1, step().sent)
    }

    @Test
    fun `the loop sends a new row at once, and the flows follow`() = with(device()) {
        runBlocking {
            withTimeout(MINUTE) {
                val seen = Channel<Counts>(Channel.UNLIMITED)
                val badge = launch { outbox.observeCounts().collect { seen.send(it) } }
                assertEquals(Counts(0, 0, 0), seen.receive())
                addSales("a")
                assertEquals(Counts(1, 0, 0), seen.receive())

                val loop = launch { uploader.run() }
                assertEquals(Counts(0, 0, 1), seen.receive())
                addSales("bad")
                assertEquals("bad", outbox.observeStuckRows().first { it.isNotEmpty() }.single().id)
                listOf(badge, loop).forEach { it.cancelAndJoin() }
            }
        }
    }

    @Test
    fun `a pass that is cancelled in mid-request loses nothing`() = with(device()) {
        addSales("a")
        runBlocking {
            val worker = CompletableDeferred<Job>()
            network = { service(it).also { runBlocking { worker.await().cancel() } } }
            worker.complete(launch { uploader.step() })
        }
        assertTrue(row("a").run { state == RowState.PENDING && mayBeHeld })
        network = service
        assertEquals(1, step().sent)
    }
}
