package io.github.counterfoil.outbox

import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.jsonArray
import kotlinx.serialization.json.jsonObject
import java.util.TimeZone
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertNotEquals
import kotlin.test.assertNull

internal class ReportsTest : DeviceTest() {
    private fun Device.addDated(id: String, time: String) = outbox.add(Kind.SALE, sale(id, """"occurred_at":$time"""))

    private fun Device.oldestReported() = service.reports.last()["oldestUnsentAt"].text

    @Test
    fun `a report holds counts and codes, the same device id each time, and a growing number`() = with(reportingDevice()) {
        addDated("bad", "\"2026-02-27 18:02:11+0700\"")
        step()
        now += DAY
        restart()
        step()
        val want = """{"number":1,"name":"till-2","app":"pos/3.1.0","clock":"2026-03-01T09:00:00.000Z","pending":0,"stuck":1,
            "oldestUnsentAt":"2026-02-27T11:02:11.000Z","reasons":[{"code":"invalid_time","count":1}],"kinds":["sale"],
            "unsent":[{"kind":"sale","count":1,"oldestAt":"2026-02-27T11:02:11.000Z"}]}"""
        val (first, second) = service.reports
        assertEquals(Json.parseToJsonElement(want), JsonObject(first - "deviceId" - "nonce"))
        assertEquals(first["deviceId"].text!! to 2L, second["deviceId"].text to second["number"].whole)
        assertNotEquals(first["nonce"], second["nonce"])
    }

    @Test
    fun `a time that cannot be read leaves the age unknown`() {
        for (time in listOf("\"yesterday\"", "1772357400", "\"2026-02-30T09:00:00Z\"", "\"2026-02-27T09:00:00\"", "1e300")) {
            with(reportingDevice()) {
                addDated("bad1", "\"2026-02-27T09:00:00Z\"")
                addDated("bad2", time)
                step()
                assertNull(oldestReported(), time)
            }
        }
    }

    @Test
    fun `a report goes when one stuck receipt is mended and an older one sticks`() = with(reportingDevice()) {
        addDated("bad1", "\"2026-02-28T09:00:00Z\"")
        step()
        now += HOUR
        outbox.correct(row("bad1").key, sale("good"), "typo")
        addDated("bad2", "\"2026-02-20T09:00:00Z\"")
        step()
        assertEquals("2026-02-20T09:00:00.000Z", oldestReported())
    }

    @Test
    fun `a report dates the latest 50 discards, and sums up the rest`() = with(reportingDevice()) {
        step()
        now += HOUR
        for (n in 1..53) {
            addDated("s$n", "${START - n * HOUR}")
            outbox.discard(row("s$n").key, "a test")
        }
        step()
        val discarded = service.reports.last().getValue("discarded").jsonArray.map { entry ->
            entry.jsonObject.let { Triple(it["count"].whole, readTime(it["from"]), readTime(it["to"])) }
        }
        val latest = (1..50).map { Triple(1L, START - it * HOUR, START - it * HOUR) }
        assertEquals(latest + Triple(3L, START - 53 * HOUR, START - 51 * HOUR), discarded)
    }

    @Test
    fun `a sale that goes at once needs a report only if it is the first after the device's midnight`() = with(reportingDevice()) {
        zone = TimeZone.getTimeZone("Asia/Bangkok") // START is 16:00 there.
        val reports = listOf(0, 7, 8, 9).map { hours ->
            now = START + hours * HOUR
            addDated("s$hours", "$now")
            step()
            service.reports.size
        }
        assertEquals(listOf(1, 1, 2, 2), reports)
    }

    @Test
    fun `a device whose number is taken reports under a new id, once in a pass`() = with(reportingDevice()) {
        network = refusal(409, "taken")
        step()
        assertEquals(listOf(1L, 2L), requests.map { it.json["number"].whole })
        assertNotEquals(requests[0].json["deviceId"], requests[1].json["deviceId"])
    }

    @Test
    fun `a copy on another installation is another device, and does not go on with open runs`() = with(reportingDevice()) {
        installation = "first tablet"
        restart()
        outbox.startRun("restock", "r")
        step()
        restart()
        assertEquals(listOf("r"), outbox.openRuns())

        installation = "second tablet"
        restart()
        assertRefused(OutboxException.Reason.NOT_FOUND) { outbox.resumeRun("r") }
        step()
        assertEquals(2, service.reports.map { it["deviceId"] }.toSet().size)
        assertEquals(1, sync().sent)
    }
}
