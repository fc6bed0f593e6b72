package io.github.counterfoil.outbox

import app.cash.sqldelight.Query
import app.cash.sqldelight.Transacter
import app.cash.sqldelight.db.QueryResult
import app.cash.sqldelight.db.SqlCursor
import app.cash.sqldelight.db.SqlDriver
import app.cash.sqldelight.db.SqlPreparedStatement
import app.cash.sqldelight.driver.jdbc.JdbcCursor
import app.cash.sqldelight.driver.jdbc.JdbcPreparedStatement
import java.io.File
import java.sql.Connection
import java.sql.DriverManager
import java.sql.PreparedStatement
import java.sql.SQLException
import java.util.concurrent.CopyOnWriteArraySet
import java.util.concurrent.locks.ReentrantLock
import kotlin.concurrent.withLock

private const val CACHED_STATEMENTS = 64

private val SETTINGS =
    listOf(
        "PRAGMA busy_timeout = 30000",
        "PRAGMA journal_mode = WAL",
        "PRAGMA synchronous = FULL", // A commit outlives a power cut.
        "PRAGMA fullfsync = ON", // On macOS too.
        "PRAGMA secure_delete = ON", // The text of a pruned row is overwritten.
        "PRAGMA journal_size_limit = 0",
    )

/**
 * A driver for a SQLite file on a desktop or a server. The app must depend on `org.xerial:sqlite-jdbc`. The Android library has a driver
 * of its own.
 *
 * Every commit is synced to disk. Threads take turns on one connection, and several processes may open the file. The app may keep its
 * own tables in it. SQLDelight's `JdbcSqliteDriver` works too, but is slower, since it opens the file for each transaction.
 *
 * @param file is created if it does not exist.
 */
public class SqliteFileDriver
@Throws(SQLException::class)
constructor(file: File) : SqlDriver {
    private val connection: Connection = DriverManager.getConnection("jdbc:sqlite:${file.absoluteFile.toURI()}")

    /** Held for one statement, or from the start of a transaction to its end. It guards the connection and the two fields below. */
    private val lock = ReentrantLock(true)
    private val idleStatements = LinkedHashMap<String, PreparedStatement>()
    private var transaction: Transaction? = null

    private val listeners = CopyOnWriteArraySet<Pair<String, Query.Listener>>()

    init {
        try {
            SETTINGS.forEach(::command)
        } catch (e: SQLException) {
            connection.close()
            throw e
        }
    }

    override fun execute(identifier: Int?, sql: String, parameters: Int, binders: (SqlPreparedStatement.() -> Unit)?): QueryResult<Long> =
        withStatement(sql, binders) { statement ->
            val hasRows = statement.execute()
            if (hasRows) statement.resultSet.close()
            QueryResult.Value(if (hasRows) 0L else statement.updateCount.toLong())
        }

    override fun <R> executeQuery(
        identifier: Int?,
        sql: String,
        mapper: (SqlCursor) -> QueryResult<R>,
        parameters: Int,
        binders: (SqlPreparedStatement.() -> Unit)?,
    ): QueryResult<R> = withStatement(sql, binders) { statement -> statement.executeQuery().use { mapper(JdbcCursor(it)) } }

    override fun newTransaction(): QueryResult<Transacter.Transaction> = lock.withLock {
        if (transaction == null) command("BEGIN IMMEDIATE")
        lock.lock() // Until the transaction ends.
        QueryResult.Value(Transaction(transaction).also { transaction = it })
    }

    override fun currentTransaction(): Transacter.Transaction? = if (lock.isHeldByCurrentThread) transaction else null

    override fun addListener(vararg queryKeys: String, listener: Query.Listener): Unit = queryKeys.forEach { listeners.add(it to listener) }

    override fun removeListener(vararg queryKeys: String, listener: Query.Listener): Unit =
        queryKeys.forEach { listeners.remove(it to listener) }

    override fun notifyListeners(vararg queryKeys: String): Unit =
        listeners.filter { it.first in queryKeys }.mapTo(LinkedHashSet()) { it.second }.forEach { it.queryResultsChanged() }

    override fun close(): Unit = lock.withLock { connection.close() }

    private fun command(sql: String) {
        connection.createStatement().use { it.execute(sql) }
    }

    /** Runs work on a prepared statement, which is kept for the next call unless the work fails. */
    private fun <R> withStatement(sql: String, binders: (SqlPreparedStatement.() -> Unit)?, work: (PreparedStatement) -> R): R =
        lock.withLock {
            val statement = idleStatements.remove(sql) ?: connection.prepareStatement(sql)
            val result =
                try {
                    binders?.invoke(JdbcPreparedStatement(statement))
                    work(statement)
                } catch (e: Throwable) {
                    runCatching { statement.close() } // Closing repeats the statement's error.
                    throw e
                }
            idleStatements.put(sql, statement)?.close()
            if (idleStatements.size > CACHED_STATEMENTS) idleStatements.remove(idleStatements.keys.first())?.close()
            result
        }

    private inner class Transaction(override val enclosingTransaction: Transaction?) : Transacter.Transaction() {
        override fun endTransaction(successful: Boolean): QueryResult<Unit> {
            var committed = false
            try {
                if (enclosingTransaction == null && successful) {
                    command("COMMIT")
                    committed = true
                }
            } finally {
                // On a full disk SQLite may have rolled back by itself, and then refuses to do so again.
                if (enclosingTransaction == null && !committed) runCatching { command("ROLLBACK") }
                transaction = enclosingTransaction
                lock.unlock()
            }
            return QueryResult.Unit
        }
    }
}
