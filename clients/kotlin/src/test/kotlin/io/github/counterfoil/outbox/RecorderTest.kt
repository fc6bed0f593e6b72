package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.OutboxException.Reason
import java.util.Locale
import java.util.TimeZone
import kotlin.test.Test
import kotlin.test.assertEquals

internal class RecorderTest : DeviceTest() {
    private fun Device.traceWithoutIds(runId: String) = outbox.trace(runId).map { it.body.replace(it.id, "ID") }

    private fun event(seq: Int, type: String, payload: String) =
        """{"id":"ID","runId":"r","seq":$seq,"type":"$type","occurredAt":"2026-03-01T09:00:00.000Z","payload":$payload}"""

    @Test
    fun `a run id that the service would reject is refused at once`() = with(device()) {
        for (runId in listOf("order 42", "", "..", "r".repeat(129))) assertRefused(Reason.UNREADABLE) { outbox.startRun(null, runId) }
        outbox.startRun(null, "r".repeat(128))
        assertEquals(Counts(1, 0, 0), outbox.counts())
    }

    @Test
    fun `a run is numbered from 1, and resumes after a restart`() = with(device()) {
        outbox.startRun("restock", "r").nodeStarted(Node("pay", "http", "bank.example"))
        restart()
        assertEquals(listOf("r"), outbox.openRuns())
        val run = outbox.resumeRun("r")
        run.nodeFailed(Node("pay"), "card \"declined\"\n")
        run.nodeFinished(Node("tell"))
        run.record("Measured", """{ "grams": 12.50 }""")
        run.finish(RunStatus.FAILED)
        val want = listOf(
            event(1, "RunStarted", """{"workflowId":"restock"}"""),
            event(2, "NodeStarted", """{"nodeId":"pay","nodeType":"http","target":"bank.example"}"""),
            event(3, "NodeFailed", """{"nodeId":"pay","error":"card \"declined\"\n","durationMs":0}"""),
            event(4, "NodeFinished", """{"nodeId":"tell"}"""),
            event(5, "Measured", """{"grams":12.50}"""),
            event(6, "RunFinished", """{"status":"failed"}"""),
        )
        assertEquals(want, traceWithoutIds("r"))
        assertEquals(emptyList(), outbox.openRuns())
    }

    @Test
    fun `a step takes a payload, and its end says how long it took, even across a restart`() = with(device()) {
        val pay = Node("pay")
        outbox.startRun(null, "r").nodeStarted(pay, """{"nodeId":"other","n":9007199254740993.50,"half":"\ud800"}""")
        now += 1500
        restart()
        val run = outbox.resumeRun("r")
        assertRefused(Reason.UNREADABLE) { run.nodeFinished(pay, "[]") }
        run.nodeFinished(pay, """{"tokens":7}""")
        run.nodeFinished(pay)
        run.nodeStarted(pay)
        run.nodeFailed(pay, "slow", """{"durationMs":9}""")
        run.nodeStarted(pay)
        now -= 1
        run.nodeFinished(pay)
        val want = listOf(""","n":9007199254740993.50,"half":"\ud800"""", ""","tokens":7,"durationMs":1500""", "", "")
            .plus(listOf(""","error":"slow","durationMs":9""", "", ""))
        assertEquals(want, outbox.trace("r", offset = 1).map { it.body.substringAfter("\"nodeId\":\"pay\"").removeSuffix("}}") })
    }

    @Test
    fun `a run keeps its place after its rows are pruned`() = with(device()) {
        val run = outbox.startRun("restock", "r")
        sync()
        now += 4 * DAY
        step()
        run.record("Tick")
        assertEquals(listOf(2), outbox.trace("r").map { it.seq })
    }

    @Test
    fun `what cannot be recorded is refused, and uses up no seq`() = with(device()) {
        val run = outbox.startRun(null, "r")
        assertRefused(Reason.NOT_ALLOWED) { outbox.startRun(null, "r") }
        assertRefused(Reason.UNREADABLE) { run.record("Tick", """{},"seq":9""") }
        run.nodeFailed(Node("pay"), "cut in the middle of 🧾".dropLast(1))
        run.finish(RunStatus.CANCELLED)
        assertRefused(Reason.NOT_FOUND) { run.record("Tick") }
        assertRefused(Reason.NOT_ALLOWED) { outbox.startRun(null, "r") }
        assertEquals(listOf(1, 2, 3), outbox.trace("r").map { it.seq })
    }

    @Test
    fun `the device's locale and time zone change nothing that is sent`() {
        val (locale, zone) = Locale.getDefault() to TimeZone.getDefault()
        try {
            TimeZone.setDefault(TimeZone.getTimeZone("Asia/Bangkok"))
            for (tag in listOf("th-TH-u-ca-buddhist-nu-thai", "ar-EG-u-nu-arab", "tr-TR")) {
                Locale.setDefault(Locale.forLanguageTag(tag))
                with(device()) {
                    rules = rules.copy(reportEvery = DAY)
                    restart()
                    outbox.startRun("restock", "r").finish(RunStatus.FAILED)
                    sync()
                    val want =
                        listOf(event(1, "RunStarted", """{"workflowId":"restock"}"""), event(2, "RunFinished", """{"status":"failed"}"""))
                    assertEquals(want, traceWithoutIds("r"), tag)
                    assertEquals(Counts(0, 0, 2), outbox.counts(), tag)
                    assertEquals("2026-03-01T09:00:00.000Z", service.reports.single()["clock"].text, tag)
                }
            }
        } finally {
            Locale.setDefault(locale)
            TimeZone.setDefault(zone)
        }
    }
}
