package io.github.counterfoil.outbox

import app.cash.sqldelight.Query
import app.cash.sqldelight.db.SqlDriver
import app.cash.sqldelight.driver.android.AndroidSqliteDriver
import app.cash.sqldelight.driver.jdbc.sqlite.JdbcSqliteDriver
import io.github.counterfoil.outbox.OutboxException.Reason
import org.junit.runner.RunWith
import org.junit.runners.Parameterized
import java.io.File
import java.util.concurrent.Callable
import java.util.concurrent.Executors
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith

/** The outbox in a database that the app has its own tables in, on our driver and on SQLDelight's. */
@RunWith(Parameterized::class)
internal class AppDatabaseTest(private val driverName: String) : DeviceTest() {
    private fun open(file: File): SqlDriver =
        if (driverName == "ours") SqliteFileDriver(file) else JdbcSqliteDriver("jdbc:sqlite:${file.path}")

    private fun app(file: File = folder.newFile()) = device(file, ::open).apply { sql.execute("CREATE TABLE IF NOT EXISTS receipts (id)") }

    private fun Device.ringUp(id: String) {
        sql.execute("INSERT INTO receipts VALUES (?)", id)
        addSales(id)
    }

    private fun Device.receipts() = sql.query("SELECT id FROM receipts") { text() }

    @Test
    fun `a receipt and its queued row commit together or not at all`() = with(app()) {
        // The first of these also makes the outbox's tables, and rolls that back.
        for (id in listOf("a", "b", "c")) {
            runCatching {
                inAppTransaction {
                    ringUp(id)
                    check(id == "b") { "the printer jammed" }
                }
            }
        }
        sync()
        assertEquals(listOf("b"), receipts())
        assertEquals(setOf("b"), service.held.keys)
    }

    @Test
    fun `an event that is rolled back uses up no seq`() = with(app()) {
        val run = outbox.startRun("restock", "r")
        assertFailsWith<IllegalStateException> {
            inAppTransaction {
                run.finish(RunStatus.SUCCEEDED)
                error("the app changed its mind")
            }
        }
        run.nodeStarted(Node("pay"))
        assertEquals(listOf(1, 2), outbox.trace("r").map { it.seq })
    }

    @Test
    fun `a refusal that the app catches does not roll back its transaction`() = with(app()) {
        inAppTransaction {
            ringUp("a")
            assertRefused(Reason.CONFLICT) { outbox.add(Kind.SALE, sale("a", "\"total\":1")) }
            assertRefused(Reason.NOT_FOUND) { outbox.resumeRun("r") }
        }
        assertEquals(listOf("a"), receipts())
        assertEquals(Counts(1, 0, 0), outbox.counts())
    }

    @Test
    fun `the app's version and names are left to it`() = with(app()) {
        sql.execute("PRAGMA user_version = 12")
        addSales("a")
        assertEquals(12, sql.queryLong("PRAGMA user_version"))
        val names = sql.query("SELECT name FROM sqlite_master") { text() }
        assertEquals(listOf("receipts", "sqlite_sequence"), names.filterNot { it.startsWith("counterfoil_") })
    }

    @Test
    fun `threads and processes that record one run never share a seq`() {
        val first = app()
        val second = app(first.file)
        first.outbox.startRun("restock", "r")
        val writers = listOf(first, first, second).map { device -> Callable { repeat(10) { device.outbox.resumeRun("r").record("Tick") } } }
        Executors.newCachedThreadPool().apply { invokeAll(writers).forEach { it.get() } }.shutdown()
        assertEquals((1..31).toList(), first.outbox.trace("r").map { it.seq })
    }

    @Test
    fun `SQLDelight's Android driver is refused, with the line to change`() = with(app()) {
        val refusal = assertFailsWith<IllegalArgumentException> { Outbox(AndroidSqliteDriver(driver), NORTH) }
        assertContains(refusal.message!!, "Counterfoil.besideRoom")
    }

    @Test
    fun `the app's own queries are told of changes`() = with(app()) {
        var calls = 0
        val listener = Query.Listener { calls++ }
        driver.addListener("receipts", "products", listener = listener)
        driver.notifyListeners("receipts", "products")
        driver.notifyListeners("other")
        driver.removeListener("receipts", "products", listener = listener)
        driver.notifyListeners("receipts")
        assertEquals(1, calls)
    }

    companion object {
        @JvmStatic
        @Parameterized.Parameters(name = "{0}")
        fun drivers() = listOf("ours", "SQLDelight's")
    }
}
