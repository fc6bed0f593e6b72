package io.github.counterfoil.outbox

import java.io.RandomAccessFile
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFails
import kotlin.test.assertFalse
import kotlin.test.assertTrue

/** Overwrites the page at an offset, while the file is closed. */
internal fun Device.spoil(findOffset: (pageSize: Long) -> Long) {
    val size = sql.queryLong("PRAGMA page_size")!!
    restart() // This moves the log into the file.
    val offset = findOffset(size)
    driver.close()
    RandomAccessFile(file, "rw").use {
        it.seek(offset / size * size)
        it.write(ByteArray(size.toInt()) { 0x55 })
    }
    restart()
}

internal fun Device.spoilRootOf(name: String) =
    spoil { size -> (sql.queryLong("SELECT rootpage FROM sqlite_master WHERE name = ?", name)!! - 1) * size }

internal class DamageTest : DeviceTest() {
    private val ids = (1..50).map { "s$it" }

    private fun till() = device().apply {
        sql.execute("CREATE TABLE receipts AS SELECT 'kept' AS note")
        outbox.addAll(Kind.SALE, ids.map { sale(it, """"note":"of $it, ${"x".repeat(200)}"""") })
    }

    @Test
    fun `whichever index or small table is damaged, every row is rescued and the app's data stays`() {
        val names = till().sql.query("SELECT name FROM sqlite_master WHERE rootpage > 0 AND name LIKE 'counterfoil%'") { text() }
        for (name in names - "counterfoil_rows") {
            with(till()) {
                spoilRootOf(name)
                outbox.startRun("restock", "r").apply { nodeStarted(Node("pay")) }.finish(RunStatus.SUCCEEDED)
                addSales("new")
                sync()
                assertEquals(Counts(0, 0, 54, damaged = true), outbox.counts(), name)
                assertTrue(service.held.keys.containsAll(ids + "new"), name)
                assertEquals(listOf("kept"), sql.query("SELECT note FROM receipts") { text() })
            }
        }
    }

    @Test
    fun `rows on a damaged page are parked by name, and the rest go`() = with(till()) {
        spoil { file.readText(Charsets.ISO_8859_1).lastIndexOf("of s25,").toLong() }
        sync()
        val lost = outbox.stuckRows()
        assertEquals(ids.toSet(), service.held.keys + lost.map { it.id })
        assertTrue(lost.size in 1..16 && lost.all { it.failure!!.code == "damaged_row" }, "$lost")
        outbox.correct(row("s25").key, sale("s25"), "copied from the paper receipt")
        assertEquals(1, step().sent)
    }

    @Test
    fun `damage shows until a person dismisses it, and the owner stays`() = with(till()) {
        spoilRootOf("counterfoil_waiting")
        step()
        restart()
        assertRefused(OutboxException.Reason.WRONG_OWNER) { Outbox(driver, Outbox.ownerOf("acme", "south")).counts() }
        assertTrue(outbox.counts().damaged)
        outbox.dismissDamage()
        assertFalse(outbox.counts().damaged)
    }

    @Test
    fun `damage is reported to the office until a person dismisses it`() = with(reportingDevice()) {
        fun reportOfStep(): List<String?> {
            service.reports.clear()
            now += HOUR
            step()
            return service.reports.single().let { listOf("${it["stuck"]}", it["oldestUnsentAt"].text, "${it["reasons"]}") }
        }
        outbox.add(Kind.SALE, sale("bad", """"occurred_at":"2026-02-27T09:00:00Z""""))
        val rejected = """{"code":"invalid_time","count":1}"""
        val sound = listOf("1", "2026-02-27T09:00:00.000Z", "[$rejected]")
        assertEquals(sound, reportOfStep())
        spoilRootOf("counterfoil_waiting")
        assertEquals(listOf("2", null, """[{"code":"damaged_file","count":1},$rejected]"""), reportOfStep())
        outbox.dismissDamage()
        assertEquals(sound, reportOfStep())
    }

    @Test
    fun `damage that is met in the app's transaction fails it, and the next step rescues`() = with(till()) {
        spoilRootOf("counterfoil_by_id")
        assertFails { inAppTransaction { addSales("new") } }
        assertEquals(50, step().sent)
        inAppTransaction { addSales("new") }
        assertEquals(Counts(1, 0, 50, damaged = true), outbox.counts())
    }

    @Test
    fun `a rescue that a full disk cuts off is finished later`() = with(till()) {
        outbox.addAll(Kind.SALE, (1..100).map { sale("big$it", """"note":"${"x".repeat(10_000)}"""") })
        spoilRootOf("counterfoil_waiting")
        sql.queryLong("PRAGMA max_page_count = ${sql.queryLong("PRAGMA page_count")!! + 60}")
        assertFails { step() }
        assertTrue(outbox.counts().damaged)
        assertRefused(OutboxException.Reason.DAMAGED) { addSales("new") }
        restart()
        assertEquals(150, sync().sent)
    }

    @Test
    fun `tables that are damaged again are rescued again, but not at once`() = with(till()) {
        spoilRootOf("counterfoil_waiting")
        addSales("first")
        spoilRootOf("counterfoil_waiting_1")
        assertFails { addSales("second") }
        now += 10 * MINUTE
        addSales("second")
        assertEquals(52, sync().sent)
    }
}
