package io.github.counterfoil.outbox

/** Queues an entry. Returns false if it is queued already or was corrected, and throws if its id is queued with other content. */
internal fun Database.insert(entry: Entry, now: Long): Boolean {
    if (wasCorrected(entry)) return false
    val twin = twinOf(entry)
    if (twin != null) return if (entry.matches(body(twin))) false else conflict(entry)
    execute(
        "INSERT INTO counterfoil_rows (kind, queued_at, $ENTRY_COLUMNS) VALUES (?, ?, $ENTRY_MARKS)",
        entry.kind.wireName,
        now,
        *entry.values(queuedAt = now),
    )
    return true
}

private fun Database.wasCorrected(entry: Entry): Boolean = query(
    "SELECT checksum FROM counterfoil_corrected WHERE folded_id = ? AND kind = ? AND run_id = ?",
    entry.kind.fold(entry.id),
    entry.kind.wireName,
    entry.runId,
) { long() }.any { it == entry.checksum || it == entry.fingerprint }

/** Gives a row the text of another entry of its kind, and remembers what it was. Of a damaged row only the checksum is left to remember. */
internal fun Database.replaceEntry(row: Row, entry: Entry) {
    execute(
        """INSERT OR IGNORE INTO counterfoil_corrected SELECT folded_id, kind, run_id, CASE WHEN checksum = ? THEN ? ELSE checksum END
           FROM counterfoil_rows WHERE key = ?""",
        checksum(row.body.encodeToByteArray()),
        fieldsOf(row.body)?.let { fingerprint(row.kind, it) },
        row.key,
    )
    val assignments = ENTRY_COLUMNS.split(", ").joinToString { "$it = ?" }
    execute("UPDATE counterfoil_rows SET revision = revision + 1, $assignments WHERE key = ?", *entry.values(row.queuedAt), row.key)
}

private const val ENTRY_COLUMNS = "id, folded_id, run_id, seq, finishes, occurred_at, age_at, checksum, body"
private const val ENTRY_MARKS = "?, ?, ?, ?, ?, ?, ?, ?, ?"

private fun Entry.values(queuedAt: Long): Array<Any?> {
    val ageAt = if (kind.isRecord) occurredAt?.coerceAtMost(queuedAt) else queuedAt
    return arrayOf(id, kind.fold(id), runId, seq, finishesRun, occurredAt, ageAt, checksum, body)
}

internal fun Database.body(key: Long): ByteArray =
    restOfBody(key, query("SELECT ${firstPiece("body")} FROM counterfoil_rows WHERE key = ?", key) { bytes() }.first())

internal fun Database.restOfBody(key: Long, start: ByteArray): ByteArray = readRest(start, "body", "counterfoil_rows WHERE key = ?", key)

/** Lists by name the kinds that the outbox has ever held. */
internal fun Database.kinds(): List<Kind> = query("SELECT kind FROM counterfoil_kinds ORDER BY kind") { Kind(text()) }

/** Returns the key of the row that has an entry's id. */
internal fun Database.twinOf(entry: Entry): Long? = queryLong(
    "SELECT key FROM counterfoil_rows WHERE folded_id = ? AND kind = ? AND run_id = ?",
    entry.kind.fold(entry.id),
    entry.kind.wireName,
    entry.runId,
)

internal fun conflict(entry: Entry): Nothing =
    throw OutboxException(OutboxException.Reason.CONFLICT, "$entry is already queued with other content")

internal fun Database.countByState(): Map<RowState, Int> = query("SELECT state, n FROM counterfoil_counts") { rowState() to int() }.toMap()

internal fun Database.rows(selection: String, vararg args: Any?): List<Row> = query(
    """SELECT state, key, kind, id, run_id, seq, attempts, code, error, queued_at, sent_at, may_be_held, ${firstPiece("body")}
       FROM counterfoil_rows $selection""",
    *args,
) {
    val state = rowState()
    Row(
        state = state,
        key = long(),
        kind = Kind(text()),
        id = text(),
        runId = text().ifEmpty { null },
        seq = long().takeIf { it != NO_SEQ }?.toInt(),
        attempts = int(),
        failure = Failure(text(), text(), needsPerson = state == RowState.REJECTED).takeIf { state.isStuck || it.code != "" },
        queuedAt = long(),
        sentAt = longOrNull(),
        mayBeHeld = boolean(),
        body = "",
    ) to bytes()
}.map { (row, start) -> row.copy(body = restOfBody(row.key, start).decodeToString()) }

internal fun Database.row(key: Long): Row = rows("WHERE key = ?", key).firstOrNull() ?: notFound("row $key")

/** Selects the rows of the run whose id is the argument. The last term lets SQLite use the partial index. */
internal const val OF_RUN = "WHERE run_id = ? AND run_id <> ''"

/** Lists runs by the key of their first row, downwards. */
internal fun Database.runs(before: Long, limit: Int): List<Run> = query(
    """SELECT run_id, key FROM counterfoil_rows AS r NOT INDEXED WHERE key < ? AND run_id <> ''
       AND key = (SELECT key FROM counterfoil_rows WHERE run_id = r.run_id AND run_id <> '' ORDER BY seq, key LIMIT 1)
       ORDER BY key DESC LIMIT ?""",
    before,
    limit,
) { text() to long() }.map { (runId, key) -> Run(runId, key, countsOf(countRun(runId))) }

internal fun Database.countRun(runId: String): Map<RowState, Int> =
    query("SELECT state, count(*) FROM counterfoil_rows $OF_RUN GROUP BY state", runId) { rowState() to int() }.toMap()
