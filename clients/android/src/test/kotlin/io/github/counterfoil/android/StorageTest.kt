package io.github.counterfoil.android

import android.database.sqlite.SQLiteDatabase
import android.database.sqlite.SQLiteDatabaseCorruptException
import android.database.sqlite.SQLiteDatabaseLockedException
import android.database.sqlite.SQLiteFullException
import androidx.room.RoomDatabase
import androidx.room.migration.Migration
import androidx.sqlite.db.SupportSQLiteDatabase
import io.github.counterfoil.outbox.Counts
import io.github.counterfoil.outbox.Kind
import io.github.counterfoil.outbox.OutboxException
import io.github.counterfoil.outbox.RowState
import kotlinx.serialization.json.int
import kotlinx.serialization.json.jsonPrimitive
import okhttp3.Interceptor
import org.junit.Before
import java.io.File
import java.io.RandomAccessFile
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertTrue

/** Each test starts with no network, so that rows stay until it says. */
class StorageTest : TillTest() {
    private val file get() = app.getDatabasePath("shop.db")

    @Before
    fun goOffline() = setNetwork(false)

    private fun Till.drain(want: Counts) {
        setNetwork(true)
        outbox.awaitCounts(want)
    }

    /** Leaves the files as a kill at this moment would. */
    private fun copyFiles(name: String) {
        for (suffix in listOf("", "-wal")) File("$file$suffix").takeIf { it.exists() }?.copyTo(file.resolveSibling(name + suffix))
    }

    private fun Till.assertAtomic() {
        assertFailsWith<OutboxException> { outbox.addAll(Kind.SALE, listOf(sale("good"), "{")) }
        assertEquals(emptyList(), outbox.find(Kind.SALE, "good"))
    }

    private fun spoilPage(offset: Long, size: Long) = RandomAccessFile(file, "rw").use {
        it.seek(offset)
        it.write(ByteArray(size.toInt()) { 0x55 })
    }

    private fun fiftySalesWithDamaged(index: String) = with(till()) {
        for (n in 1..50) ringUp("s$n")
        val size = pragma("page_size")
        val root = db.query("SELECT rootpage FROM sqlite_master WHERE name = ?", arrayOf(index)).use {
            it.apply { moveToFirst() }.getLong(0)
        }
        close()
        spoilPage((root - 1) * size, size)
    }

    @Test
    fun `a receipt and its row commit together or not at all`() = with(till()) {
        assertFailsWith<IllegalStateException> {
            db.runInTransaction {
                ringUp("a")
                error("the printer jammed")
            }
        }
        db.runInTransaction {
            ringUp("b")
            assertFailsWith<OutboxException> { outbox.add(Kind.SALE, sale("b", total = "1")) }
        }
        drain(Counts(0, 0, 1))
        assertEquals(listOf("b") to listOf("b"), receipts() to heldSales())
    }

    @Test
    fun `every commit is synced, whatever the app has set`() {
        val unsafe = object : RoomDatabase.Callback() {
            override fun onOpen(db: SupportSQLiteDatabase) = db.execSQL("PRAGMA synchronous = OFF")
        }
        assertEquals(2, till { addCallback(unsafe) }.pragma("synchronous"))
    }

    @Test
    fun `a kill in a transaction, or before a reply is recorded, loses and doubles nothing`() {
        with(till()) {
            ringUp("a")
            db.runInTransaction {
                ringUp("b")
                copyFiles("in-transaction.db")
            }
            val working = wire
            wire = Interceptor { working.intercept(it).apply { if ("sales" in request.url.encodedPath) copyFiles("in-request.db") } }
            drain(Counts(0, 0, 2))
            wire = working
        }
        for ((name, want) in mapOf("in-transaction.db" to listOf("a"), "in-request.db" to listOf("a", "b"))) {
            with(till(name)) {
                outbox.awaitCounts(Counts(0, 0, want.size))
                assertEquals(want, receipts())
            }
        }
        assertEquals(listOf("a", "b"), heldSales())
    }

    @Test
    fun `on a full disk a sale fails whole, and every later call is atomic`() = with(till()) {
        ringUp("a")
        pragma("max_page_count = ${pragma("page_count")}")
        assertFailsWith<SQLiteFullException> { outbox.add(Kind.SALE, sale("big", "\"${"1".repeat(100_000)}\"")) }
        pragma("max_page_count = 1000000")
        assertAtomic()
        ringUp("b")
        drain(Counts(0, 0, 2))
    }

    @Test
    fun `a worker that meets a full disk schedules another`() = with(andStep { till() }) {
        andStep { outbox.addAll(Kind.SALE, (1..200).map { sale("s$it") }) }
        pragma("max_page_count = ${pragma("page_count")}")
        andStep { setNetwork(true) }
        val retry = scheduled("timer")
        assertEquals(60_000, retry.initialDelayMillis)
        assertEquals(Counts(200, 0, 0), outbox.counts())
        pragma("max_page_count = 1000000")
        workDriver.setInitialDelayMet(retry.id)
        outbox.awaitCounts(Counts(0, 0, 200))
    }

    @Test
    fun `after a BEGIN or a COMMIT that meets a lock, every later call is atomic`() {
        // Only without a write-ahead log does a reader keep a COMMIT waiting.
        with(andStep { till { setJournalMode(RoomDatabase.JournalMode.TRUNCATE) } }) {
            andStep { ringUp("a") }
            pragma("busy_timeout = 10")
            val flags = SQLiteDatabase.OPEN_READWRITE or SQLiteDatabase.NO_LOCALIZED_COLLATORS
            SQLiteDatabase.openDatabase(file.path, null, flags).use { other ->
                for (begin in listOf(";BEGIN IMMEDIATE", ";BEGIN DEFERRED")) {
                    other.execSQL(begin)
                    other.compileStatement("SELECT count(*) FROM Receipt").use { it.simpleQueryForLong() }
                    assertFailsWith<SQLiteDatabaseLockedException>(begin) { outbox.add(Kind.SALE, sale("locked")) }
                    other.execSQL(";ROLLBACK")
                    assertAtomic()
                }
            }
            ringUp("b")
            drain(Counts(0, 0, 2))
        }
    }

    @Test
    fun `a damaged index deletes nothing, shows in the counts, and its rows are rescued`() {
        fiftySalesWithDamaged("counterfoil_waiting")
        with(till()) {
            drain(Counts(0, 0, 50, damaged = true))
            assertEquals(50 to 50, receipts().size to heldSales().size)
        }
    }

    @Test
    fun `a sale that meets damage fails, and can be rung up again once the worker has rescued the rows`() {
        fiftySalesWithDamaged("counterfoil_by_id")
        with(till()) {
            assertFailsWith<SQLiteDatabaseCorruptException> { ringUp("new") }
            drain(Counts(0, 0, 50, damaged = true))
            ringUp("new")
            outbox.awaitCounts(Counts(0, 0, 51, damaged = true))
        }
    }

    @Test
    fun `a file that cannot be opened at all is kept, and shows as damaged`() {
        fiftySalesWithDamaged("counterfoil_waiting")
        spoilPage(0, 100)
        val before = file.readBytes()
        assertEquals(Counts(0, 0, 0, damaged = true), till().outbox.counts())
        assertTrue(before.contentEquals(file.readBytes()))
    }

    @Test
    fun `a set-up that would let Android delete the file is refused, with the line to change`() {
        val hidden = room().openHelperFactory(SafeOpenHelperFactory()).createFromAsset("shop.db").fallbackToDestructiveMigration()
        for ((builder, line) in listOf(room() to ".openHelperFactory(SafeOpenHelperFactory())", hidden to "remove createFromAsset")) {
            assertContains(assertFailsWith<IllegalArgumentException> { Till("shop.db", builder.build()) }.message!!, line)
        }
    }

    @Test
    fun `a migration that would drop unsent rows fails, and one that drops only the app's tables keeps them`() {
        with(till()) {
            ringUp("a")
            db.openHelper.writableDatabase.version = 1
            close()
        }
        val dropsAll = Migration(1, 2) { it.execSQL("DROP TABLE counterfoil_rows") }
        with(till { addMigrations(dropsAll) }) {
            assertContains(assertFailsWith<IllegalStateException> { receipts() }.message!!, "dropAllTables = false")
            close()
        }
        with(till { fallbackToDestructiveMigration() }) { assertEquals(emptyList<String>() to 1, receipts() to outbox.counts().pending) }
    }

    @Test
    fun `a row that is too long for Android to read at once is kept whole`() = with(till()) {
        val long = sale("long", "\"${"1".repeat(3 shl 20)}\"")
        outbox.add(Kind.SALE, long)
        assertTrue(long == outbox.rows(RowState.PENDING).single().body)
        drain(Counts(0, 1, 0))
    }

    @Test
    fun `a backup on a second tablet is a second device, and does not go on with open runs`() {
        fun Till.parkReceipt(id: String) {
            ringUp(id, sale(id, total = "\"twelve\""))
            drain(Counts(0, 1, 1))
            counterfoil.uploader.syncBlocking()
        }
        with(till()) {
            outbox.startRun("restock", "r")
            db.runInTransaction { copyFiles("restored.db") }
            parkReceipt("first")
            assertEquals(listOf("r"), outbox.openRuns())
            close()
        }
        app.noBackupFilesDir.listFiles()!!.forEach { it.delete() }
        with(till("restored.db")) {
            assertEquals(emptyList(), outbox.openRuns())
            parkReceipt("second")
        }
        assertEquals(listOf(1, 1), office("devices").map { it.getValue("stuck").jsonPrimitive.int })
    }
}
