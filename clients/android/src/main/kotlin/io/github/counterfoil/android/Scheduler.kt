package io.github.counterfoil.android

import android.content.Context
import android.net.ConnectivityManager
import android.net.Network
import android.util.Log
import androidx.work.Constraints
import androidx.work.ExistingWorkPolicy
import androidx.work.NetworkType
import androidx.work.OneTimeWorkRequest
import androidx.work.Operation
import androidx.work.WorkInfo
import androidx.work.WorkManager
import androidx.work.WorkQuery
import androidx.work.workDataOf
import io.github.counterfoil.outbox.Uploader
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.cancel
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withContext
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.TimeUnit

/** The wait after the outbox's database or WorkManager's has failed, as on a full disk. */
private const val RETRY_MILLIS = 60_000L

/** The longest wait between steps. It bounds the delay of a row whose process was killed between its commit and its request for a step. */
private const val IDLE_MILLIS = 3_600_000L

/**
 * Has WorkManager step one outbox's uploader, by three pieces of unique work.
 *
 * `now` follows a new row, and `timer` the wait that a step ends with. Neither needs a network, since from Android 8 on that would mean
 * one with the internet, and the service may be on the shop's own. `online` does: it ends an offline wait even if the process has died,
 * and Android lets a seldom used app reach the network only for such work.
 */
internal class Scheduler(private val context: Context, private val databaseName: String, private val uploader: Uploader) {
    private val scope = CoroutineScope(Dispatchers.IO)
    private val requests = Channel<Unit>(Channel.CONFLATED)

    /** Covers a step and the scheduling of the next, which cancels any timer that is running. */
    private val turn = Mutex()

    private val connectivity = context.getSystemService(ConnectivityManager::class.java)
    private var network: Network? = connectivity.activeNetwork

    private val networkCallback = object : ConnectivityManager.NetworkCallback() {
        override fun onAvailable(network: Network) = useNetwork(network)

        override fun onLost(network: Network) = loseNetwork(network)
    }

    fun start() {
        started.put(databaseName, this)?.release()
        if (network == null) uploader.setOnline(false)
        connectivity.registerDefaultNetworkCallback(networkCallback)
        scope.launch {
            while (true) {
                while (attempt("schedule an upload", ::enqueueNow) == null) delay(RETRY_MILLIS)
                requests.receive()
            }
        }
    }

    fun stop() {
        if (started.remove(databaseName, this)) release()
    }

    fun requestStep() {
        requests.trySend(Unit)
    }

    /** Makes a step, and schedules the next. Returns false if it could not be scheduled. */
    suspend fun step(hasInternet: Boolean): Boolean = turn.withLock {
        val active = connectivity.activeNetwork
        useNetwork(active)
        val wait = minOf(attempt("upload") { uploader.step().nextStepMillis } ?: RETRY_MILLIS, IDLE_MILLIS)
        // If WorkManager sees the internet and this app has no network, waiting for the internet again would be a loop.
        val waitsForInternet = active == null && !hasInternet
        withContext(Dispatchers.IO) {
            attempt("schedule the next upload") {
                val timer = enqueue("timer", ExistingWorkPolicy.REPLACE, wait)
                val online = enqueue("online", ExistingWorkPolicy.REPLACE, if (waitsForInternet) 0 else wait, needsInternet = true)
                listOf(timer, online).forEach { it.result.get() }
            } != null
        }
    }

    private fun release() {
        scope.cancel()
        connectivity.unregisterNetworkCallback(networkCallback)
    }

    /** A change of network ends the uploader's backoff, so it hears of nothing else. */
    @Synchronized
    private fun useNetwork(latest: Network?) {
        if (latest == network) return
        network = latest
        uploader.setOnline(latest != null)
    }

    @Synchronized
    private fun loseNetwork(lost: Network) {
        if (lost == network) useNetwork(null)
    }

    /** Sees that a step has yet to start. One that is running may already have looked for rows. */
    private fun enqueueNow() {
        val query = WorkQuery.Builder.fromUniqueWorkNames(listOf(workName("now"))).addStates(
            WorkInfo.State.entries.filterNot {
                it.isFinished
            },
        )
        val states = WorkManager.getInstance(context).getWorkInfos(query.build()).get().map { it.state }
        if (states.any { it != WorkInfo.State.RUNNING }) return
        enqueue("now", if (states.isEmpty()) ExistingWorkPolicy.KEEP else ExistingWorkPolicy.APPEND_OR_REPLACE, 0).result.get()
    }

    private fun enqueue(work: String, policy: ExistingWorkPolicy, delayMillis: Long, needsInternet: Boolean = false): Operation {
        val request = OneTimeWorkRequest.Builder(UploadWorker::class.java)
            .setInputData(workDataOf(UploadWorker.DATABASE to databaseName, UploadWorker.HAS_INTERNET to needsInternet))
            .setConstraints(Constraints.Builder().apply { if (needsInternet) setRequiredNetworkType(NetworkType.CONNECTED) }.build())
            .setInitialDelay(delayMillis, TimeUnit.MILLISECONDS)
        return WorkManager.getInstance(context).enqueueUniqueWork(workName(work), policy, request.build())
    }

    private fun workName(work: String): String = "counterfoil-$work-$databaseName"

    /** Logs a failure and returns null, since no code of the app's is there to catch it. */
    private inline fun <T> attempt(what: String, work: () -> T): T? = try {
        work()
    } catch (e: CancellationException) {
        throw e
    } catch (e: Exception) {
        Log.e(LOG_TAG, "could not $what for the outbox in $databaseName", e)
        null
    }

    companion object {
        private val started = ConcurrentHashMap<String, Scheduler>()

        /** Returns the scheduler of the outbox in a database, or null if this process has not opened it. */
        fun of(databaseName: String): Scheduler? = started[databaseName]
    }
}
