package io.github.counterfoil.outbox

import app.cash.sqldelight.TransacterImpl
import app.cash.sqldelight.db.QueryResult
import app.cash.sqldelight.db.SqlCursor
import app.cash.sqldelight.db.SqlDriver
import app.cash.sqldelight.db.SqlPreparedStatement
import okio.Buffer

/** Runs SQL on the app's driver. An argument is a String, a whole number, a Boolean, a ByteArray or null. */
internal class Database(private val driver: SqlDriver) {
    private val transacter = object : TransacterImpl(driver) {}

    /** How often the outbox's tables have been rescued, which their indexes are named by. */
    var rescues: Int = 0

    /**
     * Runs work in a transaction. If this thread is in one of the app's, the work joins it.
     *
     * An exception from the work dooms the app's transaction as well, even if the app catches it.
     */
    fun <T> transaction(afterCommit: () -> Unit = {}, work: Database.() -> T): T {
        var failure: Throwable? = null
        try {
            return transacter.transactionWithResult {
                afterCommit(afterCommit)
                runCatching { work(this@Database) }.onFailure { failure = it }.getOrThrow()
            }
        } catch (e: Throwable) {
            // On a full disk the rollback can fail too, and its error would hide the cause.
            throw failure ?: e
        }
    }

    /** Returns the number of rows that the statement changed. */
    fun execute(sql: String, vararg args: Any?): Int = driver
        .execute(null, sql, args.size) { bindAll(args) }
        .value
        .toInt()

    fun <T> query(sql: String, vararg args: Any?, read: Columns.() -> T): List<T> {
        val readAll = { cursor: SqlCursor -> QueryResult.Value(buildList { while (cursor.next().value) add(Columns(cursor).read()) }) }
        return driver.executeQuery(null, sql, readAll, args.size) { bindAll(args) }.value
    }

    /** Returns the first column of the first row, or null if there is no row or the column is NULL. */
    fun queryLong(sql: String, vararg args: Any?): Long? = query(sql, *args) { longOrNull() }.firstOrNull()

    /** Returns a whole value, given its [firstPiece]. [source] names the table and selects the row. */
    fun readRest(first: ByteArray, column: String, source: String, vararg args: Any?): ByteArray {
        if (first.size < PIECE_BYTES) return first
        val whole = Buffer().write(first)
        do {
            val piece = query("SELECT substr(CAST($column AS BLOB), ?, $PIECE_BYTES) FROM $source", whole.size + 1, *args) {
                bytes()
            }.first()
            whole.write(piece)
        } while (piece.size == PIECE_BYTES)
        return whole.readByteArray()
    }
}

/** Android cannot return a row of over 2 MB, so a long value is read in pieces. */
private const val PIECE_BYTES = 1 shl 20

/** Returns the expression for the start of a column that may be long. Pass its value to [Database.readRest]. */
internal fun firstPiece(column: String): String = "substr(CAST($column AS BLOB), 1, $PIECE_BYTES)"

/** Reads the columns of one row from left to right. */
internal class Columns(private val cursor: SqlCursor) {
    private var next = 0

    fun longOrNull(): Long? = cursor.getLong(next++)

    fun long(): Long = longOrNull() ?: 0

    fun int(): Int = long().toInt()

    fun boolean(): Boolean = long() != 0L

    fun textOrNull(): String? = cursor.getString(next++)

    fun text(): String = textOrNull().orEmpty()

    fun bytesOrNull(): ByteArray? = cursor.getBytes(next++)

    fun bytes(): ByteArray = bytesOrNull() ?: ByteArray(0)
}

private fun SqlPreparedStatement.bindAll(args: Array<out Any?>) {
    args.forEachIndexed { index, arg ->
        when (arg) {
            is String? -> bindString(index, arg)
            is Long -> bindLong(index, arg)
            is Int -> bindLong(index, arg.toLong())
            is Boolean -> bindLong(index, if (arg) 1 else 0)
            is ByteArray -> bindBytes(index, arg)
            else -> error("argument ${index + 1} has a type that SQL cannot take")
        }
    }
}
