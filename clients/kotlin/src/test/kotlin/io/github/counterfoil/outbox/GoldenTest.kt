package io.github.counterfoil.outbox

import java.io.File
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertFails
import kotlin.test.assertFalse
import kotlin.test.assertTrue

/** A released sample is never edited. A new version of the tables adds one. */
internal class GoldenTest : DeviceTest() {
    private fun openSample(version: Int = 1) = device(File("src/test/golden/v$version.db").copyTo(newFile())).apply {
        owner = null
        service.signedIn = if (version == 1) "owner-1" else NORTH
        rules = rules.copy(reportEvery = DAY)
        restart()
    }

    private fun Device.describeRows() = RowState.entries.flatMap { outbox.rows(it) }.sortedBy { it.key }.joinToString("") { row ->
        val history = outbox.history(row.key).map { listOfNotNull(it.at - START, it.type, it.code, it.detail, it.oldBody) }
        val kind = row.kind.wireName.uppercase().replace('-', '_')
        row.run { "$key $kind $id $runId $seq $state $attempts ${failure?.code} $queuedAt $sentAt $mayBeHeld $body\n  $history\n" }
    }

    @Test
    fun `the tables of version 1 open whole`() = with(openSample()) {
        assertEquals(File("src/test/golden/v1.txt").readText(), describeRows())
        assertEquals(Counts(1, 3, 4), outbox.counts())
        assertEquals("unauthorized" to START + SECOND, outbox.hold()!!.run { failure.code to until })
    }

    @Test
    fun `an outbox of version 1 carries on where it stopped, and sends its kept rows once more`() = with(openSample()) {
        outbox.resumeRun("run-42").finish(RunStatus.SUCCEEDED)
        assertEquals(listOf(1, 2, 3), outbox.trace("run-42").map { it.seq })
        assertEquals(3, sync().repaired)
        assertEquals(Counts(0, 1, 8), outbox.counts())
        assertEquals(0, sync().repaired)
    }

    @Test
    fun `the upgrade dates the records, and leaves every column and index that new tables have`() = with(openSample()) {
        val dated = sale("bad-4", """"occurred_at":"2026-02-27T18:02:11+0700"""")
        sql.execute("UPDATE counterfoil_rows SET body = ? WHERE id = 'bad-4'", dated.encodeToByteArray())
        sync()
        assertEquals("2026-02-27T11:02:11.000Z", service.reports.last()["oldestUnsentAt"].text)
        val fresh = device().apply { outbox.counts() }
        assertEquals(fresh.layout(), layout() - "counterfoil_rows.sold_at")
    }

    private fun Device.layout() = sql.query("SELECT name FROM sqlite_master") { text() }.flatMap { name ->
        sql.query("SELECT type FROM sqlite_master WHERE name = ? AND type = 'table'", name) { text() }
            .flatMap { sql.query("PRAGMA table_info($name)") { long().let { "$name.${text()}" } } } + name
    }.toSet()

    @Test
    fun `an upgrade that the app rolls back is made again`() = with(openSample()) {
        assertFails { inAppTransaction { addSales("new").also { error("the printer jammed") } } }
        assertEquals(File("src/test/golden/v1.txt").readText(), describeRows())
    }

    @Test
    fun `a damaged outbox of version 1 is rescued`() = with(openSample()) {
        spoilRootOf("counterfoil_waiting")
        sync()
        assertEquals(Counts(0, 1, 7, damaged = true), outbox.counts())
    }

    @Test
    fun `the tables of version 2 open whole, with their marks, report number and open step`() = with(openSample(2)) {
        assertEquals(File("src/test/golden/v2.txt").readText(), describeRows())
        now += 2 * SECOND
        outbox.resumeRun("run-42").nodeFinished(Node("pay"))
        assertContains(outbox.trace("run-42").last().body, "\"durationMs\":2000")
        assertFalse(outbox.add(Kind.SALE, sale("bad-1")))
        sync()
        assertEquals("""["m3"]""", requests[0].json["marks"].toString())
        assertEquals(2, service.reports.single()["number"].whole)
    }

    @Test
    fun `tables from a newer version are refused and left as they are`() = with(openSample()) {
        sql.execute("UPDATE counterfoil_outbox SET version = ${SCHEMA_VERSION + 1}")
        restart()
        val before = file.readBytes()
        assertRefused(OutboxException.Reason.NEWER_VERSION) { addSales("new") }
        assertRefused(OutboxException.Reason.NEWER_VERSION) { sync() }
        restart()
        assertContentEquals(before, file.readBytes())
    }

    @Test
    fun `the tests run on the SQLite that the build names`() = with(device()) {
        val running = sql.query("SELECT sqlite_version()") { text() }.single()
        assertTrue(System.getProperty("sqlite.expected").startsWith(running), running)
    }
}
