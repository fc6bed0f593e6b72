package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.OutboxException.Reason
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNull
import kotlin.test.assertTrue

internal class DecisionsTest : DeviceTest() {
    private fun Device.story(id: String) = outbox.history(row(id).key).map { it.type }

    @Test
    fun `a rejected row says why in plain words, and can be corrected under a new id`() = with(device()) {
        addSales("bad", "taken")
        sync()
        val row = outbox.stuckRows().single()
        val words = row.failure!!.run { listOf(code, message, problem, advice) }
        assertEquals(
            listOf("invalid_time", "not a time", "The server cannot read the date and time.", "Correct it and send it again."),
            words,
        )
        assertTrue(row.isCorrectable)

        assertRefused(Reason.NOT_ALLOWED) { outbox.correct(row.key, sale("good"), " ") }
        assertRefused(Reason.CONFLICT) { outbox.correct(row.key, sale("taken"), "typo") }
        outbox.correct(row.key, sale("good"), "typo")
        step()
        assertEquals(setOf("taken", "good"), service.held.keys)
        assertEquals(listOf(Note.Type.REJECTED, Note.Type.CORRECTED, Note.Type.SENT), story("good"))
        assertEquals(Note(START, Note.Type.CORRECTED, null, "typo", sale("bad")), outbox.history(row.key)[1])
    }

    @Test
    fun `adding the original of a corrected row changes nothing`() = with(device()) {
        addSales("bad")
        sync()
        val key = row("bad").key
        outbox.correct(key, sale("bad", "\"total\":1"), "the same id")
        assertFalse(outbox.add(Kind.SALE, sale("bad")))
        sync()
        outbox.correct(key, sale("good"), "a new id")
        assertFalse(outbox.add(Kind.SALE, sale("bad")))
        assertFalse(outbox.add(Kind.SALE, """{"total":"12.5","local_id":"bad","note":null}"""))
        assertTrue(outbox.add(Kind.SALE, sale("bad", "\"total\":2")))
    }

    @Test
    fun `a row that the service may hold cannot be corrected under a new id`() = with(device()) {
        addSales("a")
        network = service.losingReplies
        sync()
        network = refusal(403, "forbidden")
        sync()
        assertEquals(RowState.STALLED, row("a").state)
        assertRefused(Reason.NOT_ALLOWED) { outbox.correct(row("a").key, sale("b"), "try another id") }

        network = { Answer(413) }
        sync()
        assertEquals(RowState.REJECTED, row("a").state)
        assertFalse(row("a").isCorrectable)
        assertRefused(Reason.NOT_ALLOWED) { outbox.correct(row("a").key, sale("b"), "try another id") }
        outbox.correct(row("a").key, sale("a", "\"total\":1"), "shortened")
        assertEquals(RowState.PENDING, row("a").state)
    }

    @Test
    fun `marked and discarded rows are never sent or pruned, and cannot be decided twice`() = with(device()) {
        addSales("marked", "discarded")
        outbox.markSent(row("marked").key, "typed in at the office")
        outbox.discard(row("discarded").key, "a test sale")
        assertRefused(Reason.NOT_ALLOWED) { outbox.retry(row("marked").key) }
        assertRefused(Reason.NOT_ALLOWED) { outbox.markSent(row("discarded").key, "again") }
        assertRefused(Reason.NOT_FOUND) { outbox.discard(99, "why") }
        now += 365 * DAY
        sync()
        assertEquals(emptyList(), requests)
        assertEquals(Counts(0, 0, 1), outbox.counts())
        assertEquals("a test sale", outbox.history(outbox.rows(RowState.DISCARDED).single().key).single().detail)
    }

    @Test
    fun `a confirmation that comes after a discard is recorded beside it`() = with(device()) {
        addSales("a")
        network = {
            assertTrue(row("a").mayBeHeld)
            outbox.discard(row("a").key, "taking too long")
            service(it)
        }
        assertEquals(0, step().sent)
        assertEquals(RowState.DISCARDED to START, row("a").run { state to sentAt })
        assertEquals(listOf(Note.Type.DISCARDED, Note.Type.CONFIRMED_LATE), story("a"))
    }

    @Test
    fun `a retry goes at once, whatever the hold says`() = with(device()) {
        addSales("a", "b")
        network = refusal(404, "not_found")
        step()
        assertEquals("not_found" to START + SECOND, outbox.hold()!!.run { failure.code to until })
        assertEquals("Check the server's address. It is safe on this device, which keeps trying by itself.", row("b").failure!!.advice)
        outbox.retry(row("a").key)
        assertEquals(1, outbox.retryAll())
        network = service
        assertEquals(2, step().sent)
        assertNull(outbox.hold())
    }

    @Test
    fun `the history keeps the last 20 attempts and every decision`() = with(device()) {
        addSales("bad")
        sync()
        outbox.correct(row("bad").key, sale("a"), "typo")
        network = unreachable
        repeat(25) { sync() }
        assertEquals(listOf(Note.Type.CORRECTED) + List(20) { Note.Type.FAILED }, story("a"))
    }

    @Test
    fun `sending a run again says what cannot be sent`() = with(device()) {
        for ((id, seq) in listOf("e" to 2, "bad1" to 5, "bad2" to 6)) outbox.add(Kind.EVENT, """{"id":"$id","runId":"r","seq":$seq}""")
        outbox.startRun("restock", "later")
        sync()
        outbox.markSent(outbox.stuckRows().first().key, "sent by hand")
        assertEquals(listOf("later" to Counts(0, 0, 1), "r" to Counts(0, 1, 2)), outbox.runs().map { it.runId to it.counts })
        assertEquals(listOf("r"), outbox.runs(before = outbox.runs().first().key).map { it.runId })

        assertEquals(Resent(queued = 2, skipped = 1, missing = listOf(1..1, 3..4)), outbox.resendRun("r"))
        step()
        assertEquals(listOf("e", "bad1"), requests.last().ids)
        assertEquals(2, outbox.resendAll())
    }
}
