package io.github.counterfoil.outbox

import app.cash.sqldelight.db.SqlDriver
import io.github.counterfoil.outbox.machine.Code
import io.github.counterfoil.outbox.machine.remaining

// The values of counterfoil_outbox.damage, besides '' for none.
internal const val RESCUING = "rescuing"
internal const val RESCUED = "rescued"

/** The least time between two rescues. Each copies every row, so damage that they cannot cure would otherwise fill the disk. */
private const val RESCUE_GAP = 10 * MINUTE

private const val KEYS_PER_COPY = 1024L

/** SQLite's own words for SQLITE_CORRUPT and SQLITE_NOTADB, which every driver passes on. */
private val DAMAGE = Regex("disk image is malformed|malformed database schema|is not a database")

/** Whether a failure means that the database file is damaged. */
internal val Throwable.showsDamage: Boolean
    get() = if (this is OutboxException) reason == OutboxException.Reason.DAMAGED else DAMAGE.containsMatchIn(message.orEmpty())

/** Whether the tables have been rescued, and no person has dismissed that since. */
internal fun Database.wasDamaged(): Boolean = queryLong("SELECT 1 FROM counterfoil_outbox WHERE damage <> ''") != null

/**
 * Copies all that SQL can still read of damaged tables into new ones, in the same database, which may be the app's.
 *
 * The old tables are renamed and kept, since SQLite cannot drop a damaged one. Each copy is a transaction of its own, since SQLite
 * refuses to write in one that has met damage. A rescue that is cut off carries on at the next call, in any process.
 */
internal class Rescue(driver: SqlDriver, private val now: Long) {
    private val database = Database(driver)

    /** Returns false if the tables need another rescue, and the last one is too recent. */
    fun run(): Boolean {
        val before = database.transaction { countRescues() }
        val (damage, rescuedAt) = lastRescue(before)
        if (damage != RESCUING) {
            if (remaining(rescuedAt, RESCUE_GAP, now) > 0) return false
            database.transaction { if (countRescues() == before) setTablesAside() } // Another process may have been quicker.
        }
        val number = database.transaction { countRescues() }
        val old = { table: String -> damagedName(table, number) }
        copyIdentity(old("outbox"))
        val lastKey = database.queryLong("SELECT seq FROM sqlite_sequence WHERE name = 'counterfoil_rows'") ?: 0
        copyByKey("rows", old("rows"), lastKey, "AND state IN (${RowState.entries.joinToString { "'${it.stored}'" }})")
        parkUnreadableRows(old("rows"), number - 1)
        copyByKey("history", old("history"), lastKey)
        for (table in listOf("corrected", "open_runs", "open_steps", "kinds")) copyStatement(table, old(table))?.let { tryWrite(it) }
        return tryWrite("UPDATE counterfoil_outbox SET damage = '$RESCUED'")
    }

    /** Returns the state and the time of the last of so many rescues. The row that holds them may itself be what is damaged. */
    private fun lastRescue(rescues: Int): Pair<String, Long> = try {
        if (rescues == 0) "" to 0L else database.query("SELECT damage, rescued_at FROM counterfoil_outbox") { text() to long() }.first()
    } catch (e: Exception) {
        if (e.showsDamage) "" to 0L else throw e
    }

    private fun Database.countRescues(): Int =
        query("SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name GLOB 'counterfoil_damaged_*_rows'") { int() }.first()

    private fun Database.setTablesAside() {
        rescues = countRescues() + 1
        for (trigger in TRIGGERS.keys) execute("DROP TRIGGER IF EXISTS counterfoil_$trigger")
        for (table in TABLES.keys.filter { columnsOf("counterfoil_$it").isNotEmpty() }) {
            execute("ALTER TABLE counterfoil_$table RENAME TO ${damagedName(table, rescues)}")
        }
        createTables()
        execute("UPDATE counterfoil_outbox SET damage = '$RESCUING', rescues = ?, rescued_at = ?", rescues, now)
        execute(
            "INSERT INTO sqlite_sequence SELECT 'counterfoil_rows', seq FROM sqlite_sequence WHERE name = ?",
            damagedName("rows", rescues),
        )
    }

    /** A memory that cannot be copied, or is of an older version, starts afresh. The confirmed rows then go once more. */
    private fun copyIdentity(old: String) {
        val columns = listOf("owner", "device_id", "memory", "installation", "report_number") intersect database.columnsOf(old).toSet()
        tryWrite("UPDATE counterfoil_outbox SET ${columns.joinToString { "$it = coalesce((SELECT $it FROM $old), $it)" }}")
    }

    /** Copies ranges of keys, and halves a range that fails until only the unreadable keys are left out. */
    private fun copyByKey(table: String, old: String, lastKey: Long, condition: String = "") {
        val statement = copyStatement(table, old) ?: return
        fun copy(first: Long, last: Long) {
            if (tryWrite("$statement WHERE key BETWEEN ? AND ? $condition", first, last) || first == last) return
            copy(first, (first + last) / 2)
            copy((first + last) / 2 + 1, last)
        }
        for (first in 1..lastKey step KEYS_PER_COPY) copy(first, minOf(first + KEYS_PER_COPY - 1, lastKey))
    }

    /** Returns null if the old tables are of a version without this one. */
    private fun copyStatement(table: String, old: String): String? {
        val columns = (database.columnsOf("counterfoil_$table") intersect database.columnsOf(old).toSet()).joinToString()
        return if (columns == "") null else "INSERT OR IGNORE INTO counterfoil_$table ($columns) SELECT $columns FROM $old"
    }

    /** Parks an empty row for each unsent one that only the indexes still name, so that a person decides about it. */
    private fun parkUnreadableRows(old: String, earlierRescues: Int) {
        tryWrite(
            """INSERT OR IGNORE INTO counterfoil_rows
               (key, kind, id, folded_id, run_id, seq, finishes, queued_at, state, may_be_held, code, error, checksum, body)
               SELECT key, kind, folded_id, folded_id, run_id, $NO_SEQ, 0, ?, 'rejected', 1, ?, ?, -1, X''
               FROM $old INDEXED BY ${indexName("by_id", earlierRescues)} WHERE folded_id >= '' AND +key IN
               (SELECT key FROM $old INDEXED BY ${indexName(
                "not_sent",
                earlierRescues,
            )} WHERE state <> 'sent' AND $IS_UNSENT ORDER BY key LIMIT -1)""",
            now,
            Code.DAMAGED_ROW,
            "this row's text was lost when the device's storage was damaged",
        )
    }

    /** Returns false if the statement met damage. Any other failure, such as a full disk, ends the rescue for now. */
    private fun tryWrite(sql: String, vararg args: Any?): Boolean = try {
        database.transaction {
            // This takes the write lock, and shows whether another process has finished the rescue.
            if (execute("UPDATE counterfoil_outbox SET damage = damage WHERE damage = '$RESCUING'") > 0) execute(sql, *args)
        }
        true
    } catch (e: Exception) {
        if (e.showsDamage) false else throw e
    }
}

private fun damagedName(table: String, rescue: Int): String = "counterfoil_damaged_${rescue}_$table"

private fun Database.columnsOf(table: String): List<String> = query("PRAGMA table_info($table)") { long().let { text() } }
