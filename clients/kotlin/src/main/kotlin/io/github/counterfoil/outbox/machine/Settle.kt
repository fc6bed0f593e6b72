package io.github.counterfoil.outbox.machine

import io.github.counterfoil.outbox.Kind
import io.github.counterfoil.outbox.RowState
import java.util.TimeZone

/** The smallest batch whose failure lowers the batch size. Below it the round trip, and not the size, takes the time. */
private const val MIN_SHRINK_BYTES = 16L shl 10

/** How many quick, full batches double the batch size. */
private const val GROW_AFTER = 32

/** A row as an upload leaves it. */
internal data class Update(
    val row: WaitingRow,
    val fate: Fate,
    /** Sent, rejected, pending, or stalled for a row that is stuck by itself. */
    val state: RowState,
    /** The wait before the row is due again, or null if it stays due. */
    val setAside: Long? = null,
)

/** What the caller stores after an upload, in one transaction with the machine's state. */
internal class Settlement(
    /** True if every kept row must be queued again. Do that before applying [updates]. */
    val restored: Boolean,
    /** One for each row of the upload. */
    val updates: List<Update>,
    /** True if the upload showed that the service works. */
    val passed: Boolean,
    /** Why the upload failed, or null if it passed or was too large. */
    val failure: Fate?,
    /** True if the failure holds the queue. It does not if it was put down to the rows, or to their kind. */
    val holds: Boolean,
)

/** What settling an upload needs to know besides its reply. */
internal class Circumstances(
    val now: Long,
    val zone: TimeZone,
    /** A fresh draw, below [RANDOM_RANGE]. */
    val random: Long,
    /** The kinds that have waiting rows. */
    val waiting: List<Kind>,
)

/** Takes in the reply to an upload. */
internal fun Machine.settle(sent: Action.Send, reply: Reply, outcome: Outcome, at: Circumstances): Settlement {
    val (now, random) = at.now to at.random
    val lane = lane(sent.kind)
    state.turn = sent.kind.wireName
    val restored = noteMarks(now, sent, outcome)
    val verdicts = outcome.fates.map { it.verdict }
    val passed = outcome.acknowledged && (Verdict.CONFIRMED in verdicts || verdicts.all { it == Verdict.PARK })
    val tooLarge = reply.status == Status.TOO_LARGE && !outcome.acknowledged
    val failure = if (passed || tooLarge) null else outcome.fates.first { it.verdict != Verdict.PARK }
    val blamed = failure != null && lane.proven && !sent.probe && sent.rows.first().attempts + 1 >= rules.splitAfter &&
        rowsCanCause(failure, reply.status)
    val undeclared = failure?.verdict == Verdict.REFUSED && failure.code == Code.UNKNOWN_KIND
    val pause = rules.pauseFor(reply.retryAfter, random)
    when {
        passed -> {
            pass(sent, reply)
            paceResending(sent, restored, at)
            if (sent.kind.isRecord) outcome.history?.let { noteDay(minOf(now, it.time), at.zone) }
        }

        failure == null -> shrink(sent.rows)

        else -> {
            lane.proven = false
            lane.afterKey = sent.rows.last().key
            lane.afterRun = sent.rows.last().runId
            when {
                undeclared -> pauseLane(lane, failure, pause, at)
                !blamed -> holdQueue(lane, failure, reply, at)
                reply.isTimeout -> shrink(sent.rows)
            }
        }
    }
    // Even a reply that holds the queue for no other reason may ask for a pause.
    if (pause > 0 && (failure == null || blamed)) {
        val message = "the last reply asked for a pause"
        state.hold = QueueHold(now, random, pause, woken = true, status = reply.status, code = Code.BUSY, message = message)
    }
    val updates = sent.rows.zip(outcome.fates) { row, fate ->
        val update = update(row, fate, outcome, sent.rows.size)
        val failed = update.state == RowState.PENDING && fate.verdict != Verdict.SPLIT
        if (failed) suspect(update, sent.rows.size, outcome.acknowledged, passed || blamed, random) else update
    }
    return Settlement(restored, updates, passed, failure, holds = failure != null && !blamed && !undeclared)
}

private val Reply.isTimeout: Boolean get() = timedOut || status == Status.TIMEOUT

/** Whether a failure could be due to what a batch holds. */
private fun rowsCanCause(failure: Fate, status: Int): Boolean =
    status != Status.TOO_MANY && (!failure.isRefusal || status == Status.BAD_REQUEST)

/** Ends the hold, and lets the batch size grow. */
private fun Machine.pass(sent: Action.Send, reply: Reply) {
    if (state.hold?.refused == true) state.lanes.clear() // A refusal was counted against every lane.
    if (state.hold != null) {
        state.ask.forgive()
        state.report.forgive()
    }
    state.lanes[sent.kind.wireName] = Lane(proven = true)
    state.hold = null
    state.grace = sent.full
    // A batch that took under a third of the timeout would fit it at twice the size.
    if (state.batchBytes > 0 && sent.full && 3 * reply.took < rules.requestTimeout) state.quickBatches++
    if (state.quickBatches >= GROW_AFTER) {
        state.quickBatches = 0
        state.batchBytes = if (2 * state.batchBytes >= rules.batchBytes) 0 else 2 * state.batchBytes
    }
}

/** Sets the batch size to half that of a batch that was too large for the link. Halved rows teach nothing, as one may be the cause. */
private fun Machine.shrink(rows: List<WaitingRow>) {
    val size = rows.sumOf { it.bytes }
    if (size >= MIN_SHRINK_BYTES && rows.size > 1 && rows.first().halvings == 0) {
        state.batchBytes = size / 2
        state.quickBatches = 0
    }
}

/** Handles a kind that the service's catalog lacks. The other kinds go on. */
private fun Machine.pauseLane(lane: Lane, failure: Fate, asked: Long, at: Circumstances) {
    lane.failures++
    lane.stuck = Stuck(state.admitted, locked = false, failure.code, failure.message)
    lane.pause = Pause(at.now, maxOf(rules.waitAfter(lane.failures, at.random), asked))
}

/** Handles a failure that is not blamed on the rows. */
private fun Machine.holdQueue(failed: Lane, failure: Fate, reply: Reply, at: Circumstances) {
    val refused = failure.isRefusal
    val locked = failure.verdict == Verdict.AWAIT_TOKEN
    val forgiven = state.grace && !refused && !reply.isTimeout
    state.grace = false
    state.hold = QueueHold(
        at = at.now,
        random = at.random,
        retryAfter = rules.pauseFor(reply.retryAfter, at.random),
        probe = !forgiven,
        refused = refused,
        locked = locked,
        status = reply.status,
        code = failure.code,
        message = failure.message,
    )
    for (lane in state.lanes.values) lane.fresh = false
    val counted = if (refused) at.waiting.map(::lane) else listOfNotNull(failed.takeUnless { forgiven })
    for (lane in counted) {
        lane.failures++
        if (refused || lane.stuck != null || lane.failures >= rules.stuckAfter) {
            lane.stuck = Stuck(state.admitted, locked, failure.code, failure.message)
        }
    }
}

/** Applies a row's fate, in an upload of so many rows. */
private fun Machine.update(row: WaitingRow, fate: Fate, outcome: Outcome, rows: Int): Update {
    val rowState = when (fate.verdict) {
        Verdict.SPLIT -> return Update(row.copy(halvings = rules.halve(rows)), fate, RowState.PENDING)
        Verdict.CONFIRMED -> RowState.SENT
        Verdict.PARK -> RowState.REJECTED
        Verdict.TRY_AGAIN, Verdict.AWAIT_TOKEN, Verdict.REFUSED -> RowState.PENDING
    }
    // A refusal of the whole request stores nothing, and says nothing of earlier requests.
    val mayHaveArrived = outcome.acknowledged || (outcome.left && fate.verdict == Verdict.TRY_AGAIN)
    val mayBeHeld = if (mayHaveArrived) fate.verdict != Verdict.PARK else row.mayBeHeld
    return Update(row.copy(attempts = row.attempts + 1, mayBeHeld = mayBeHeld), fate, rowState)
}

/**
 * Decides how a row that failed is sent next. [atFault] is true if the service was working when it failed, and [named] if an
 * acknowledgment said so.
 */
private fun Machine.suspect(update: Update, rows: Int, named: Boolean, atFault: Boolean, random: Long): Update {
    val row = update.row
    val alone = rows == 1
    val halvings = when {
        // The hold paces it.
        !atFault && !(alone && row.halvings >= rules.halve(1)) -> return update

        alone -> rules.halve(1)

        // The halves go at once, and the sound one shows that the service still works.
        !named -> return update.copy(row = row.copy(halvings = rules.halve(rows)))

        // The service answers for each row, so halving would find nothing out. One halving puts it behind the others.
        row.attempts >= rules.splitAfter -> maxOf(row.halvings, 1)

        else -> row.halvings
    }
    val rowState = if (row.attempts >= rules.stuckAfter) RowState.STALLED else update.state
    return Update(row.copy(halvings = halvings), update.fate, rowState, setAside = rules.waitAfter(row.attempts, random))
}
