package io.github.counterfoil.android

import android.app.Application
import android.net.ConnectivityManager
import android.net.NetworkInfo
import androidx.room.Room
import androidx.room.RoomDatabase
import androidx.work.Configuration
import androidx.work.WorkInfo
import androidx.work.WorkManager
import androidx.work.testing.WorkManagerTestInitHelper
import docs.android.Receipt
import docs.android.ShopDatabase
import io.github.counterfoil.outbox.Counts
import io.github.counterfoil.outbox.Kind
import io.github.counterfoil.outbox.Outbox
import io.github.counterfoil.outbox.UploaderOptions
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import kotlinx.coroutines.withTimeoutOrNull
import kotlinx.serialization.json.jsonPrimitive
import okhttp3.Interceptor
import org.junit.After
import org.junit.Before
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.RuntimeEnvironment
import org.robolectric.Shadows.shadowOf
import java.util.UUID
import java.util.concurrent.CopyOnWriteArrayList
import kotlin.test.fail

private const val PATIENCE_MILLIS = 60_000L

fun sale(id: String, total: String = "12.50") = """{"local_id":"$id","occurred_at":"2026-03-01T09:30:00+07:00","total":$total}"""

/** A tablet with WorkManager and a network that the test controls, and an account on the real service. */
@RunWith(RobolectricTestRunner::class)
abstract class TillTest {
    val app: Application = RuntimeEnvironment.getApplication()
    val account = "shop-${UUID.randomUUID()}"
    val owner = Outbox.ownerOf(account, "north")
    val token by lazy { Serve.token(account, "device") }
    private val ownersToken by lazy { Serve.token(account, "owner") }

    /** Sees each request on its way. */
    @Volatile
    var wire = Interceptor { it.proceed(it.request()) }
    val requests = CopyOnWriteArrayList<String>()

    val options = UploaderOptions().apply {
        httpClient = Serve.http.newBuilder().addInterceptor { wire.intercept(it.also { requests += it.request().url.encodedPath }) }.build()
    }

    private val connectivity = app.getSystemService(ConnectivityManager::class.java)
    private val connected: NetworkInfo? = connectivity.activeNetworkInfo
    private val tills = mutableListOf<Till>()

    inner class Till(val name: String, val db: ShopDatabase) : AutoCloseable {
        val counterfoil = Counterfoil.besideRoom(app, db, owner, Serve.url, options) { token }
        val outbox = counterfoil.outbox

        fun ringUp(id: String, json: String = sale(id)) = db.runInTransaction {
            db.receipts().insert(Receipt(id, json))
            outbox.add(Kind.SALE, json)
        }

        fun receipts() = db.receipts().unsent().map { it.id }

        fun pragma(text: String): Long = db.runInTransaction<Long> {
            db.openHelper.writableDatabase.query("PRAGMA $text").use { it.apply { moveToFirst() }.getLong(0) }
        }

        /** Waits until the steps that have been asked for are over, and closes the database. */
        override fun close() {
            counterfoil.close()
            await("now", name) { works -> works.all { it.state.isFinished } }
            db.close()
        }
    }

    fun room(name: String = "shop.db"): RoomDatabase.Builder<ShopDatabase> =
        Room.databaseBuilder(app, ShopDatabase::class.java, name).allowMainThreadQueries()
            .setJournalMode(RoomDatabase.JournalMode.WRITE_AHEAD_LOGGING)

    fun till(name: String = "shop.db", adjust: RoomDatabase.Builder<ShopDatabase>.() -> Unit = {}) =
        Till(name, room(name).openHelperFactory(SafeOpenHelperFactory()).apply(adjust).build()).also { tills += it }

    fun office(list: String) = Serve.list(ownersToken, list)

    fun heldSales() = office("sales").map { it.getValue("local_id").jsonPrimitive.content }.sorted()

    fun Outbox.awaitCounts(want: Counts): Unit = runBlocking {
        withTimeoutOrNull(PATIENCE_MILLIS) { observeCounts().first { it == want } } ?: fail("${counts()} is not $want: ${hold()}")
    }

    /** Waits until a piece of the library's unique work is in some state. */
    fun await(work: String, database: String = "shop.db", state: (List<WorkInfo>) -> Boolean) = runBlocking {
        withTimeout(PATIENCE_MILLIS) {
            WorkManager.getInstance(app).getWorkInfosForUniqueWorkFlow("counterfoil-$work-$database").first(state)
        }
    }

    /** Does something that asks for one step, and waits until that step is over. */
    fun <T> andStep(action: () -> T): T {
        val before = await("now") { true }.map { it.id }
        return action().also { await("now") { works -> works.any { it.id !in before } && works.all { it.state.isFinished } } }
    }

    /** Returns the work by which the last step has scheduled the next. */
    fun scheduled(work: String): WorkInfo = await(work) { true }.single { it.state == WorkInfo.State.ENQUEUED }

    val workDriver get() = WorkManagerTestInitHelper.getTestDriver(app)!!

    /** Gives the device a network or takes it away. Only a process that is running is told. */
    fun setNetwork(present: Boolean, tellApp: Boolean = true) {
        val before = connectivity.activeNetwork
        shadowOf(connectivity).setActiveNetworkInfo(connected.takeIf { present })
        val callbacks = shadowOf(connectivity).networkCallbacks.takeIf { tellApp }.orEmpty().toList()
        for (callback in callbacks) if (present) callback.onAvailable(connectivity.activeNetwork) else callback.onLost(before)
    }

    @Before
    fun startWorkManager() = WorkManagerTestInitHelper.initializeTestWorkManager(app, Configuration.Builder().build())

    @After
    fun closeTills() = tills.forEach { it.close() }
}
