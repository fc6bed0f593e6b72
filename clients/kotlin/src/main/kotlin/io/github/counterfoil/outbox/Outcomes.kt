package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Stuck
import io.github.counterfoil.outbox.machine.Update
import io.github.counterfoil.outbox.machine.Verdict

// Writes what the machine has decided into the rows.

/**
 * Records that the service holds a row's text. Returns true if that made the row sent. If a person has decided the row meanwhile, the
 * decision stands and the confirmation is noted beside it. [serviceTime] is the time that the reply gave, if it gave one.
 */
internal fun Database.recordConfirmation(loaded: LoadedRow, now: Long, serviceTime: Long?): Boolean {
    val confirm = "UPDATE counterfoil_rows SET tried_at = ?, sent_at = ?, confirmed_at = ?, may_be_held = 1"
    val sameText = "WHERE key = ? AND revision = ?"
    val args = arrayOf<Any?>(now, now, serviceTime, loaded.row.key, loaded.revision)
    val sent = execute(
        """$confirm, state = 'sent', attempts = attempts + 1, due_at = NULL, code = '', error = ''
           $sameText AND state IN ('pending', 'stalled', 'locked', 'rejected')""",
        *args,
    ) > 0
    val late = !sent && execute("$confirm $sameText AND state IN ('discarded', 'marked') AND sent_at IS NULL", *args) > 0
    if (sent || late) note(loaded.row.key, Note(now, if (sent) Note.Type.SENT else Note.Type.CONFIRMED_LATE))
    return sent
}

/** Records an attempt that did not confirm a row. A row that a person or another process has changed since it was loaded is left alone. */
internal fun Database.recordFailure(update: Update, loaded: LoadedRow, now: Long) {
    val (row, fate) = update
    // Another process's request, which left after ours, may have stored the row.
    val overtaken = "(requests > ? AND ?)"
    val changed = execute(
        """UPDATE counterfoil_rows SET state = ?, attempts = ?, halvings = ?, tried_at = ?, due_at = ?, code = ?, error = ?,
           may_be_held = (? OR $overtaken) WHERE key = ? AND revision = ? AND attempts = ? AND $IS_WAITING""",
        update.state.stored, row.attempts, row.halvings, now, update.setAside?.plus(now), fate.code, fate.message,
        row.mayBeHeld, loaded.requests, update.state != RowState.REJECTED, row.key, loaded.revision, loaded.row.attempts,
    )
    if (changed > 0 && fate.verdict != Verdict.SPLIT) {
        note(row.key, Note(now, if (fate.verdict == Verdict.TRY_AGAIN) Note.Type.FAILED else Note.Type.REJECTED, fate.code, fate.message))
    }
}

/** Writes a lane's trouble, or its end, into the states of its rows. A row that is stuck by itself keeps its own reason. */
internal fun Database.showStuck(kind: Kind, stuck: Stuck?, stuckAfter: Int) {
    val laneRows = "WHERE $IS_WAITING AND kind = ? AND NOT (state = 'stalled' AND due_at IS NOT NULL AND attempts >= ?)"
    if (stuck == null) {
        execute(
            "UPDATE counterfoil_rows SET state = 'pending', code = '', error = '' $laneRows AND state <> 'pending'",
            kind.wireName,
            stuckAfter,
        )
        return
    }
    // The code is set without an attempt, so that even a row that has not left says why.
    val state = (if (stuck.locked) RowState.LOCKED else RowState.STALLED).stored
    execute(
        "UPDATE counterfoil_rows SET state = ?, code = ?, error = ? $laneRows AND key <= ? AND (state <> ? OR code <> ?)",
        state, stuck.code, stuck.message, kind.wireName, stuckAfter, stuck.through, state, stuck.code,
    )
}
