package io.github.counterfoil.outbox.machine

import io.github.counterfoil.outbox.DAY
import io.github.counterfoil.outbox.HOUR
import io.github.counterfoil.outbox.MINUTE
import java.util.TimeZone

// A chore is a request that carries no rows: an ask about the marks, or a device report.

/** The least time between two reports, or two asks. */
private const val CHORE_GAP = MINUTE

/** A chore that fails waits this much longer each time, up to [MAX_CHORE_RETRY]. */
private const val CHORE_RETRY = 5 * MINUTE
private const val MAX_CHORE_RETRY = HOUR

/** Prepares the last pass of a person's command. That pass reports a change at once, and looks for a restore unless an upload does. */
internal fun Machine.leave() {
    state.report.wait = 0
    state.askSoon = true
    state.ask.wait = 0
}

/** Returns the ask or the report that is due, or the wait until one is. [held] is true if the hold is keeping rows back. */
internal fun Machine.nextChore(now: Long, view: View, held: Boolean): Action {
    val reported = state.reported
    val standing = view.standing.value
    val changed = if (reported == null) standing.oldest.isNotEmpty() else standing.differsFrom(reported)
    // A refused token would fail a chore too, and so would most outages. Once rows are stuck it is worth trying, since the fault may be
    // in those rows.
    if (held && (state.hold?.locked == true || (standing.reasons.isEmpty() && !changed))) return Action.Wait(DAY)

    val askWait = if (view.kept > 0) {
        val routine = if (state.askSoon) 0 else remaining(state.checkedAt, minOf(rules.askEvery, rules.keepSent), now)
        maxOf(pause(now), state.ask.left(now), routine)
    } else {
        DAY
    }
    val reportWait = if (rules.reportEvery > 0) {
        val routine = if (reported == null || changed) 0 else remaining(reported.at, rules.reportEvery, now)
        maxOf(pause(now), state.report.left(now), routine)
    } else {
        DAY
    }
    return when {
        askWait == 0L -> Action.Ask(marksToName(view))
        reportWait == 0L -> Action.Report
        else -> Action.Wait(minOf(askWait, reportWait))
    }
}

/** A record from after the last report is no news, since the office trusts a report only up to its time. */
private fun Standing.differsFrom(reported: Reported): Boolean = reasons != reported.reasons || discards != reported.discards ||
    oldestBefore(reported.at) != reported.since || (reported.pending > 0 && pending == 0)

/** Takes in the reply to an ask, which is null if it was no answer. Returns true if every kept row must be queued again. */
internal fun Machine.settleAsk(now: Long, asked: Action.Ask, history: History?): Boolean {
    state.ask.done(now, history != null)
    return history != null && noteHistory(now, asked.marks, history)
}

/** Takes in whether a report was delivered. It told of how the outbox stood at [countedAt]. */
internal fun Machine.settleReport(now: Long, countedAt: Long, standing: Standing, delivered: Boolean) {
    if (!delivered) return failReport(now)
    state.report.done(now, succeeded = true)
    state.reported = Reported(countedAt, standing.pending, standing.reasons, standing.discards, standing.oldestBefore(countedAt))
}

internal fun Machine.failReport(now: Long) = state.report.done(now, succeeded = false)

/** Makes a report due at once, for a device that the office has not heard of. */
internal fun Machine.reportAnew(now: Long) {
    state.reported = null
    state.report = Chore(at = now)
}

/** Makes a report due with the first upload of records on each day, so that the office can close the day before. */
internal fun Machine.noteDay(time: Long, zone: TimeZone) {
    val day = (time + zone.getOffset(time)).floorDiv(DAY)
    if (day != state.day) state.reported = null
    state.day = day
}

private fun Chore.done(now: Long, succeeded: Boolean) {
    at = now
    failures = if (succeeded) 0 else failures + 1
    wait = if (succeeded) CHORE_GAP else minOf(failures * CHORE_RETRY, MAX_CHORE_RETRY)
}

/** Drops the wait that failures have added, once the service works again. */
internal fun Chore.forgive() {
    wait = minOf(wait, CHORE_GAP)
    failures = 0
}
