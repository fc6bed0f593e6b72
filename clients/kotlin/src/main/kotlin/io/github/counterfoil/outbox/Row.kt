package io.github.counterfoil.outbox

/** Where a row stands. */
public enum class RowState(
    /** True for the states that the badge counts as stuck. */
    public val isStuck: Boolean = false,
) {
    /** Waiting for its turn. */
    PENDING,

    /** Stuck after a refusal or repeated failures. The uploader keeps trying. */
    STALLED(isStuck = true),

    /** Stuck because the token was refused, or is another owner's. It goes by itself once a token works. */
    LOCKED(isStuck = true),

    /** Stuck until a person acts. */
    REJECTED(isStuck = true),

    /** The service has confirmed it. It is kept for 72 hours. */
    SENT,

    /** A person decided that the service has it. It is never pruned. */
    MARKED,

    /** A person gave it up. It is never pruned. */
    DISCARDED,
    ;

    /** As the database spells it. */
    internal val stored: String = name.lowercase()

    internal val isUnsent: Boolean get() = this == PENDING || isStuck
}

internal fun Columns.rowState(): RowState = text().let { stored -> RowState.entries.first { it.stored == stored } }

/** The numbers on the badge. */
public data class Counts
@JvmOverloads
constructor(
    val pending: Int,
    val stuck: Int,
    /** Counts the confirmed rows that are still kept, and those that a person marked as sent. */
    val sent: Int,
    /** True from when the file is found damaged until [Outbox.dismissDamage]. Rows may be missing from the other numbers. */
    val damaged: Boolean = false,
)

internal fun countsOf(byState: Map<RowState, Int>): Counts {
    fun sum(included: (RowState) -> Boolean) = byState.filterKeys(included).values.sum()
    return Counts(sum { it == RowState.PENDING }, sum { it.isStuck }, sum { it == RowState.SENT || it == RowState.MARKED })
}

/** A queued event or record, as it was when it was read. Times are milliseconds since 1970 by the device's clock. */
@ConsistentCopyVisibility
public data class Row internal constructor(
    /** Names the row within its outbox. An id cannot, since an event's is unique only within its run. */
    val key: Long,
    val kind: Kind,
    /** An event's `id`, or a record's `local_id`. */
    val id: String,
    /** Null for a record. */
    val runId: String?,
    val seq: Int?,
    val state: RowState,
    /** Counts from when it was last queued, retried or sent again. */
    val attempts: Int,
    /** Why its last attempt failed, or null. */
    val failure: Failure?,
    val queuedAt: Long,
    /** When the service confirmed it. A discarded row has this if the confirmation came after the decision. */
    val sentAt: Long?,
    /** False only if the service cannot hold the row. Warn before discarding a row for which it is true. */
    val mayBeHeld: Boolean,
    /** The row's text. It is JSON, unless the row is damaged. */
    val body: String,
) {
    /** True if [Outbox.correct] would take the row under any id. Offer a correction only then. */
    val isCorrectable: Boolean get() = state == RowState.REJECTED && !mayBeHeld
}

/** What the outbox still holds of one run. */
@ConsistentCopyVisibility
public data class Run internal constructor(
    val runId: String,
    /** The key of its first row. */
    val key: Long,
    val counts: Counts,
)

/** Why the whole queue is being kept back. */
@ConsistentCopyVisibility
public data class Hold internal constructor(
    val failure: Failure,
    /** When the next try is due, in milliseconds since 1970. */
    val until: Long,
)

/** What [Outbox.resendRun] did, and what it could not do. */
@ConsistentCopyVisibility
public data class Resent internal constructor(
    /** Counts the rows that will go again. */
    val queued: Int,
    /** Counts the rows that were left as they are, because they are stuck or discarded. */
    val skipped: Int,
    /** The ranges of `seq`, below the last one known, that the outbox no longer has. */
    val missing: List<IntRange>,
)
