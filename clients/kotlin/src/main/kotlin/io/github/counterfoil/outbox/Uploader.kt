package io.github.counterfoil.outbox

import io.github.counterfoil.outbox.machine.RANDOM_RANGE
import io.github.counterfoil.outbox.machine.Rules
import io.github.counterfoil.outbox.machine.judgeFailure
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeoutOrNull
import okhttp3.OkHttpClient
import java.io.IOException
import java.util.TimeZone
import kotlin.random.Random

/** Supplies the bearer token. It is called on a background thread and may block, but is interrupted after the request timeout. */
public fun interface TokenSource {
    /**
     * Returns the token to send. An exception counts as one failed attempt, and loses nothing.
     *
     * @param refused is null, or a token that the service has answered with 401. Return a fresh one if you can, and the same one if you
     * cannot. You are then asked again at each probe.
     */
    @Throws(Exception::class)
    public fun token(refused: String?): String
}

/** Adjusts an [Uploader], which reads it once, when it is made. */
public class UploaderOptions {
    /** What people call the device in its reports, such as `till-2`. */
    public var deviceName: String? = null

    /** The app's name and version in its reports, such as `pos/3.1.0`. */
    public var app: String? = null

    /** Whether to tell the service how many rows are pending or stuck. A report never holds a row's content. */
    public var reports: Boolean = true

    /** Permits plain HTTP to a host other than this device. */
    public var allowHttp: Boolean = false

    /** The app's own client, for its proxy, certificates and interceptors. Its redirects, authenticator and timeouts are not used. */
    public var httpClient: OkHttpClient? = null

    /** How long a run's events wait for others to share their request. Zero sends each at once, which costs far more on AWS. */
    public var lingerMillis: Long = Rules().linger

    /** How long a confirmed row is kept, in case the service is restored from a backup. */
    public var keepSentMillis: Long = Rules().keepSent

    /** The deadline for one request, its reply included. */
    public var requestTimeoutMillis: Long = Rules().requestTimeout

    internal fun toRules(): Rules {
        require(lingerMillis in 0..DAY) { "lingerMillis must be from 0 to a day" }
        require(keepSentMillis >= MINUTE) { "keepSentMillis must be at least a minute" }
        require(requestTimeoutMillis in 1..HOUR) { "requestTimeoutMillis must be from 1 to an hour" }
        val reportEvery = if (reports) Rules().reportEvery else 0
        return Rules(linger = lingerMillis, keepSent = keepSentMillis, requestTimeout = requestTimeoutMillis, reportEvery = reportEvery)
    }
}

/** What one pass of an [Uploader] did. */
@ConsistentCopyVisibility
public data class Report internal constructor(
    /** Counts the rows that the service confirmed. */
    val sent: Int,
    /** Counts the rows that were queued again because the service lacked them. */
    val repaired: Int,
    /** Why the pass ended with the queue held back, or null. */
    val failure: Failure?,
    /** How long until [Uploader.step] has more to do, unless a row is added first. It is at most a day. */
    val nextStepMillis: Long,
)

/**
 * Sends an outbox's rows to the service. It starts nothing by itself: call [step] from the system's scheduler, or launch [run]. One is
 * enough for each outbox, and its passes take turns.
 *
 * The suspending functions are safe to call on the main thread, and never call them within a database transaction. Cancelling one, or
 * killing the process, loses nothing. They throw only if the database fails: trouble with the network is in the [Report].
 */
public class Uploader internal constructor(private val link: Link) {
    /**
     * @param url is the service's address, without `/v1`.
     * @throws IllegalArgumentException if the address or an option cannot be used.
     */
    @JvmOverloads
    public constructor(outbox: Outbox, url: String, options: UploaderOptions = UploaderOptions(), tokens: TokenSource) :
        this(Link(outbox.store, options.toRules(), url, options, tokens, { Random.nextLong(RANDOM_RANGE) }, TimeZone::getDefault))

    private val turn = Mutex()

    /** Does what is due: it uploads, looks for a restore, reports and prunes. Call it again after [Report.nextStepMillis]. */
    public suspend fun step(): Report = inTurn { pass ->
        if (link.woken.getAndSet(false)) pass.wake()
        pass.run()
    }

    /** Makes one pass now, whatever the timers say, as for a "Sync now" button. It ends at the first failure that holds the queue. */
    public suspend fun sync(): Report = try {
        inTurn { pass ->
            link.woken.set(false)
            pass.force()
            pass.leave()
            pass.run()
        }
    } finally {
        link.store.requestStep() // The timers that the loop sleeps on may have changed.
    }

    /** Uploads until it is cancelled, or until the database fails. It wakes on a new row, on [wake] and on its timer. */
    public suspend fun run(): Nothing {
        while (true) {
            // The cap makes it notice a clock that has jumped, and rows that another process has added.
            val wait = minOf(step().nextStepMillis, link.rules.backoff.max())
            withTimeoutOrNull(wait) { link.store.offers.receive() }
        }
    }

    /** Is [step] for Java. */
    @Throws(InterruptedException::class)
    public fun stepBlocking(): Report = runBlocking { step() }

    /** Is [sync] for Java. */
    @Throws(InterruptedException::class)
    public fun syncBlocking(): Report = runBlocking { sync() }

    /** Makes the next step send what waits, whatever the backoff says. Only a `Retry-After` still counts. Call it after a sign-in. */
    public fun wake() {
        link.woken.set(true)
        link.store.requestStep()
    }

    /** Passes on what the system knows of connectivity. While it is false nothing is attempted or counted, and true also does a [wake]. */
    public fun setOnline(online: Boolean) {
        link.online = online
        if (online) wake()
    }

    private suspend fun inTurn(work: suspend (Pass) -> Report): Report = turn.withLock { withContext(Dispatchers.IO) { work(Pass(link)) } }

    public companion object {
        /**
         * Asks the service whose a token is, and returns the owner to open an [Outbox] with. Ask at sign-in and keep the answer, so that
         * the app can start offline.
         *
         * @throws IOException if the service cannot be reached, or refuses the token.
         */
        public suspend fun askOwner(url: String, options: UploaderOptions = UploaderOptions(), tokens: TokenSource): String {
            val reply = withContext(Dispatchers.IO) { Connection(url, options, tokens, System::currentTimeMillis).get(WHOAMI_PATH) }
            return ownerIn(reply) ?: throw IOException("ask the service whose the token is: ${judgeFailure(reply, rows = 1).message}")
        }

        /** Is [askOwner] for Java. */
        @JvmStatic
        @JvmOverloads
        @Throws(IOException::class, InterruptedException::class)
        public fun askOwnerBlocking(url: String, options: UploaderOptions = UploaderOptions(), tokens: TokenSource): String =
            runBlocking { askOwner(url, options, tokens) }
    }
}
