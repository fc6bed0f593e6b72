package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.LaneView
import io.github.counterfoil.outbox.machine.Machine
import io.github.counterfoil.outbox.machine.View
import io.github.counterfoil.outbox.machine.WaitingRow

/** Selects the waiting rows of the kind that is the argument. */
private val Database.waitingOfKind: String get() = "${using("waiting")} WHERE $IS_WAITING AND kind = ?"

private val Database.setAside: String get() = "${using("set_aside")} WHERE $IS_WAITING AND due_at IS NOT NULL"

/** Reads the part of the queue that the machine looks at. */
internal fun Database.view(machine: Machine, now: Long): View = View(
    arrivals = arrivals(machine),
    lanes = kinds().associateWith { laneView(machine, it, now) },
    nextDue = queryLong("SELECT min(due_at) FROM counterfoil_rows $setAside AND due_at > ? AND tried_at <= ?", now, now)?.minus(now),
    kept = countByState()[RowState.SENT] ?: 0,
    standing = lazy { standing() },
)

/** Lists the kinds that have a waiting row. */
internal fun Database.waitingKinds(): List<Kind> =
    kinds().filter { queryLong("SELECT key FROM counterfoil_rows $waitingOfKind LIMIT 1", it.wireName) != null }

internal fun Database.arrivals(machine: Machine): List<WaitingRow> = waitingRows(
    "${using("not_sent")} WHERE state <> 'sent' AND $IS_WAITING AND key > ? ORDER BY key LIMIT ?",
    machine.state.admitted,
    machine.rules.batchRows,
)

private fun Database.laneView(machine: Machine, kind: Kind, now: Long): LaneView {
    // A row last tried in the future is due: the clock has gone back, and its timer would stall it.
    val due = "$waitingOfKind AND key <= ? AND (due_at IS NULL OR due_at <= ? OR tried_at > ?)"
    val args = arrayOf<Any>(kind.wireName, machine.state.admitted, now, now)
    val rows = waitingRows("$due ORDER BY halvings, key LIMIT ?", *args, machine.rules.batchRows)
    if (rows.isEmpty() || !machine.isProbing(kind) || machine.holdWait(now, kind) > 0) return LaneView(rows, null)
    val lane = machine.lane(kind)
    val probes = "$due AND halvings = 0 AND key > ? AND (run_id = '' OR run_id <> ?) ORDER BY key LIMIT 1"
    return LaneView(rows, waitingRows(probes, *args, lane.afterKey, lane.afterRun).firstOrNull())
}

private fun Database.waitingRows(selection: String, vararg args: Any?): List<WaitingRow> = query(
    """SELECT key, kind, id, run_id, seq, length(body), queued_at, finishes, attempts, halvings, may_be_held
       FROM counterfoil_rows $selection""",
    *args,
) { WaitingRow(long(), Kind(text()), text(), text(), long(), long(), long(), boolean(), int(), int(), boolean()) }

internal fun Database.newestKey(): Long = queryLong("SELECT max(key) FROM counterfoil_rows") ?: 0

/** Makes the rows that were set aside due now. */
internal fun Database.makeAllDue(now: Long) {
    execute("UPDATE counterfoil_rows SET due_at = ? WHERE key IN (SELECT key FROM counterfoil_rows $setAside AND due_at > ?)", now, now)
}
