package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Action
import io.github.counterfoil.outbox.machine.Code
import io.github.counterfoil.outbox.machine.Fate
import io.github.counterfoil.outbox.machine.Update
import io.github.counterfoil.outbox.machine.Verdict
import io.github.counterfoil.outbox.machine.WaitingRow
import okio.Buffer

/** The service reads no larger body than this. */
private const val MAX_SENT_BYTES = 4L shl 20

/** A row as it was when its request left. */
internal class LoadedRow(
    val row: WaitingRow,
    val body: ByteArray,
    /** Why it would spoil the whole request, or null. */
    val flaw: Fate?,
    val revision: Int,
    /** Counts the requests that have left with it, this one included. */
    val requests: Int,
)

/** An upload that the machine has chosen, with the rows' text. */
internal class Batch(val action: Action.Send, val loaded: List<LoadedRow>) {
    /** Copies each body as it is, so that no number or escape is respelled. */
    fun encode(): ByteArray {
        val out = Buffer().writeUtf8("""{"${action.kind.route.listField}":[""")
        loaded.forEachIndexed { i, row -> out.writeUtf8(if (i > 0) "," else "").write(row.body) }
        out.writeUtf8("]")
        if (action.marks.isNotEmpty()) out.writeUtf8(""","marks":[${action.marks.joinToString(",", transform = ::quoted)}]""")
        return out.writeUtf8("}").readByteArray()
    }
}

/**
 * Reads the bodies of an action's rows, and records that the service may hold them, before the request leaves. Call it in the transaction
 * that chose them. If any is damaged or huge it parks those, which would spoil the whole request, and returns null.
 */
internal fun Database.loadBatch(action: Action.Send, now: Long): Batch? {
    val loaded = action.rows.map(::load)
    if (loaded.any { it.flaw != null }) {
        for (it in loaded) {
            recordFailure(
                Update(it.row.copy(attempts = it.row.attempts + 1), it.flaw ?: continue, RowState.REJECTED),
                it,
                now,
            )
        }
        return null
    }
    for (row in action.rows) execute("UPDATE counterfoil_rows SET may_be_held = 1, requests = requests + 1 WHERE key = ?", row.key)
    return Batch(action, loaded)
}

private fun Database.load(row: WaitingRow): LoadedRow {
    val body = if (row.bytes > MAX_SENT_BYTES) null else body(row.key)
    return query("SELECT checksum, revision, requests FROM counterfoil_rows WHERE key = ?", row.key) {
        val queued = long()
        val flaw = when {
            body == null -> Fate(
                Verdict.PARK,
                Code.TOO_LARGE,
                "this row has ${row.bytes} bytes, and no request can carry over $MAX_SENT_BYTES",
            )

            checksum(body) != queued -> Fate(Verdict.PARK, Code.DAMAGED_ROW, "this row was damaged on the device after it was queued")

            else -> null
        }
        LoadedRow(row, body ?: ByteArray(0), flaw, revision = int(), requests = int() + 1)
    }.first()
}
