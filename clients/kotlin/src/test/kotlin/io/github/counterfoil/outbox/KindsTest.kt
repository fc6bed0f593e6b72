package io.github.counterfoil.outbox

import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertNull

internal class KindsTest : DeviceTest() {
    private val inspection = Kind.of("inspection")

    @Test
    fun `a kind is a name`() {
        assertEquals(listOf(Kind.EVENT, Kind.SALE, Kind.STOCK_MOVEMENT), listOf("event", "sale", "stock-movement").map(Kind::of))
        for (name in listOf("", "run", "Sale", "1st", "a&b=c", "sale\n", "a".repeat(41))) {
            assertFailsWith<IllegalArgumentException>(name) { Kind.of(name) }
        }
    }

    @Test
    fun `an undeclared kind is stuck, holds up no other, and recovers by itself`() = with(device()) {
        network = { if (it.path.endsWith("kind=inspection")) refusal(404, "unknown_kind")(it) else service(it) }
        outbox.addAll(inspection, listOf("""{"local_id":"i1"}""", """{"local_id":"i2"}"""))
        addSales("a")
        val report = step()
        assertEquals("/v1/records:push?kind=inspection", requests[0].path)
        assertEquals("""{"records":[{"local_id":"i1"},{"local_id":"i2"}]}""", requests[0].text)
        assertEquals(Counts(0, 2, 1), outbox.counts())
        assertEquals(inspection to "unknown_kind", outbox.stuckRows().first().run { kind to failure!!.code })
        assertNull(report.failure ?: outbox.hold())

        network = service
        now += report.nextStepMillis
        assertEquals(2, step().sent)
    }
}
