package io.github.counterfoil.outbox

import app.cash.sqldelight.TransacterImpl
import app.cash.sqldelight.db.SqlDriver
import io.github.counterfoil.outbox.machine.Rules
import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.jsonArray
import kotlinx.serialization.json.jsonObject
import kotlinx.serialization.json.jsonPrimitive
import okhttp3.Headers.Companion.toHeaders
import okhttp3.Interceptor
import okhttp3.OkHttpClient
import okhttp3.Protocol
import okhttp3.Request
import okhttp3.Response
import okhttp3.ResponseBody.Companion.toResponseBody
import okio.Buffer
import okio.GzipSource
import okio.buffer
import org.junit.After
import org.junit.Rule
import org.junit.rules.TemporaryFolder
import java.io.File
import java.io.IOException
import java.util.TimeZone
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith

/** 2026-03-01T09:00:00Z. */
const val START = 1_772_355_600_000L

/** The owner that is acme's branch north. */
const val NORTH = "94706f43a6914d61d5650215a6a68e6a"

fun sale(id: String, rest: String = """"total":12.50""") = """{"local_id":"$id",$rest}"""

/** A request as the service would read it. */
class Upload(val request: Request) {
    val path = request.url.encodedPath + request.url.encodedQuery?.let { "?$it" }.orEmpty()
    val text = request.body?.let { body -> GzipSource(Buffer().also(body::writeTo)).buffer().readUtf8() } ?: "{}"
    val json = Json.parseToJsonElement(text).jsonObject
    val rows: List<JsonObject> = listOf("events", "sales", "movements", "records").flatMap {
        json[it]?.jsonArray.orEmpty()
    }.map { it.jsonObject }
    val ids = rows.map { it.getValue(if ("events" in json) "id" else "local_id").jsonPrimitive.content }
}

class Answer(val status: Int, val body: String = "", val headers: Map<String, String> = emptyMap())

typealias Network = (Upload) -> Answer

val unreachable: Network = { throw IOException("no route") }

fun refusal(status: Int, code: String): Network = { Answer(status, """{"error":{"code":"$code","message":"why"}}""") }

fun assertRefused(reason: OutboxException.Reason, call: () -> Any?): OutboxException =
    assertFailsWith<OutboxException> { call() }.also { assertEquals(reason, it.reason, it.message) }

/** An app on a real database file, with a clock and a network that the test controls. */
internal class Device(val file: File, val openDriver: (File) -> SqlDriver = ::SqliteFileDriver) : AutoCloseable {
    val service = FakeService { now }
    var network: Network = service
    val requests = mutableListOf<Upload>()

    @Volatile
    var now = START
    var random = 500L
    var rules = Rules(reportEvery = 0)
    var zone: TimeZone = TimeZone.getTimeZone("UTC")

    /** Null is the first to sign in. */
    var owner: String? = NORTH
    var installation: String? = null
    var url = "https://127.0.0.1"
    var tokens = TokenSource { "token" }

    var driver = openDriver(file)
    lateinit var link: Link
    lateinit var outbox: Outbox
    lateinit var uploader: Uploader

    init {
        start()
    }

    /** Forgets all that is not in the file, as a new process would, and takes up new settings. */
    fun restart() {
        driver.close()
        driver = openDriver(file)
        start()
    }

    private fun start() {
        val options = UploaderOptions().apply {
            httpClient = baseClient.newBuilder().addInterceptor(Interceptor { answer(it.request()) }).build()
            deviceName = "till-2"
            app = "pos/3.1.0"
        }
        val platform = installation?.let { name ->
            object : Platform {
                override fun installation() = name

                override fun scheduleUpload() = Unit
            }
        }
        outbox = Outbox(Store(driver, owner, platform) { now })
        link = Link(outbox.store, rules, url, options, tokens, { random }, { zone })
        uploader = Uploader(link)
    }

    private fun answer(request: Request): Response {
        val answer = network(Upload(request).also { requests += it })
        return Response.Builder().request(request).protocol(Protocol.HTTP_1_1).code(answer.status).message("")
            .headers(answer.headers.toHeaders()).body(answer.body.toResponseBody()).build()
    }

    fun addSales(vararg ids: String) = ids.forEach { outbox.add(Kind.SALE, sale(it)) }

    fun row(id: String) = outbox.find(Kind.SALE, id).single()

    fun step() = uploader.stepBlocking()

    fun sync() = uploader.syncBlocking()

    /** Runs SQL as the app would, on its own tables. */
    val sql get() = Database(driver)

    fun inAppTransaction(work: () -> Unit) = object : TransacterImpl(driver) {}.transaction { work() }

    override fun close() = driver.close()

    private companion object {
        // Making a client loads the system's certificates, which is slow.
        val baseClient = OkHttpClient()
    }
}

internal abstract class DeviceTest {
    @get:Rule
    val folder = TemporaryFolder()

    private val devices = mutableListOf<Device>()

    fun newFile() = File(folder.newFolder(), "café outbox?#1.db")

    fun device(file: File = newFile(), openDriver: (File) -> SqlDriver = ::SqliteFileDriver) = Device(file, openDriver).also {
        devices += it
    }

    fun reportingDevice() = device().apply {
        rules = rules.copy(reportEvery = DAY)
        restart()
    }

    @After
    fun closeDevices() = devices.forEach { it.close() }
}
