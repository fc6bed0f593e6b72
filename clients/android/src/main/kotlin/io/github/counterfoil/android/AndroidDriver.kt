package io.github.counterfoil.android

import android.database.Cursor
import androidx.sqlite.db.SimpleSQLiteQuery
import androidx.sqlite.db.SupportSQLiteDatabase
import androidx.sqlite.db.SupportSQLiteOpenHelper
import app.cash.sqldelight.Query
import app.cash.sqldelight.Transacter
import app.cash.sqldelight.db.QueryResult
import app.cash.sqldelight.db.SqlCursor
import app.cash.sqldelight.db.SqlDriver
import app.cash.sqldelight.db.SqlPreparedStatement

/**
 * Runs the outbox's SQL on Android's SQLite.
 *
 * It keeps no record of open transactions, and asks Android each time. So it sees Room's, and a failed BEGIN or COMMIT leaves nothing
 * behind.
 */
internal class AndroidDriver(private val helper: SupportSQLiteOpenHelper, private val ownsHelper: Boolean) : SqlDriver {
    val databaseName: String = helper.databaseName ?: ":memory:"

    /** Counts the statements and transactions that are under way. The driver's monitor guards it, and [closed]. */
    private var users = 0
    private var closed = false

    override fun execute(identifier: Int?, sql: String, parameters: Int, binders: (SqlPreparedStatement.() -> Unit)?): QueryResult<Long> =
        withDatabase { database ->
            database.compileStatement(sql).use { statement ->
                SimpleSQLiteQuery.bind(statement, Arguments(parameters, binders).values)
                QueryResult.Value(statement.executeUpdateDelete().toLong())
            }
        }

    override fun <R> executeQuery(
        identifier: Int?,
        sql: String,
        mapper: (SqlCursor) -> QueryResult<R>,
        parameters: Int,
        binders: (SqlPreparedStatement.() -> Unit)?,
    ): QueryResult<R> = withDatabase { database -> database.query(sql, Arguments(parameters, binders).values).use { mapper(Rows(it)) } }

    override fun newTransaction(): QueryResult<Transacter.Transaction> = withDatabase { database ->
        val isOutermost = !database.inTransaction()
        database.beginTransactionNonExclusive()
        enter()
        QueryResult.Value(Transaction(database, isOutermost, onEnd = ::leave))
    }

    override fun currentTransaction(): Transacter.Transaction? =
        withDatabase { if (it.inTransaction()) Transaction(it, isOutermost = false, onEnd = {}) else null }

    // The outbox uses no listeners.
    override fun addListener(vararg queryKeys: String, listener: Query.Listener) = Unit

    override fun removeListener(vararg queryKeys: String, listener: Query.Listener) = Unit

    override fun notifyListeners(vararg queryKeys: String) = Unit

    /** Takes effect when the last user leaves. Android cannot end a transaction on a closed database, and would keep its lock. */
    @Synchronized
    override fun close() {
        closed = true
        if (users == 0 && ownsHelper) helper.close()
    }

    private inline fun <T> withDatabase(work: (SupportSQLiteDatabase) -> T): T {
        enter()
        try {
            return work(helper.writableDatabase)
        } finally {
            leave()
        }
    }

    @Synchronized
    private fun enter() {
        check(!closed || users > 0) { "the outbox in $databaseName has been closed" }
        users++
    }

    @Synchronized
    private fun leave() {
        users--
        if (closed) close()
    }
}

private class Transaction(private val database: SupportSQLiteDatabase, private val isOutermost: Boolean, private val onEnd: () -> Unit) :
    Transacter.Transaction() {
    /** Android nests transactions itself, and rolls the outer one back if an inner one fails. */
    override val enclosingTransaction: Transacter.Transaction? = null

    override fun endTransaction(successful: Boolean): QueryResult<Unit> {
        try {
            if (successful) database.setTransactionSuccessful()
            database.endTransaction()
        } catch (e: RuntimeException) {
            // After a COMMIT that met a lock, Android has forgotten the transaction and SQLite has not. Without the semicolon, Android
            // would take this statement for its own endTransaction.
            if (isOutermost) runCatching { database.execSQL(";ROLLBACK") }
            throw e
        } finally {
            onEnd()
        }
        return QueryResult.Unit
    }
}

private class Arguments(count: Int, binders: (SqlPreparedStatement.() -> Unit)?) : SqlPreparedStatement {
    val values: Array<Any?> = arrayOfNulls(count)

    init {
        binders?.invoke(this)
    }

    override fun bindBoolean(index: Int, boolean: Boolean?) = values.set(index, boolean)

    override fun bindBytes(index: Int, bytes: ByteArray?) = values.set(index, bytes)

    override fun bindDouble(index: Int, double: Double?) = values.set(index, double)

    override fun bindLong(index: Int, long: Long?) = values.set(index, long)

    override fun bindString(index: Int, string: String?) = values.set(index, string)
}

private class Rows(private val cursor: Cursor) : SqlCursor {
    override fun next(): QueryResult<Boolean> = QueryResult.Value(cursor.moveToNext())

    override fun getBoolean(index: Int): Boolean? = getLong(index)?.let { it != 0L }

    override fun getBytes(index: Int): ByteArray? = if (cursor.isNull(index)) null else cursor.getBlob(index)

    override fun getDouble(index: Int): Double? = if (cursor.isNull(index)) null else cursor.getDouble(index)

    override fun getLong(index: Int): Long? = if (cursor.isNull(index)) null else cursor.getLong(index)

    override fun getString(index: Int): String? = if (cursor.isNull(index)) null else cursor.getString(index)
}
