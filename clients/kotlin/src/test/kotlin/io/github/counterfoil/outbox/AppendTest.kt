package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.OutboxException.Reason
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFails
import kotlin.test.assertFalse
import kotlin.test.assertTrue

internal class AppendTest : DeviceTest() {
    @Test
    fun `a row is uploaded as it was written, whitespace aside`() = with(device()) {
        outbox.add(Kind.SALE, "{ \"local_id\" : 7,\r\n\t\"n\": [9007199254740995, 12.50, 1E2], \"s\": \"ใบ 🧾 \\u00e9 \\ud800 \\\" <\" }\n")
        restart()
        assertEquals(1, sync().sent)
        assertEquals("""{"sales":[{"local_id":7,"n":[9007199254740995,12.50,1E2],"s":"ใบ 🧾 \u00e9 \ud800 \" <"}]}""", requests[0].text)
    }

    @Test
    fun `text that would spoil a batch is refused with its cause`() = with(device()) {
        val causes = mapOf(
            "" to "a value is expected",
            "local_id,total" to "local_id is not a JSON value",
            "[]" to "not a JSON object",
            """{"total":1}""" to "no \"local_id\"",
            """{"local_id":true}""" to "\"local_id\" is true, and must be text or a number",
            """{"local_id":{"n":7}}""" to "\"local_id\" is an object",
            """{local_id:"a"}""" to "a name in double quotes",
            sale("a") + sale("b") to "more text follows",
            sale("a", """"t":NaN""") to "NaN is not a JSON value",
            sale("a", """"t":012""") to "012 is not a JSON value",
            sale("a", """"t":١٢""") to "is not a JSON value",
            sale("a", """"t":[1]2]""") to "a comma or } is expected",
            sale("a", """"t":[1,]""") to "a value is expected",
            sale("a", "\"t\":\"two\nlines\"") to "a line break",
            sale("a", """"t":"C:\users"""") to "an unknown escape",
            sale("a", "\"t\":\"\uD83E\"") to "half of a character",
            sale("a", "\"t\":\"open") to "no closing quote",
            sale("a", "\"t\":" + "[".repeat(100_000)) to "levels deep",
            sale("a", "\"t\":\"${"ก".repeat(6_000_000)}\"") to "the limit is 16777216",
            sale("a".repeat(2000)) to "an id has over",
        )
        for ((text, cause) in causes) assertContains(assertRefused(Reason.UNREADABLE) { outbox.add(Kind.SALE, text) }.message!!, cause)
        assertEquals(Counts(0, 0, 0), outbox.counts())
    }

    @Test
    fun `adding a row again changes nothing, and other content under its id is a conflict`() = with(device()) {
        assertTrue(outbox.add(Kind.SALE, """{"local_id":"a","total":12.50}"""))
        assertFalse(outbox.add(Kind.SALE, """{"total":12.5,"local_id":"\u0061"}"""))
        assertFalse(outbox.add(Kind.SALE, """{"local_id":"a","total":"12.50"}"""))
        assertRefused(Reason.CONFLICT) { outbox.add(Kind.SALE, """{"local_id":"a","total":12.51}""") }
        assertTrue(outbox.add(Kind.STOCK_MOVEMENT, """{"local_id":"a"}"""))

        assertTrue(outbox.add(Kind.EVENT, """{"id":"AB","runId":"r","seq":1,"occurredAt":"2026-03-01T16:00:00+07:00","payload":null}"""))
        assertFalse(outbox.add(Kind.EVENT, """{"id":"ab","runId":"r","seq":1.0,"occurredAt":"2026-03-01T09:00:00.000Z"}"""))
        assertRefused(Reason.CONFLICT) { outbox.add(Kind.EVENT, """{"id":"ab","runId":"r","seq":1,"occurredAt":"2026-03-01T09:00:01Z"}""") }
        assertTrue(outbox.add(Kind.EVENT, """{"id":"ab","runId":"other","seq":1}"""))
        assertEquals(Counts(4, 0, 0), outbox.counts())
    }

    @Test
    fun `ids and seq mean the same as numbers and as strings`() = with(device()) {
        assertTrue(outbox.add(Kind.SALE, """{"local_id":7}"""))
        assertFalse(outbox.add(Kind.SALE, """{"local_id":"7"}"""))
        assertTrue(outbox.add(Kind.EVENT, """{"id":"a","runId":42,"seq":"3.0"}"""))
        assertFalse(outbox.add(Kind.EVENT, """{"id":"a","runId":"42","seq":3}"""))
        assertEquals(listOf(3), outbox.trace("42").map { it.seq })
    }

    @Test
    fun `a long row is kept whole, and one that no request can carry is parked unsent`() = with(device()) {
        val (long, huge) = listOf("long" to 700_000, "huge" to 1_400_000).map { (id, size) -> sale(id, "\"t\":\"${"ก".repeat(size)}\"") }
        outbox.addAll(Kind.SALE, listOf(long, huge, long))
        sync()
        assertTrue(long == service.held.values.single().toString())
        assertEquals("too_large", row("huge").failure!!.code)
        outbox.correct(row("huge").key, sale("huge"), "shortened")
        assertTrue(huge == outbox.history(row("huge").key).last().oldBody)
    }

    @Test
    fun `addAll queues every row or none`() = with(device()) {
        assertEquals(2, outbox.addAll(Kind.SALE, listOf(sale("a"), sale("b"), sale("a"))))
        assertRefused(Reason.UNREADABLE) { outbox.addAll(Kind.SALE, listOf(sale("c"), "{")) }
        assertEquals(listOf("a", "b"), outbox.rows(RowState.PENDING).map { it.id })
    }

    @Test
    fun `on a full disk the append fails, and what was queued is whole`() = with(device()) {
        addSales("first")
        val pages = sql.queryLong("PRAGMA page_count")!!
        sql.queryLong("PRAGMA max_page_count = $pages")
        val big = sale("big", "\"note\":\"${"x".repeat(100_000)}\"")
        assertContains(assertFails { outbox.add(Kind.SALE, big) }.message!!, "full")
        assertEquals(Counts(1, 0, 0), outbox.counts())

        sql.queryLong("PRAGMA max_page_count = 1000000")
        outbox.add(Kind.SALE, big)
        sync()
        assertEquals(setOf("first", "big"), service.held.keys)
    }

    @Test
    fun `a disk that fills while a reply is recorded loses nothing`() = with(device()) {
        outbox.addAll(Kind.SALE, (1..200).map { sale("s$it") })
        network = { service(it).also { sql.queryLong("PRAGMA max_page_count = 1") } }
        assertContains(assertFails { sync() }.message!!, "full")
        assertEquals(Counts(200, 0, 0), outbox.counts())

        network = service
        restart()
        assertEquals(200, sync().sent)
    }

    @Test
    fun `a new local id is its label and a random part`() {
        val ids = List(100) { Outbox.newLocalId("R-0007") }.toSet()
        assertTrue(ids.size == 100 && ids.all(Regex("R-0007-[A-Z2-7]{16}")::matches), "$ids")
        assertEquals(16, Outbox.newLocalId("").length)
    }
}
