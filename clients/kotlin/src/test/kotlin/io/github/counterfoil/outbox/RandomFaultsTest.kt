package io.github.counterfoil.outbox

import java.io.InterruptedIOException
import kotlin.random.Random
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** Seeded schedules of faults, checked against a plain model: a set of ids. `-Dseeds=1000` runs more of them. */
internal class RandomFaultsTest : DeviceTest() {
    /** Ends the process in mid-request. Nothing in the library catches it. */
    private class Kill : Error()

    @Test
    fun `no schedule of faults loses a row, and the queue drains once they stop`() {
        for (seed in 1..Integer.getInteger("seeds", 12)) {
            try {
                device().use { Trial(it, Random(seed), withRestore = seed % 2 == 0).run() }
            } catch (e: Throwable) {
                throw AssertionError("seed $seed: ${e.message}", e)
            }
        }
    }

    /** A trial has either restores or long jumps of the clock, since a row that is rightly pruned cannot be sent again. */
    private class Trial(val device: Device, val random: Random, val withRestore: Boolean) {
        val service = device.service
        val added = mutableSetOf<String>()
        val discarded = mutableSetOf<String>()
        val backups = mutableListOf(service.backUp())
        var restored = false

        val faults: List<Network> = listOf(
            unreachable,
            service.losingReplies,
            { service(it).let { _ -> throw Kill() } },
            { throw InterruptedIOException() },
            { service(it).let { answer -> Answer(200, answer.body.take(answer.body.length / 2)) } },
            { Answer(200, "<html>Sign in</html>") },
            { Answer(429, headers = mapOf("Retry-After" to "60")) },
            { if (it.ids.size > 1) Answer(413) else service(it) },
            { Answer(503, """{"received":[],"accepted":[],"duplicates":[],"rejected":[],"retry":${it.ids.map(::quoted)},"gaps":[]}""") },
            refusal(401, "unauthorized"),
            refusal(404, "not_found"),
            refusal(404, "unknown_kind"),
        )

        fun run() = with(device) {
            rules = rules.copy(batchRows = 4, reportEvery = DAY)
            restart()
            network = { if (this@Trial.random.nextBoolean()) service(it) else faults.random(this@Trial.random)(it) }
            for (turn in 1..60) {
                if (turn % 7 == 0) backups += service.backUp()
                if (withRestore && turn % 11 == 0) service.restore(backups.random(this@Trial.random)).also { restored = true }
                act()
                checkSafety()
            }
            network = service
            repeat(12) { now += step().nextStepMillis }
            val (bad, good) = (added - discarded).partition { it.startsWith("bad") }
            assertEquals(good.toSet(), service.held.keys - discarded, "the rows that the service holds")
            assertEquals(bad.toSet(), unsent().map { it.id }.toSet(), "the rows that are left")
        }

        fun act() {
            when (random.nextInt(10)) {
                0, 1, 2 -> repeat(random.nextInt(1, 6)) { add() }
                3, 4, 5 -> pass { device.now += minOf(device.step().nextStepMillis, 5 * MINUTE) }
                6 -> pass { device.sync() }
                7 -> device.now += random.nextLong(-1000, 1000) * (if (withRestore) SECOND else DAY)
                8 -> device.restart()
                else -> unsent().randomOrNull(random)?.let(::decide)
            }
        }

        fun add() {
            val id = (if (random.nextInt(8) == 0) "bad" else "row") + added.size
            val kind = listOf(Kind.EVENT, Kind.SALE, Kind.STOCK_MOVEMENT, Kind.of("inspection")).random(random)
            val event = """{"id":"$id","runId":"r${random.nextInt(3)}","seq":${added.size}}"""
            device.outbox.add(kind, if (kind.isRecord) sale(id) else event)
            added += id
        }

        fun pass(work: () -> Unit) = try {
            work()
        } catch (_: Kill) {
            device.restart()
        }

        fun decide(row: Row) {
            if (random.nextBoolean()) return device.outbox.retry(row.key)
            device.outbox.discard(row.key, "a test")
            discarded += row.id
        }

        fun unsent() = RowState.entries.filter { it.isUnsent }.flatMap { device.outbox.rows(it, limit = 1000) }

        fun checkSafety() {
            val unsent = unsent()
            val kept = if (restored) device.outbox.rows(RowState.SENT, limit = 1000) else emptyList()
            assertEquals(emptySet(), added - discarded - service.held.keys - (unsent + kept).map { it.id }.toSet(), "lost rows")
            assertTrue(unsent.none { !it.mayBeHeld && it.id in service.held }, "the service holds a row that is said not to be held")
            val (stuck, pending) = unsent.partition { it.state.isStuck }
            assertEquals(pending.size to stuck.size, device.outbox.counts().let { it.pending to it.stuck }, "the counts")
            assertTrue(stuck.all { it.failure!!.code != "" }, "a stuck row has no reason")
        }
    }
}
