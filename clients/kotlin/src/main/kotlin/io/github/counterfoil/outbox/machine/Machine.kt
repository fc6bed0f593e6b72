package io.github.counterfoil.outbox.machine

import io.github.counterfoil.outbox.DAY
import io.github.counterfoil.outbox.Kind

/**
 * Decides when the outbox sends what. The time, a view of the queue and the last reply go in, and the next request or a wait comes out.
 * It has no clock, database or network. Its functions change [state], and the caller stores that.
 *
 * This package is a port of the Go package outbox/internal/machine, and docs/protocol.md states its rules in words.
 */
internal class Machine(val rules: Rules, val state: State) {
    /** The most bytes that a batch may hold now. */
    private val batchBytes: Long get() = if (state.batchBytes > 0) minOf(state.batchBytes, rules.batchBytes) else rules.batchBytes

    fun lane(kind: Kind): Lane = state.lanes.getOrPut(kind.wireName) { Lane() }

    /** Begins a pass. If the arrivals have waited long enough for company, it lets every row up to the newest key be sent. */
    fun admit(now: Long, arrivals: List<WaitingRow>, newest: Long) {
        if (arrivals.isEmpty() || companyWait(now, arrivals) > 0) return
        for (row in arrivals) {
            // The next probe is a new row, since an old one may be what fails.
            val lane = lane(row.kind)
            lane.fresh = true
            lane.afterKey = state.admitted
            lane.afterRun = ""
        }
        state.admitted = newest
    }

    /** Admits every row up to the newest key, and ends the waits of the hold and the lanes, except for a Retry-After. */
    fun wake(newest: Long) {
        state.admitted = newest
        state.hold?.woken = true
        for (lane in state.lanes.values) lane.pause = null
    }

    /** Is [wake] for a person's command, which overrides a Retry-After too. */
    fun force(newest: Long) {
        wake(newest)
        state.hold?.retryAfter = 0
    }

    /** Returns what to do now. It changes nothing. */
    fun next(now: Long, view: View): Action {
        val inTurn = view.lanes.keys.sortedBy { it.wireName <= state.turn }
        val (held, free) = inTurn.filter { view.lanes.getValue(it).rows.isNotEmpty() }.partition { holdWait(now, it) > 0 }
        free.minByOrNull { lane(it).failures }?.let { return upload(it, view) }

        val chore = nextChore(now, view, held = held.any { queueWait(now, it) > 0 })
        if (chore !is Action.Wait) return chore
        val company = view.arrivals.takeIf { it.isNotEmpty() }?.let { companyWait(now, it) }
        return Action.Wait((held.map { holdWait(now, it) } + listOfNotNull(DAY, chore.millis, company, view.nextDue)).min())
    }

    /** Returns how much longer the queue's hold, or the lane's own pause, keeps a lane back. */
    fun holdWait(now: Long, kind: Kind): Long = maxOf(queueWait(now, kind), lane(kind).pause?.run { remaining(at, wait, now) } ?: 0)

    private fun queueWait(now: Long, kind: Kind): Long {
        val hold = state.hold ?: return 0
        val wait = when {
            hold.woken -> 0
            lane(kind).fresh -> rules.waitAfter(1, hold.random)
            else -> rules.waitAfter(lane(kind).failures, hold.random)
        }
        return remaining(hold.at, maxOf(wait, hold.retryAfter), now)
    }

    /** Returns how much longer a Retry-After forbids every request. */
    fun pause(now: Long): Long = state.hold?.let { remaining(it.at, it.retryAfter, now) } ?: 0

    /** Whether a lane's next upload is a probe. */
    fun isProbing(kind: Kind): Boolean = lane(kind).failures > 0 || state.hold?.probe == true

    /** Returns how much longer arrivals wait for other rows to share their request. */
    private fun companyWait(now: Long, arrivals: List<WaitingRow>): Long {
        val urgent = arrivals.any { it.kind.isRecord || it.finishes }
        val full = arrivals.size >= rules.batchRows || arrivals.sumOf { it.bytes } >= batchBytes
        return if (urgent || full) 0 else arrivals.minOf { remaining(it.queuedAt, rules.lingerOf(it.seq), now) }
    }

    private fun upload(kind: Kind, view: View): Action {
        val window = view.lanes.getValue(kind)
        val probe = isProbing(kind)
        val rows = if (probe) listOf(window.probe ?: window.rows.minBy { it.attempts }) else fill(window.rows)
        val full = !probe && (rows.size < window.rows.size || rows.size == rules.batchRows)
        return Action.Send(rows, probe, full, marksToName(view))
    }

    /** Returns the longest start of the rows that can be one batch. It has at least one row. */
    private fun fill(rows: List<WaitingRow>): List<WaitingRow> {
        val head = rows.first()
        // An acknowledgment names rows by id alone, so two with one id cannot share it.
        val ids = HashSet<String>()
        var size = 0L
        return rows.take(rules.rowsAfter(head.halvings)).takeWhile { row ->
            size += row.bytes
            val newId = ids.add(row.kind.fold(row.id))
            row === head || (newId && size <= batchBytes && row.halvings == head.halvings)
        }
    }
}
