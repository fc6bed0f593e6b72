package io.github.counterfoil.android

import docs.android.App
import docs.android.Receipt
import docs.android.Session
import docs.android.moveOldRowsIn
import io.github.counterfoil.outbox.Counts
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.runBlocking
import org.robolectric.annotation.Config
import kotlin.test.Test
import kotlin.test.assertEquals

/** Runs the examples of docs/android.md. */
@Config(application = App::class)
class GuideTest : TillTest() {
    @Test
    fun `the guide's app moves its old rows in, and uploads a sale`() = with(app as App) {
        Session.current = Session(account, "north", Serve.url) { token }
        onCreate()
        Session.current = null
        runBlocking(Dispatchers.IO) {
            db.receipts().insert(Receipt("old", sale("old")))
            db.receipts().insert(Receipt("unreadable", "{"))
            moveOldRowsIn()
            ringUp(Receipt("new", sale("new")))
            assertEquals(listOf("new", "unreadable"), db.receipts().unsent().map { it.id })
        }
        counterfoil.outbox.awaitCounts(Counts(0, 0, 2))
        counterfoil.close()
        assertEquals(listOf("new", "old"), heldSales())
    }
}
