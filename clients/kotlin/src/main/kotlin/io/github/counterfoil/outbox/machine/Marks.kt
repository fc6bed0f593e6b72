package io.github.counterfoil.outbox.machine

import io.github.counterfoil.outbox.fieldsOf
import io.github.counterfoil.outbox.text
import io.github.counterfoil.outbox.whole

// A mark names a point in the service's history. If the service no longer holds one that it gave, it has been restored from a backup.

/** No service holds this mark, so naming it has every kept row queued again. */
private const val NO_MARK = "none"

/** The service refuses a request with more. */
private const val MAX_MARKS = 16

/** How many restores may interrupt one resending before it is slowed down. */
private const val FREE_LOSSES = 2

/** What a reply says of the service's history. */
internal class History(
    /** The point that it has reached. */
    val mark: String,
    /** True if every mark that the request named is part of it. */
    val held: Boolean,
    /** The service's clock. */
    val time: Long,
)

/** Returns null unless the body of a reply has all three members. */
internal fun readHistory(body: String): History? {
    val fields = fieldsOf(body) ?: return null
    val mark = fields["mark"].text?.ifEmpty { null } ?: return null
    val history = fields["history"].text?.takeIf { it == "held" || it == "lost" } ?: return null
    return History(mark, held = history == "held", fields["time"].whole ?: return null)
}

/** Returns the marks for a request. Confirmed rows with no mark to cover them may have been lost at any time. */
internal fun Machine.marksToName(view: View): List<String> = state.marks.ifEmpty { if (view.kept > 0) listOf(NO_MARK) else emptyList() }

/** Takes in an upload's outcome. Returns true if the service has been restored from a backup. */
internal fun Machine.noteMarks(now: Long, sent: Action.Send, outcome: Outcome): Boolean {
    if (outcome.history != null) return noteHistory(now, sent.marks, outcome.history)
    if (outcome.fates.any { it.verdict == Verdict.CONFIRMED }) addMark(NO_MARK)
    return false
}

/** Takes in the service's answer about the marks that a request named. Returns true if it has lost one. */
internal fun Machine.noteHistory(now: Long, named: List<String>, history: History): Boolean {
    state.marks -= named.toSet() // A mark that another process has added since the request left stays.
    addMark(history.mark)
    state.checkedAt = now
    state.askSoon = false
    if (history.held) state.vouchedAt = history.time else state.reported = null
    return !history.held
}

/** Follows an upload that passed. Without its pause, a service that answered "lost" every time would be sent the same rows without end. */
internal fun Machine.paceResending(sent: Action.Send, lost: Boolean, at: Circumstances) {
    if (!lost) {
        if (!sent.full) state.losses = 0
        return
    }
    state.losses++
    if (state.losses > FREE_LOSSES) lane(sent.kind).pause = Pause(at.now, rules.waitAfter(state.losses - FREE_LOSSES, at.random))
}

private fun Machine.addMark(mark: String) {
    state.marks = (state.marks + mark).distinct().takeIf { it.size <= MAX_MARKS } ?: listOf(NO_MARK)
}
