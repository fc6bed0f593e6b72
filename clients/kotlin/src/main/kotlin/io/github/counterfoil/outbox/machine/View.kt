package io.github.counterfoil.outbox.machine

import io.github.counterfoil.outbox.Kind

/** What the machine knows of a row that is not sent, parked or decided by a person. */
internal data class WaitingRow(
    /** Grows with each row added, and is never reused. */
    val key: Long,
    val kind: Kind,
    val id: String,
    val runId: String,
    val seq: Long,
    val bytes: Long,
    val queuedAt: Long,
    /** True for a RunFinished event. */
    val finishes: Boolean,
    val attempts: Int,
    /** The row's batch is limited to the usual number of rows, halved so many times. Rows with fewer halvings are sent first. */
    val halvings: Int,
    /** True if a request with the row may have reached the service, and the service has not rejected it by name since. */
    val mayBeHeld: Boolean,
)

/** The part of the queue that the machine looks at. */
internal class View(
    /** The first batch's worth of waiting rows that are not yet admitted, by key. */
    val arrivals: List<WaitingRow>,
    /** In the order of the kinds' names. */
    val lanes: Map<Kind, LaneView>,
    /** The wait until the first row that was set aside is due, or null if none is set aside. */
    val nextDue: Long?,
    /** Counts the confirmed rows that are not yet pruned. */
    val kept: Int,
    /** It is read only when no upload is due, since that costs a look at each stuck row. */
    val standing: Lazy<Standing>,
)

/** What decides whether the office needs a new report. */
internal class Standing(
    val pending: Int,
    /** Counts the stuck rows by code. */
    val reasons: Map<String, Int>,
    /** Counts the discarded rows. */
    val discards: Int,
    /** For each kind of record with unsent rows, the time of the oldest, or 0 if that is unknown. */
    val oldest: Map<String, Long>,
) {
    /** Leaves out the kinds whose unsent records are all from a time on. */
    fun oldestBefore(time: Long): Map<String, Long> = oldest.filterValues { it < time }
}

/** Rows of one kind that are admitted and due. */
internal class LaneView(
    /** The first batch's worth of them, by halvings and then by key. */
    val rows: List<WaitingRow>,
    /** The first of them with no halvings, after the lane's afterKey and outside its afterRun. It is needed only while probing. */
    val probe: WaitingRow?,
)

/** What to do next. */
internal sealed interface Action {
    /** End the pass. A new row or a wake starts the next one sooner. */
    class Wait(val millis: Long) : Action

    /** Upload rows, and name the marks. */
    data class Send(
        val rows: List<WaitingRow>,
        /** True if the one row is sent to learn whether the service works. */
        val probe: Boolean,
        /** True if a limit, and not a lack of rows, ended the batch. */
        val full: Boolean,
        val marks: List<String>,
    ) : Action {
        val kind: Kind get() = rows.first().kind
    }

    /** Ask whether the marks are still part of the service's history. */
    class Ask(val marks: List<String>) : Action

    /** Send a device report. */
    object Report : Action
}
