package io.github.counterfoil.android

import androidx.work.NetworkType
import androidx.work.WorkManager
import io.github.counterfoil.outbox.Counts
import io.github.counterfoil.outbox.Kind
import io.github.counterfoil.outbox.RowState
import io.github.counterfoil.outbox.RunStatus
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.runBlocking
import okhttp3.Interceptor
import java.io.IOException
import kotlin.test.Test
import kotlin.test.assertEquals

/** WorkManager's test driver meets no network constraint until a test says so. So these tills have no internet. */
class UploadTest : TillTest() {
    private val working = wire

    @Test
    fun `a committed row is uploaded with no further call, and with no internet`() = with(andStep { till() }) {
        ringUp("a")
        outbox.startRun("restock").finish(RunStatus.SUCCEEDED)
        outbox.awaitCounts(Counts(0, 0, 3))
        assertEquals(listOf("a"), heldSales())
    }

    @Test
    fun `a row that comes while a worker is ending gets a worker of its own`() {
        val (reporting, added) = CompletableDeferred<Unit>() to CompletableDeferred<Unit>()
        wire = Interceptor {
            reporting.complete(Unit)
            runBlocking { added.await() }
            working.intercept(it)
        }
        with(till()) {
            runBlocking { reporting.await() }
            ringUp("a")
            await("now") { it.size == 2 }
            added.complete(Unit)
            outbox.awaitCounts(Counts(0, 0, 1))
        }
    }

    @Test
    fun `no attempt is counted with no network, and rows go each time that it returns`() = with(andStep { till() }) {
        for (n in 1..3) {
            setNetwork(false)
            andStep { ringUp("s$n") }
            assertEquals(0, outbox.rows(RowState.PENDING).single().attempts)
            andStep { setNetwork(true) }
            assertEquals(Counts(0, 0, n), outbox.counts())
        }
    }

    @Test
    fun `a process that is not told of the network is started for the internet`() = with(andStep { till() }) {
        setNetwork(false)
        andStep { ringUp("a") }
        val online = scheduled("online")
        assertEquals(NetworkType.CONNECTED to 0L, online.constraints.requiredNetworkType to online.initialDelayMillis)
        setNetwork(true, tellApp = false)
        workDriver.setAllConstraintsMet(online.id)
        outbox.awaitCounts(Counts(0, 0, 1))
    }

    @Test
    fun `a process that is not told of the shop's own network finds it by its timer`() = with(andStep { till() }) {
        setNetwork(false)
        andStep { ringUp("a") }
        val timer = scheduled("timer")
        assertEquals(300_000, timer.initialDelayMillis)
        setNetwork(true, tellApp = false)
        workDriver.setInitialDelayMet(timer.id)
        outbox.awaitCounts(Counts(0, 0, 1))
    }

    @Test
    fun `a worker that the system stops in mid-request loses nothing`() {
        val stopped = CompletableDeferred<Unit>()
        wire = Interceptor {
            val response = working.intercept(it)
            if (!it.request().url.encodedPath.contains("sales")) return@Interceptor response
            WorkManager.getInstance(app).cancelAllWork().result.get()
            stopped.complete(Unit)
            throw IOException("cancelled")
        }
        with(till()) {
            ringUp("a")
            runBlocking { stopped.await() }
            wire = working
            counterfoil.uploader.wake()
            outbox.awaitCounts(Counts(0, 0, 1))
        }
        assertEquals(listOf("a"), heldSales())
    }

    @Test
    fun `an outbox in its own database uploads, and after it is closed its rows wait`() {
        fun open() = Counterfoil.inOwnDatabase(app, "outbox.db", owner, Serve.url, options) { token }
        setNetwork(false)
        open().use { it.outbox.add(Kind.SALE, sale("a")) }
        setNetwork(true)
        await("now", "outbox.db") { works -> works.all { it.state.isFinished } }
        assertEquals(emptyList(), heldSales())
        open().use { it.outbox.awaitCounts(Counts(0, 0, 1)) }
        assertEquals(listOf("a"), heldSales())
    }

    @Test
    fun `closing an outbox lets the transaction that is under way commit`() {
        fun open() = Counterfoil.inOwnDatabase(app, "outbox.db", owner, Serve.url, options) { token }
        with(open()) { outbox.addAll(Kind.SALE, sequenceOf("a", "b").onEach { close() }.map(::sale).asIterable()) }
        open().use { it.outbox.awaitCounts(Counts(0, 0, 2)) }
    }

    @Test
    fun `an undeclared kind is stuck while the sales go, and follows once it is declared`() = with(andStep { till() }) {
        val kind = Kind.of("form-" + account.takeLast(12))
        andStep { outbox.add(kind, sale("i1")) }
        andStep { ringUp("a") }
        assertEquals(Counts(0, 1, 1), outbox.counts())
        assertEquals("unknown_kind", outbox.stuckRows().single().failure!!.code)
        Serve.declare(kind.wireName)
        counterfoil.uploader.wake()
        outbox.awaitCounts(Counts(0, 0, 2))
    }
}
