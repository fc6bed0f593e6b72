package io.github.counterfoil.outbox

// What a person can do about a row. Each function checks all that it needs to before its first change.

/**
 * Makes the rows that a clause selects pending, with nothing held against them, and returns how many there were.
 *
 * Only filling a gap counts towards the bound on repairs. A restore, or a person's wish, starts that count again.
 */
internal fun Database.requeue(note: Note, selection: String, vararg args: Any?, fillsGap: Boolean = false): Int {
    noteAll(selection, args, note)
    val repairs = if (fillsGap) "repairs + 1" else "0"
    return execute(
        """UPDATE counterfoil_rows SET state = 'pending', attempts = 0, halvings = 0, due_at = NULL, sent_at = NULL, code = '', error = '',
           confirmed_at = NULL, repairs = $repairs WHERE key IN (SELECT key FROM counterfoil_rows $selection)""",
        *args,
    )
}

internal fun Database.retry(now: Long, key: Long) {
    requeue(Note(now, Note.Type.RETRIED), "WHERE key = ?", unsentRow(key).key)
}

internal fun Database.correct(now: Long, key: Long, text: String, why: String) {
    val row = decidableRow(key, why)
    if (row.state != RowState.REJECTED) notAllowed("${row.label} has not been rejected, so the service may hold it as it is")
    val entry = Entry.parse(row.kind, text)
    val sameId = row.kind.fold(entry.id) == row.kind.fold(row.id) && entry.runId == row.runId.orEmpty()
    if (!sameId && !row.isCorrectable) {
        notAllowed("the service may hold ${row.label} from an earlier attempt, so a correction must keep its id")
    }
    if ((twinOf(entry) ?: key) != key) conflict(entry)
    replaceEntry(row, entry)
    requeue(Note(now, Note.Type.CORRECTED, detail = why, oldBody = row.body), "WHERE key = ?", key)
}

/** Takes a row out of the queue by a person's decision, which the note describes. */
internal fun Database.conclude(key: Long, state: RowState, note: Note) {
    decidableRow(key, note.detail.orEmpty())
    execute("UPDATE counterfoil_rows SET state = ?, due_at = NULL, code = '', error = '' WHERE key = ?", state.stored, key)
    note(key, note)
}

internal fun Database.resendRun(now: Long, runId: String): Resent {
    val seqs = query("SELECT DISTINCT seq FROM counterfoil_rows $OF_RUN AND seq > 0 ORDER BY seq", runId) { int() }
    val missing = (listOf(0) + seqs).zipWithNext { before, seq -> before + 1..<seq }.filterNot { it.isEmpty() }
    val skipped = countRun(runId).filterKeys { it.isStuck || it == RowState.DISCARDED }.values.sum()
    return Resent(requeue(Note(now, Note.Type.RESENT), "$OF_RUN AND state IN ('sent', 'marked')", runId), skipped, missing)
}

private fun Database.decidableRow(key: Long, why: String): Row =
    if (why.isBlank()) notAllowed("a decision needs a reason") else unsentRow(key)

private fun Database.unsentRow(key: Long): Row = row(key).apply { if (!state.isUnsent) notAllowed("$label is already ${state.stored}") }

private val Row.label: String get() = "$kind ${quoted(id)}"
