package io.github.counterfoil.outbox

/** How many lines of a row's history are kept, besides the decisions that carry a reason. */
private const val KEPT_NOTES = 20

/** One line of a row's history. */
@ConsistentCopyVisibility
public data class Note internal constructor(
    /** Milliseconds since 1970, by the device's clock. */
    val at: Long,
    val type: Type,
    /** The code of a failed attempt. */
    val code: String? = null,
    /** A failed attempt's message, or the reason that a person gave. */
    val detail: String? = null,
    /** The text that a correction replaced. */
    val oldBody: String? = null,
) {
    /** What the uploader did, or a person decided. */
    public enum class Type {
        /** An attempt that the service confirmed. */
        SENT,

        /** An attempt that will be repeated. */
        FAILED,

        /** An attempt that left the row stuck. */
        REJECTED,

        /** Queued again, because the service lacked it or had been restored from a backup. */
        REPAIRED,

        /** The service confirmed the row after a person had discarded or marked it, and so holds it all the same. */
        CONFIRMED_LATE,

        /** See [Outbox.retry]. */
        RETRIED,

        /** See [Outbox.resendRun]. */
        RESENT,

        /** See [Outbox.correct]. */
        CORRECTED,

        /** See [Outbox.markSent]. */
        MARKED_SENT,

        /** See [Outbox.discard]. */
        DISCARDED,
    }
}

internal fun Database.history(key: Long): List<Note> =
    query("SELECT at, type, code, detail, n, ${firstPiece("old_body")} FROM counterfoil_history WHERE key = ? ORDER BY n", key) {
        val note = Note(long(), text().let { type -> Note.Type.entries.first { it.name == type } }, textOrNull(), textOrNull())
        Triple(note, long(), bytesOrNull())
    }.map { (note, n, start) ->
        note.copy(oldBody = start?.let { readRest(it, "old_body", "counterfoil_history WHERE key = ? AND n = ?", key, n).decodeToString() })
    }

/** Adds a line to a row's history, and drops what is too old. */
internal fun Database.note(key: Long, note: Note) {
    noteAll("WHERE key = ?", arrayOf(key), note)
    execute(
        """DELETE FROM counterfoil_history WHERE key = ? AND n <= (SELECT max(n) FROM counterfoil_history WHERE key = ?) - $KEPT_NOTES
           AND type NOT IN ('CORRECTED', 'MARKED_SENT', 'DISCARDED')""",
        key,
        key,
    )
}

/** Adds a line to the history of each row that a clause selects. */
internal fun Database.noteAll(selection: String, args: Array<out Any?>, note: Note) {
    execute(
        """INSERT INTO counterfoil_history (key, n, at, type, code, detail, old_body)
           SELECT key, coalesce((SELECT max(n) FROM counterfoil_history AS h WHERE h.key = r.key), 0) + 1, ?, ?, ?, ?, ?
           FROM counterfoil_rows AS r $selection""",
        note.at,
        note.type.name,
        note.code,
        note.detail,
        note.oldBody,
        *args,
    )
}
