package compare

import io.github.counterfoil.outbox.Outbox
import io.github.counterfoil.outbox.SqliteFileDriver
import io.github.counterfoil.outbox.Uploader
import kotlinx.coroutines.runBlocking
import java.io.File
import java.util.UUID
import kotlin.concurrent.thread

private const val RUN_ID = "run-1"

/** Counterfoil's Kotlin outbox, with a token source that has a fresh token whenever one is refused. */
class CounterfoilClient(url: String, folder: File, uploads: Boolean) : Client {
    private val outbox = Outbox(SqliteFileDriver(File(folder, "outbox.db")), Outbox.ownerOf("acme", ""))
    private var token = "first"

    init {
        val uploader =
            Uploader(outbox, url) { refused ->
                if (refused != null) token = UUID.randomUUID().toString()
                token
            }
        if (uploads) thread(isDaemon = true) { runBlocking { uploader.run() } }
    }

    override fun write(n: Int) {
        if (n == 1) outbox.startRun("compare", RUN_ID) else outbox.resumeRun(RUN_ID).record("event-$n")
    }

    override fun hasStored(n: Int): Boolean = outbox.counts().pending >= n

    override fun isEmpty(): Boolean = outbox.counts().run { pending + stuck == 0 }
}
