package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.Machine
import io.github.counterfoil.outbox.machine.Standing
import io.github.counterfoil.outbox.machine.reportAnew

// The service refuses a report that is over any of these.
private const val MAX_TEXT_CHARS = 128
private const val MAX_CODE_CHARS = 64
private const val MAX_REASONS = 20
private const val MAX_KINDS = 128

/** How many discarded records a report dates one by one. */
private const val DATED_DISCARDS = 50

/** Is reported while damage shows, as one more stuck row of unknown kind and age. It stands for the rows that may have been lost. */
private const val DAMAGED_FILE = "damaged_file"

/** Selects the unsent rows of the kind that is the argument. */
private val Database.unsentOfKind: String get() = "counterfoil_rows ${using("by_age")} WHERE $IS_UNSENT AND kind = ?"

internal fun Database.standing(): Standing {
    val byState = countByState()
    val oldest = kinds().filter { it.isRecord }.flatMap { kind -> oldestUnsent(kind).map { kind.wireName to (it ?: 0) } }
    return Standing(byState[RowState.PENDING] ?: 0, reasons(), byState[RowState.DISCARDED] ?: 0, oldest.toMap())
}

/** Describes how the outbox stands, under a new number. Commit before sending it, so that no number is used twice. */
internal fun Database.nextReport(name: String?, app: String?, now: Long): DeviceReport {
    execute("UPDATE counterfoil_outbox SET report_number = report_number + 1")
    val (deviceId, number) = latestReport()
    val counts = countsOf(countByState())
    val reasons = reasons()
    val kinds = kinds()
    val oldest = kinds.flatMap { kind -> oldestUnsent(kind).map { kind to it } }
    val oldestOfAll = oldest.map { it.second }.minWithOrNull(nullsFirst(naturalOrder<Long>()))
    return DeviceReport(
        deviceId = deviceId,
        number = number,
        nonce = randomId(),
        name = name?.cut(),
        app = app?.cut(),
        clock = formatTime(now),
        pending = counts.pending,
        stuck = reasons.values.sum(),
        oldestUnsentAt = oldestOfAll?.takeIf { DAMAGED_FILE !in reasons }?.let(::formatTime),
        reasons = reasons.map { StuckReason(it.key, it.value) }.take(MAX_REASONS),
        kinds = kinds.take(MAX_KINDS).map { it.wireName },
        unsent = oldest.take(MAX_KINDS).map { (kind, time) ->
            val count = query("SELECT count(*) FROM $unsentOfKind", kind.wireName) { int() }.first()
            UnsentRows(kind.wireName, count, time?.let(::formatTime))
        },
        discarded = discardedRecords(),
    )
}

/** Whether no process has begun another report since this one. */
internal fun Database.isLatest(report: DeviceReport): Boolean = latestReport() == report.deviceId to report.number

/** Gives a copy of an outbox an id of its own, so that the office sees two devices. */
internal fun Database.becomeNewDevice(machine: Machine, now: Long) {
    execute("UPDATE counterfoil_outbox SET device_id = ?", randomId())
    machine.reportAnew(now)
}

private fun Database.latestReport(): Pair<String, Long> =
    query("SELECT device_id, report_number FROM counterfoil_outbox") { text() to long() }.first()

/** Returns nothing if the kind has no unsent row, and otherwise the time of the oldest. That is null if any row's is unknown. */
private fun Database.oldestUnsent(kind: Kind): List<Long?> =
    query("SELECT age_at FROM $unsentOfKind ORDER BY age_at LIMIT 1", kind.wireName) { longOrNull() }

private fun Database.reasons(): Map<String, Int> = if (wasDamaged()) mapOf(DAMAGED_FILE to 1) + stuckByCode() else stuckByCode()

/** The commonest comes first. The inner order and limit are what makes an old SQLite use the index. */
private fun Database.stuckByCode(): Map<String, Int> = query(
    """SELECT substr(coalesce(nullif(code, ''), 'unknown'), 1, $MAX_CODE_CHARS) AS reason, count(*) AS n
       FROM (SELECT code FROM counterfoil_rows ${using(
        "stuck",
    )} WHERE $IS_STUCK ORDER BY key LIMIT -1)
       GROUP BY reason ORDER BY n DESC, reason""",
) { text() to int() }.toMap()

/** Lists the latest discarded records one by one, and then all the older ones of each kind together. */
private fun Database.discardedRecords(): List<DiscardedRecords> {
    val latestFirst = query(
        """SELECT kind, coalesce(occurred_at, queued_at) FROM counterfoil_rows ${using("not_sent")}
           WHERE state <> 'sent' AND state = 'discarded' AND kind <> 'event' ORDER BY key""",
    ) { text() to long() }.sortedWith(compareBy({ -it.second }, { it.first }))
    val latest = latestFirst.take(DATED_DISCARDS).map { (kind, time) -> kind to listOf(time) }
    val older = latestFirst.drop(DATED_DISCARDS).groupBy({ it.first }, { it.second }).toList().sortedBy { it.first }.take(MAX_KINDS)
    return (latest + older).map { (kind, times) -> DiscardedRecords(kind, times.size, formatTime(times.last()), formatTime(times.first())) }
}

private fun String.cut(): String = trim().take(MAX_TEXT_CHARS).trimEnd { it.isHighSurrogate() }
