package io.github.counterfoil.example

import io.github.counterfoil.outbox.Counts
import io.github.counterfoil.outbox.Kind
import io.github.counterfoil.outbox.Outbox
import io.github.counterfoil.outbox.OutboxException
import io.github.counterfoil.outbox.RowState
import io.github.counterfoil.outbox.SqliteFileDriver
import io.github.counterfoil.outbox.Uploader
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import java.io.File
import java.io.IOException
import java.io.LineNumberReader
import java.nio.charset.CharacterCodingException
import java.nio.file.Files
import java.sql.SQLException
import kotlin.system.exitProcess
import kotlin.time.Duration
import kotlin.time.TimeSource

private const val USAGE = """usage: send-kotlin --db FILE [--kind KIND] [--retry-for 10m] [INPUT]

Queues the JSON Lines of INPUT, and makes one pass with COUNTERFOIL_URL and COUNTERFOIL_TOKEN.
KIND is event (the default), sale, stock-movement or any kind of the service's catalog.
The rows belong to the token's account and branch. With no token they are only queued.
The exit status is 3 if a row stays pending or stuck."""

private const val EXIT_FAILED = 1
private const val EXIT_USAGE = 2
private const val EXIT_ROWS_LEFT = 3

fun main(args: Array<String>) {
    val counts = try {
        send(Arguments(args))
    } catch (e: IllegalArgumentException) {
        fail(EXIT_USAGE, "${e.message}\n$USAGE")
    } catch (e: IOException) {
        fail(EXIT_FAILED, e.message)
    } catch (e: SQLException) {
        fail(EXIT_FAILED, e.message)
    } catch (e: OutboxException) {
        fail(EXIT_FAILED, e.message)
    }
    println("""{"pending":${counts.pending},"stuck":${counts.stuck},"sent":${counts.sent}}""")
    if (counts.damaged) warn("the outbox file has been damaged, so rows may be missing; those that could be read were rescued")
    exitProcess(if (counts.pending + counts.stuck > 0) EXIT_ROWS_LEFT else 0)
}

private fun send(arguments: Arguments): Counts {
    val owner = ownerOf(arguments)
    return SqliteFileDriver(arguments.db).use { driver ->
        val outbox = if (arguments.input == null) openForPass(driver, owner) else Outbox(driver, owner)
        val uploader = if (arguments.token == "") null else Uploader(outbox, arguments.url) { arguments.token }
        arguments.input?.let { queue(outbox, arguments.kind, it) }
        if (uploader == null) warn("COUNTERFOIL_TOKEN is not set, so nothing was sent") else upload(outbox, uploader, arguments.retryFor)
        for (row in outbox.stuckRows(limit = 5)) warn("${row.kind} ${row.id} is stuck: ${row.failure?.message} (${row.failure?.code})")
        outbox.counts()
    }
}

private fun ownerOf(arguments: Arguments): String {
    val owner = try {
        Outbox.ownerOfToken(arguments.token)
    } catch (e: IllegalArgumentException) {
        // A token that names nobody may be another owner's that was cut short.
        if (arguments.token != "" && arguments.input != null) throw IOException("${e.message}; nothing was queued", e)
        Outbox.FIRST_TO_SIGN_IN
    }
    if (owner != null || arguments.input == null) return owner ?: Outbox.FIRST_TO_SIGN_IN
    return try {
        Uploader.askOwnerBlocking(arguments.url) { arguments.token }
    } catch (e: IOException) {
        throw IOException("${e.message}; nothing was queued", e)
    }
}

/** A pass may be made on another owner's file. The service then refuses it, and the rows show as locked. */
private fun openForPass(driver: SqliteFileDriver, owner: String): Outbox = try {
    Outbox(driver, owner).apply { counts() }
} catch (e: OutboxException) {
    if (e.reason == OutboxException.Reason.WRONG_OWNER) Outbox(driver, Outbox.FIRST_TO_SIGN_IN) else throw e
}

private fun upload(outbox: Outbox, uploader: Uploader, retryFor: Duration) {
    val deadline = TimeSource.Monotonic.markNow() + retryFor
    runBlocking {
        do {
            val report = uploader.sync()
            val again = deadline.hasNotPassedNow() && (outbox.counts().pending > 0 || outbox.rows(RowState.STALLED, limit = 1).isNotEmpty())
            if (again && report.sent == 0) delay(1000)
            if (!again) report.failure?.let { warn("the pass ended early: ${it.message}") }
        } while (again)
    }
}

private fun queue(outbox: Outbox, kind: Kind, input: File) {
    if (!input.exists()) throw IOException("$input: no such file")
    LineNumberReader(Files.newBufferedReader(input.toPath())).use { reader ->
        val lines = reader.lineSequence().map { it.removePrefix("\uFEFF") }.filter { it.isNotBlank() }.onEach {
            val shape = when {
                it.trimStart().startsWith("[") -> "this is a JSON array"
                it.trim() == "{" -> "this JSON object spans several lines"
                else -> return@onEach
            }
            throw IOException("$input:${reader.lineNumber}: $shape; put one JSON object on each line; nothing was queued")
        }
        try {
            outbox.addAll(kind, lines.asIterable())
        } catch (e: OutboxException) {
            val where = if (reader.lineNumber == 0) "" else "$input:${reader.lineNumber}: "
            throw IOException("$where${e.message}; nothing was queued", e)
        } catch (e: CharacterCodingException) {
            throw IOException("$input is not UTF-8 text, with one JSON object on each line; nothing was queued", e)
        }
    }
}

/** Shows control characters as marks, so that a row's text cannot steer the terminal. */
private fun warn(message: String) = System.err.println("send-kotlin: " + message.replace(Regex("[\\p{Cc}&&[^\n]]"), "\uFFFD"))

private fun fail(status: Int, message: String?): Nothing {
    warn(message.orEmpty())
    exitProcess(status)
}

private class Arguments(args: Array<String>) {
    private val flags = HashMap<String, String>()
    private val inputs = ArrayList<String>()

    init {
        val words = ArrayDeque(args.flatMap { if (it.startsWith("--")) it.split("=", limit = 2) else listOf(it) })
        while (words.isNotEmpty()) {
            when (val word = words.removeFirst()) {
                "--db", "--kind", "--retry-for" -> flags[word] = requireNotNull(words.removeFirstOrNull()) { "$word needs a value" }
                else -> inputs += word.also { require(!it.startsWith("-")) { "unknown flag $it" } }
            }
        }
        require(inputs.size <= 1) { "give at most one input" }
    }

    val db = File(requireNotNull(flags["--db"]) { "--db is needed" })
    val kind = Kind.of(flags["--kind"] ?: "event")
    val retryFor = Duration.parse(flags["--retry-for"] ?: "0s")
    val input = inputs.firstOrNull()?.let(::File)
    val token = System.getenv("COUNTERFOIL_TOKEN").orEmpty().trim()
    val url = System.getenv("COUNTERFOIL_URL").orEmpty().also { require(it.isNotBlank() || token == "") { "COUNTERFOIL_URL is not set" } }
}
