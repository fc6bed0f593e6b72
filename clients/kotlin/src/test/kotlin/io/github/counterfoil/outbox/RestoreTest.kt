package io.github.counterfoil.outbox

import kotlin.test.Test
import kotlin.test.assertEquals

internal class RestoreTest : DeviceTest() {
    private fun Device.sell(numbers: IntRange) {
        outbox.addAll(Kind.SALE, numbers.map { sale("s$it") })
        sync()
    }

    @Test
    fun `restoring one backup and then a newer one loses nothing`() = with(device()) {
        val first = service.backUp()
        sell(1..5)
        val second = service.backUp()
        service.restore(first)
        sell(6..25)
        service.restore(second)
        sell(26..26)
        assertEquals(26, service.held.size)
    }

    @Test
    fun `another sender of the last row does not hide a restore`() = with(device()) {
        val empty = service.backUp()
        sell(1..50)
        val last = service.held.getValue("s50")
        service.restore(empty)
        service.held = mapOf("s50" to last)
        sell(51..51)
        assertEquals(51, service.held.size)
    }

    @Test
    fun `rows come back after any number of restores`() = with(device()) {
        val empty = service.backUp()
        sell(1..20)
        repeat(5) {
            service.restore(empty)
            assertEquals(20, sync().repaired)
            assertEquals(20, service.held.size)
        }
    }

    @Test
    fun `a backup between tries that got no reply does not hide a restore`() = with(device()) {
        network = service.losingReplies
        sell(1..1)
        val backup = service.backUp()
        network = service
        sell(2..9)
        service.restore(backup)
        sync()
        assertEquals(9, service.held.size)
    }

    @Test
    fun `a clock that is a week ahead prunes nothing`() = with(device()) {
        service.clock = { START }
        val empty = service.backUp()
        sell(1..50)
        now += 7 * DAY
        sync()
        now = START
        service.restore(empty)
        sync()
        assertEquals(50, service.held.size)
    }

    @Test
    fun `a restore makes the device report its stuck row again`() = with(reportingDevice()) {
        val empty = service.backUp()
        addSales("a", "bad")
        sync()
        service.restore(empty)
        service.reports.clear()
        sync()
        assertEquals(listOf(1L), service.reports.map { it["stuck"].whole })
    }

    @Test
    fun `a row that an acknowledgment with no mark confirmed is kept, and goes again`() = with(device()) {
        network = { Answer(200, """{"received":["a"],"accepted":[],"duplicates":[],"rejected":[],"retry":[],"gaps":[],"mark":7}""") }
        addSales("a")
        step()
        now += 30 * DAY
        step()
        assertEquals(Counts(0, 0, 1), outbox.counts())
        network = service
        sync()
        assertEquals(setOf("a"), service.held.keys)
    }

    @Test
    fun `a row that stays in a gap is parked after three repairs`() = with(device()) {
        network = { service(it).run { Answer(status, body.replace("\"gaps\":[]", """"gaps":[{"runId":"r","missing":[[1,1]]}]""")) } }
        outbox.startRun("restock", "r")
        assertEquals(3, sync().repaired)
        assertEquals("lost_by_service" to true, outbox.stuckRows().single().run { failure!!.code to mayBeHeld })
    }
}
