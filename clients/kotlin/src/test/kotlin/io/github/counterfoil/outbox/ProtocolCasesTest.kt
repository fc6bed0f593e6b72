package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.RANDOM_RANGE
import io.github.counterfoil.outbox.machine.Reply
import io.github.counterfoil.outbox.machine.Rules
import io.github.counterfoil.outbox.machine.Verdict
import io.github.counterfoil.outbox.machine.judge
import kotlinx.coroutines.runBlocking
import kotlinx.serialization.Serializable
import java.io.File
import java.io.InterruptedIOException
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** Runs docs/protocol-cases.json, whose format docs/protocol.md explains. */
internal class ProtocolCasesTest : DeviceTest() {
    @Serializable
    class Published(
        val backoffSeconds: List<Long>,
        val stuckAfter: Int,
        val cases: List<Case>,
        val tokens: List<Token>,
        val recordings: List<Recording>,
        val schedules: List<Schedule>,
    )

    @Serializable
    class Token(val name: String, val token: String, val owner: String)

    @Serializable
    class Recording(val name: String, val calls: List<RecorderCall>)

    @Serializable
    class RecorderCall(
        val at: Long,
        val call: String,
        val runId: String,
        val nodeId: String = "",
        val payload: String? = null,
        val error: String = "",
        val recorded: String = "",
        val result: String = "",
    )

    @Serializable
    class Case(val name: String, val request: Asked, val reply: Given, val fates: List<String>, val answered: Boolean)

    @Serializable
    class Schedule(
        val name: String,
        val batchRows: Int,
        val reports: Boolean,
        val random: Long,
        val steps: List<Step>,
        val firstToSignIn: Boolean = false,
    )

    @Serializable
    class Step(
        val at: Long,
        val add: List<NewRow> = emptyList(),
        val amend: List<NewRow> = emptyList(),
        val discard: List<String> = emptyList(),
        val call: String = "",
        val exchanges: List<Exchange> = emptyList(),
        val after: After,
    )

    @Serializable
    class NewRow(val body: String, val kind: String = "", val id: String = "", val pad: Int = 0, val result: String = "") {
        val text get() = body.replaceFirst("PAD", "x".repeat(pad))
    }

    @Serializable
    class Exchange(val request: Asked, val took: Long = 0, val reply: Given)

    @Serializable
    data class Asked(
        val path: String = "",
        val ids: List<String> = emptyList(),
        val owner: String = "",
        val marks: List<String> = emptyList(),
        val pending: Int? = null,
        val stuck: Int? = null,
        val number: Int? = null,
        val device: Int? = null,
        val oldestUnsentAt: String? = null,
        val unsent: List<UnsentRows> = emptyList(),
        val discarded: List<DiscardedRecords> = emptyList(),
    )

    @Serializable
    class Given(val status: Int, val body: String = "", val owner: String = "", val retryAfter: Int = 0, val timedOut: Boolean = false)

    @Serializable
    data class After(
        val wait: Long = 0,
        val pending: Int,
        val stuck: Int,
        val sent: Int,
        val reasons: Map<String, Int> = emptyMap(),
        val mayBeHeld: List<String> = emptyList(),
    )

    private val published = json.decodeFromString(Published.serializer(), File("../../docs/protocol-cases.json").readText())

    @Test
    fun `every reply gives the published fates`() {
        val names = mapOf(
            Verdict.TRY_AGAIN to "again",
            Verdict.SPLIT to "split",
            Verdict.PARK to "park",
            Verdict.AWAIT_TOKEN to "await-token",
            Verdict.REFUSED to "refused",
            Verdict.CONFIRMED to "sent",
        )
        assertTrue(published.cases.isNotEmpty())
        for (case in published.cases) {
            val outcome = judge(case.request.ids, case.request.owner, Reply(case.reply.status, case.reply.body, case.reply.owner))
            assertEquals(case.fates to case.answered, outcome.fates.map { names[it.verdict] } to outcome.answered, case.name)
        }
    }

    @Test
    fun `the waits are the published ones`() {
        assertEquals(
            published.backoffSeconds,
            published.backoffSeconds.indices.map {
                Rules().waitAfter(it + 1, RANDOM_RANGE / 2) / SECOND
            },
        )
        assertEquals(published.stuckAfter, Rules().stuckAfter)
    }

    @Test
    fun `every token has the published owner`() {
        assertTrue(published.tokens.isNotEmpty())
        for (it in published.tokens) {
            assertEquals(
                it.owner,
                runCatching {
                    Outbox.ownerOfToken(it.token) ?: "ask"
                }.getOrDefault(""),
                it.name,
            )
        }
    }

    @Test
    fun `every recording gives the published payloads`() {
        assertTrue(published.recordings.isNotEmpty())
        for (recording in published.recordings) {
            val device = device()
            for (call in recording.calls) {
                assertEquals(call.result, resultOf { device.make(call) }, "${recording.name}, at ${call.at}")
                if (call.result != "") continue
                val trace = device.outbox.trace(call.runId)
                val recorded = trace.last().run { seq to fieldsOf(body)!!["payload"] }
                assertEquals(trace.size to fieldsOf(call.recorded), recorded, "${recording.name}, at ${call.at}")
            }
        }
    }

    private fun Device.make(call: RecorderCall): Any {
        now = START + call.at
        restart()
        return when (call.call) {
            "startRun" -> outbox.startRun("w", call.runId)
            "nodeStarted" -> outbox.resumeRun(call.runId).nodeStarted(Node(call.nodeId), call.payload)
            "nodeFinished" -> outbox.resumeRun(call.runId).nodeFinished(Node(call.nodeId), call.payload)
            else -> outbox.resumeRun(call.runId).nodeFailed(Node(call.nodeId), call.error, call.payload)
        }
    }

    @Test
    fun `every schedule makes the published requests and waits`() {
        assertTrue(published.schedules.isNotEmpty())
        val failures = published.schedules.mapNotNull { schedule ->
            val device = device()
            device.rules = Rules(batchRows = schedule.batchRows, reportEvery = if (schedule.reports) DAY else 0)
            device.random = schedule.random
            device.owner = NORTH.takeUnless { schedule.firstToSignIn }
            val deviceIds = mutableSetOf<String>()
            runCatching { schedule.steps.forEach { device.play(it, deviceIds) } }.exceptionOrNull()?.let { "${schedule.name}: $it" }
        }
        assertTrue(failures.isEmpty(), failures.joinToString("\n"))
    }

    private fun Device.play(step: Step, deviceIds: MutableSet<String>) {
        now = START + step.at
        restart()
        requests.clear()
        edit(step)
        network = { upload -> step.exchanges.getOrNull(requests.size - 1)?.let { give(it, upload) } ?: unreachable(upload) }
        val wait = when (step.call) {
            "" -> 0L

            "step" -> step().nextStepMillis

            "wake" -> uploader.wake().let { step().nextStepMillis }

            // The public sync() is both of these in one pass.
            "sync" -> 0L.also { runBlocking { Pass(link).apply { force() }.run() } }

            "finish" -> 0L.also { runBlocking { Pass(link).apply { leave() }.run() } }

            else -> error("unknown call ${step.call}")
        }
        val asked = requests.map { request ->
            val device = request.json["deviceId"].text?.let { deviceIds.apply { add(it) }.indexOf(it) + 1 }
            val named = if (owner == null) request.request.header(OWNER_HEADER).orEmpty() else ""
            json.decodeFromString(Asked.serializer(), request.text).copy(request.path, request.ids, named, device = device)
        }
        assertEquals(step.exchanges.map { it.request }, asked, "the requests at ${step.at}")

        val counts = outbox.counts()
        val reasons = outbox.stuckRows(limit = 1000).groupingBy { it.failure!!.code }.eachCount()
        val after = After(wait, counts.pending, counts.stuck, counts.sent, reasons, unsentRows().filter { it.mayBeHeld }.map { it.id })
        assertEquals(step.after, after, "the result at ${step.at}")
    }

    private fun Device.edit(step: Step) {
        fun keyOf(id: String) = RowState.entries.flatMap { outbox.rows(it, limit = 1000) }.single { it.id == id }.key
        for (row in step.add) assertEquals(row.result, resultOf { outbox.add(Kind.of(row.kind), row.text) }, row.body.take(200))
        for (row in step.amend) assertEquals(row.result, resultOf { outbox.correct(keyOf(row.id), row.text, "why") }, row.body.take(200))
        for (id in step.discard) outbox.discard(keyOf(id), "why")
    }

    /** Names the result of a call as the published cases do. */
    private fun resultOf(call: () -> Any): String = try {
        if (call() == false) "same" else ""
    } catch (e: OutboxException) {
        e.reason.name.lowercase().replace('_', '-')
    }

    private fun Device.give(exchange: Exchange, upload: Upload): Answer {
        now += exchange.took
        val reply = exchange.reply
        if (reply.timedOut) throw InterruptedIOException("timeout")
        if (reply.status == 0) return unreachable(upload)
        return Answer(reply.status, reply.body, mapOf("Retry-After" to "${reply.retryAfter}", OWNER_HEADER to reply.owner))
    }

    private fun Device.unsentRows() = RowState.entries.filter { it.isUnsent }.flatMap { outbox.rows(it, limit = 1000) }.sortedBy { it.key }
}
