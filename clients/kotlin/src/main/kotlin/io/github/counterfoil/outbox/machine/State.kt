package io.github.counterfoil.outbox.machine

import kotlinx.serialization.Serializable

/**
 * All that the machine remembers. It is kept in the database as JSON, because a phone's scheduler starts a fresh process for each pass.
 * The defaults are a new outbox's, and losing it loses no row.
 */
@Serializable
internal class State(
    /** The highest key that may be sent. Later rows wait for company. */
    var admitted: Long = 0,
    /** By the kind's name. */
    val lanes: MutableMap<String, Lane> = mutableMapOf(),
    /** The kind that was uploaded last. The next name after it goes first among equals. */
    var turn: String = "",
    var hold: QueueHold? = null,
    /** True after a full batch has passed. One failure is then forgiven. */
    var grace: Boolean = false,
    /** The size that the link has been found to carry, or 0 for the rules' size. */
    var batchBytes: Long = 0,
    /** Counts the full batches that passed quickly at that size. */
    var quickBatches: Int = 0,
    /** Points in the service's history that together cover every confirmed row. */
    var marks: List<String> = emptyList(),
    /** When the service last answered about them. */
    var checkedAt: Long = 0,
    /** The service's own time when it last said that it holds them. */
    var vouchedAt: Long = 0,
    /** True if they are to be asked about, however recent [checkedAt] is. */
    var askSoon: Boolean = false,
    /** Counts the uploads that were answered "lost" since a lane last got to its end. */
    var losses: Int = 0,
    val ask: Chore = Chore(),
    /** The last device report that was delivered. */
    var reported: Reported? = null,
    var report: Chore = Chore(),
    /** The last day on which an upload of records passed, counted from 1970 in the device's time zone. */
    var day: Long? = null,
)

/** The state of one kind of row. Each kind has its own route, which can fail while the others work. */
@Serializable
internal data class Lane(
    /** Counts the lane's uploads that have held the queue since one passed. */
    var failures: Int = 0,
    /** True if the lane's last upload passed. */
    var proven: Boolean = false,
    /** True if rows have been admitted since the queue was last held. */
    var fresh: Boolean = false,
    /** With [afterRun], says where the search for the next probe starts. */
    var afterKey: Long = 0,
    var afterRun: String = "",
    var stuck: Stuck? = null,
    /** Keeps this lane alone back. */
    var pause: Pause? = null,
)

@Serializable
internal class Pause(val at: Long, val wait: Long)

/** Says that a lane's waiting rows up to a key show as stuck, and why. */
@Serializable
internal class Stuck(val through: Long, val locked: Boolean, val code: String, val message: String)

/** Keeps the whole queue back after a failure. It lasts until an upload passes, and lets one request through when each wait is over. */
@Serializable
internal class QueueHold(
    val at: Long,
    /** The number that was drawn for the wait's jitter. */
    val random: Long,
    /** The least wait, if the reply asked for one. */
    var retryAfter: Long = 0,
    /** True if the next upload is to be a single row. */
    val probe: Boolean = false,
    /** True if only [retryAfter] is left to wait for. */
    var woken: Boolean = false,
    /** True if the service itself refused the request. */
    val refused: Boolean = false,
    /** True if that was for its token. */
    val locked: Boolean = false,
    val status: Int,
    val code: String,
    val message: String,
)

/** Spaces out the requests that carry no rows: the next may be made [wait] after [at]. */
@Serializable
internal data class Chore(var at: Long = 0, var wait: Long = 0, var failures: Int = 0) {
    fun left(now: Long): Long = remaining(at, wait, now)
}

/** What a device report said, and when its rows were counted. See [Standing]. */
@Serializable
internal class Reported(val at: Long, val pending: Int, val reasons: Map<String, Int>, val discards: Int, val since: Map<String, Long>)
