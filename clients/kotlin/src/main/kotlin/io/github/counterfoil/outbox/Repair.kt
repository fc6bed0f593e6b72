package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Code
import io.github.counterfoil.outbox.machine.Machine
import io.github.counterfoil.outbox.machine.Rules

// Confirmed rows go again when the service lacks them. No stuck or decided row is revived.

/** How many rows one transaction prunes, so that the app's own writes never wait long. */
private const val ROWS_PER_PRUNE = 1000

/**
 * Queues again the rows in the gaps of the runs that a request named, and returns how many there were. A row that has used up its repairs
 * is parked instead.
 */
internal fun Database.repairGaps(gaps: List<Gap>, namedRuns: Set<String>, rules: Rules, now: Long): Int {
    val inGap = "${using("sent_by_run")} $OF_RUN AND state = 'sent' AND seq BETWEEN ? AND ?"
    return gaps.filter { it.runId in namedRuns }.sumOf { gap ->
        gap.missing.filter { it.size >= 2 }.sumOf { (first, last) ->
            parkAsLost(now, "$inGap AND repairs >= ?", gap.runId, first, last, rules.repairs)
            requeue(Note(now, Note.Type.REPAIRED), inGap, gap.runId, first, last, fillsGap = true)
        }
    }
}

private fun Database.parkAsLost(now: Long, selection: String, vararg args: Any?) {
    val message = "the service has confirmed this row several times, and still reports it missing from its run"
    noteAll(selection, args, Note(now, Note.Type.REJECTED, Code.LOST_BY_SERVICE, message))
    execute(
        """UPDATE counterfoil_rows SET state = 'rejected', sent_at = NULL, confirmed_at = NULL, code = ?, error = ?
           WHERE key IN (SELECT key FROM counterfoil_rows $selection)""",
        Code.LOST_BY_SERVICE,
        message,
        *args,
    )
}

/** Queues again every confirmed row, because the service has been restored from a backup, and returns how many there were. */
internal fun Database.repairAll(now: Long): Int = requeue(Note(now, Note.Type.REPAIRED), "WHERE state = 'sent'")

/**
 * Deletes some of the confirmed rows that have been kept for long enough, by the device's clock and also by the service's when it last
 * vouched for them. Returns true if there may be more.
 */
internal fun Database.pruneSome(now: Long, machine: Machine): Boolean = execute(
    """DELETE FROM counterfoil_rows WHERE key IN
       (SELECT key FROM counterfoil_rows ${using("by_sent_at")} WHERE state = 'sent' AND sent_at <= ? AND confirmed_at <= ? LIMIT ?)""",
    now - machine.rules.keepSent,
    machine.state.vouchedAt - machine.rules.keepSent,
    ROWS_PER_PRUNE,
) == ROWS_PER_PRUNE
