package io.github.counterfoil.outbox

internal const val RUN_STARTED = "RunStarted"
internal const val RUN_FINISHED = "RunFinished"

/** One step of a workflow. */
public class Node
@JvmOverloads
constructor(
    /** Names the step within its workflow, such as `pay`. */
    public val id: String,
    /** What sort of step it is, such as `http`. */
    public val type: String? = null,
    /** What the step acts on, such as a host. The service's review rules read it. */
    public val target: String? = null,
)

private val RUN_ID = Regex("(?!\\.+$)[A-Za-z0-9._:-]{1,128}")

/** How a run ended. */
public enum class RunStatus { SUCCEEDED, FAILED, CANCELLED }

/**
 * Writes the events of one run, and gives each its id, `seq` and time. Get one from [Outbox.startRun] or [Outbox.resumeRun].
 *
 * Its place is kept in the database, so it outlives the process. Each method appends as [Outbox.add] does, and a call that fails or is
 * rolled back uses up no `seq`.
 */
public class Recorder internal constructor(private val store: Store, public val runId: String) {
    /**
     * Records that a step began.
     *
     * @param payload is the text of a JSON object, whose members are added to the event's payload, or null.
     */
    @JvmOverloads
    public fun nodeStarted(node: Node, payload: String? = null): Unit = store.offer {
        append("NodeStarted", stepPayload(node, payload))
        execute("INSERT OR REPLACE INTO counterfoil_open_steps VALUES (?, ?, ?)", runId, node.id, store.now())
    }

    /** Records that a step succeeded. The event has `durationMs` if the step's start was recorded, and [payload] as in [nodeStarted]. */
    @JvmOverloads
    public fun nodeFinished(node: Node, payload: String? = null): Unit = endStep("NodeFinished", node, payload, error = null)

    /** Records that a step failed, and why. The rest is as in [nodeFinished]. */
    @JvmOverloads
    public fun nodeFailed(node: Node, error: String, payload: String? = null): Unit = endStep("NodeFailed", node, payload, error)

    /** Records the end of the run. Nothing can be recorded after it. */
    public fun finish(status: RunStatus): Unit = record(RUN_FINISHED, objectOf(members("status" to status.name.lowercase())))

    /**
     * Records an event of any type.
     *
     * @param payload is the text of a JSON object, or null.
     * @throws OutboxException if the payload is unreadable, or the run has finished.
     */
    @JvmOverloads
    public fun record(type: String, payload: String? = null): Unit = store.offer { append(type, payload) }

    internal fun start(workflowId: String?) = store.offer {
        if (!RUN_ID.matches(runId)) unreadable("the run id ${quoted(runId)} must be 1 to 128 of A-Z a-z 0-9 . _ : - and not only dots")
        val known = "SELECT 1 FROM counterfoil_rows WHERE run_id = ? AND run_id <> '' LIMIT 1"
        if (lastSeqOrNull() != null || queryLong(known, runId) != null) notAllowed("run ${quoted(runId)} has been started before")
        appendAt(1, RUN_STARTED, objectOf(members("workflowId" to workflowId)))
    }

    internal fun checkOpen() = store.read { lastSeq() }

    private fun endStep(type: String, node: Node, payload: String?, error: String?): Unit = store.offer {
        val step = "counterfoil_open_steps WHERE run_id = ? AND node_id = ?"
        val duration = queryLong("SELECT started_at FROM $step", runId, node.id)?.let { store.now() - it }?.takeIf { it >= 0 }
        append(type, stepPayload(node, payload, error, duration))
        execute("DELETE FROM $step", runId, node.id)
    }

    private fun Database.append(type: String, payload: String?) = appendAt(lastSeq() + 1, type, payload)

    private fun Database.appendAt(seq: Long, type: String, payload: String?) {
        val now = store.now()
        val head = """"id":"${randomId()}","runId":${quoted(runId)},"seq":$seq,"type":${quoted(type)}"""
        val tail = if (payload == null) "" else ""","payload":${compactRow(payload)}"""
        insert(Entry.parse(Kind.EVENT, """{$head,"occurredAt":"${formatTime(now)}"$tail}"""), now)
        if (type == RUN_FINISHED) {
            execute("DELETE FROM counterfoil_open_runs WHERE run_id = ?", runId)
            execute("DELETE FROM counterfoil_open_steps WHERE run_id = ?", runId)
        } else {
            execute("INSERT OR REPLACE INTO counterfoil_open_runs (run_id, last_seq) VALUES (?, ?)", runId, seq)
        }
    }

    private fun Database.lastSeqOrNull(): Long? = queryLong("SELECT last_seq FROM counterfoil_open_runs WHERE run_id = ?", runId)

    private fun Database.lastSeq(): Long = lastSeqOrNull() ?: notFound("an unfinished run ${quoted(runId)}")
}

/** The recorder's own members replace the caller's of the same name, except for `durationMs`. */
private fun stepPayload(node: Node, payload: String?, error: String? = null, duration: Long? = null): String {
    val own = members("nodeId" to node.id, "nodeType" to node.type, "target" to node.target, "error" to error)
    val given = payload?.let { membersOf(compactRow(it)) ?: unreadable("a step's payload must be a JSON object") }.orEmpty()
    val measured = if (duration == null || "durationMs" in given) emptyMap() else mapOf("durationMs" to duration.toString())
    return objectOf(own + (given - own.keys) + measured)
}

/**
 * Returns the JSON text of each value that is not null, by its name.
 *
 * Text that was cut in the middle of an emoji goes through UTF-8 first, which replaces the broken half. An event is not refused for that.
 */
private fun members(vararg fields: Pair<String, String?>): Map<String, String> =
    fields.mapNotNull { (name, value) -> value?.let { name to quoted(it.encodeToByteArray().decodeToString()) } }.toMap()

/** Returns the JSON text of each member of an object, with its numbers as they were written, or null for any other value. */
private fun membersOf(text: String): Map<String, String>? = fieldsOf(text)?.mapValues { escapeHalves(it.value.toString()) }

/** Half of a character was an escape in the caller's text, and must be one again. */
private fun escapeHalves(json: String): String = buildString {
    for ((i, char) in json.withIndex()) {
        val isHalf = char.isSurrogate() && !json.hasSurrogatePairAt(i) && !json.hasSurrogatePairAt(i - 1)
        if (isHalf) append("\\u").append(char.code.toString(16)) else append(char)
    }
}

private fun objectOf(members: Map<String, String>): String =
    members.entries.joinToString(",", "{", "}") { (name, value) -> "${quoted(name)}:$value" }
