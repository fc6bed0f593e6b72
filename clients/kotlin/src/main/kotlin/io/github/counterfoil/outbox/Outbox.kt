package io.github.counterfoil.outbox

import app.cash.sqldelight.db.SqlDriver
import io.github.counterfoil.outbox.machine.Rules
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.distinctUntilChanged
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.withTimeoutOrNull
import java.security.SecureRandom
import java.util.UUID

private const val PAGE_ROWS = 100
private const val BASE_32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"

/** How often a flow looks for the writes of other processes. */
private const val POLL_MILLIS = 5 * SECOND

/**
 * A device's durable queue of run events and records. A row leaves it in two ways only: the service names it in an acknowledgment, or
 * a person decides. An [Uploader] drains it.
 *
 * The outbox keeps its tables in the driver's database, which may be the app's own. The constructor does no I/O, and the flows are safe to
 * collect on the main thread. Every other method blocks, as a Room DAO's does. If the calling thread is in a transaction on that database,
 * the method joins it, and its changes commit or roll back with the app's. Any number of threads and processes may use one database.
 *
 * A refusal is an [OutboxException]. A failure of the database, such as a full disk, is the driver's own exception.
 */
public class Outbox internal constructor(internal val store: Store) {
    /**
     * @param driver is a [SqliteFileDriver], which the app closes. On Android, get the outbox from the Android library instead.
     * @param owner is whose rows these are, from [ownerOf], [ownerOfToken] or [Uploader.askOwner], or else [FIRST_TO_SIGN_IN]. If the
     * database has another owner, every call is refused.
     */
    @JvmOverloads
    public constructor(driver: SqlDriver, owner: String, platform: Platform? = null) :
        this(Store(checkDriver(driver), checkOwner(owner), platform, System::currentTimeMillis))

    /**
     * Queues one JSON object, which is uploaded as written, whitespace aside. It needs only its id: `id` for an event, and `local_id`
     * otherwise. Judging the rest is the service's job.
     *
     * @return false if the same row is queued already, or a person has corrected it, and nothing has changed.
     * @throws OutboxException if the text is unreadable, or its id is queued with other content.
     */
    public fun add(kind: Kind, json: String): Boolean {
        val entry = Entry.parse(kind, json)
        return store.offer { insert(entry, store.now()) }
    }

    /**
     * Queues all the rows in one transaction, or none. They are read one at a time, so there may be more than fit in memory.
     *
     * Other writers wait while this runs. If it throws within a transaction of the app's, that whole transaction is rolled back.
     *
     * @return how many rows were new.
     */
    public fun addAll(kind: Kind, rows: Iterable<String>): Int =
        store.offerAllOrNothing { rows.count { insert(Entry.parse(kind, it), store.now()) } }

    /**
     * Records the start of a run, and returns the recorder for its other events.
     *
     * @param runId is made of `A-Z a-z 0-9 . _ : -`, and has not been used before.
     */
    @JvmOverloads
    public fun startRun(workflowId: String?, runId: String = UUID.randomUUID().toString()): Recorder =
        Recorder(store, runId).apply { start(workflowId) }

    /**
     * Carries on with a run after a restart.
     *
     * @throws OutboxException unless the run is one of [openRuns].
     */
    public fun resumeRun(runId: String): Recorder = Recorder(store, runId).apply { checkOpen() }

    /** Lists the ids of the runs that were started and not finished. */
    public fun openRuns(): List<String> = store.read { query("SELECT run_id FROM counterfoil_open_runs ORDER BY run_id") { text() } }

    /** Returns the numbers for a badge. It costs the same however many rows there are. */
    public fun counts(): Counts = try {
        store.read { countsOf(countByState()).copy(damaged = store.needsRescue || wasDamaged()) }
    } catch (e: Exception) {
        if (e.showsDamage) Counts(0, 0, 0, damaged = true) else throw e
    }

    /**
     * Records that a person has seen the damage that [Counts.damaged] shows, and ends its reporting to the office. It has no effect until
     * the rows have been rescued.
     */
    public fun dismissDamage(): Unit = store.offer { execute("UPDATE counterfoil_outbox SET damage = ''") }

    /** Emits [counts] at once, and whenever they change. */
    public fun observeCounts(): Flow<Counts> = observe(::counts)

    /** Lists a page of the stuck rows, oldest first. For the next page, pass the last row's key as [after]. */
    @JvmOverloads
    public fun stuckRows(after: Long = 0, limit: Int = PAGE_ROWS): List<Row> =
        store.read { page("${using("stuck")} WHERE $IS_STUCK", after, limit) }

    /** Emits the first page of [stuckRows] at once, and whenever it changes. */
    @JvmOverloads
    public fun observeStuckRows(limit: Int = PAGE_ROWS): Flow<List<Row>> = observe { stuckRows(0, limit) }

    /** Lists a page of the rows in one state, oldest first. For the next page, pass the last row's key as [after]. */
    @JvmOverloads
    public fun rows(state: RowState, after: Long = 0, limit: Int = PAGE_ROWS): List<Row> = store.read {
        val among = if (state == RowState.SENT) "NOT INDEXED WHERE" else "${using("not_sent")} WHERE state <> 'sent' AND"
        page("$among state = '${state.stored}'", after, limit)
    }

    /** Returns the rows of a kind that have an id. A record's id has at most one, and an event's one in each run. */
    public fun find(kind: Kind, id: String): List<Row> =
        store.read { rows("WHERE folded_id = ? AND kind = ? ORDER BY key", kind.fold(id), kind.wireName) }

    /** Returns a row's latest attempts and all decisions about it, oldest first. */
    public fun history(key: Long): List<Note> = store.read { history(key) }

    /** Returns why the whole queue is being kept back. It is null if the last upload worked, or if no row is waiting. */
    public fun hold(): Hold? = store.read { describeHold(recall(Rules()), store.now()) }

    /** Lists a page of the runs that have rows here, the last to start first. For the next page, pass the last run's key as [before]. */
    @JvmOverloads
    public fun runs(before: Long = Long.MAX_VALUE, limit: Int = PAGE_ROWS): List<Run> = store.read { runs(before, limit) }

    /** Lists a page of a run's events in `seq` order, leaving out the first [offset] of them. */
    @JvmOverloads
    public fun trace(runId: String, offset: Int = 0, limit: Int = PAGE_ROWS): List<Row> =
        store.read { rows("$OF_RUN ORDER BY seq, key LIMIT ? OFFSET ?", runId, limit, offset) }

    /** Returns a stuck row to pending, with its attempts at zero. */
    public fun retry(key: Long): Unit = requeueing { retry(store.now(), key) }

    /** Returns every stuck row to pending, and says how many there were. */
    public fun retryAll(): Int = requeueing { requeue(Note(store.now(), Note.Type.RETRIED), "WHERE $IS_STUCK") }

    /**
     * Replaces a rejected row with a corrected one, and queues it. The history keeps the old text and the reason.
     *
     * The row may get a new id only if [Row.isCorrectable]. Otherwise the service may hold it already, and would count both.
     */
    public fun correct(key: Long, json: String, why: String): Unit = requeueing { correct(store.now(), key, json, why) }

    /** Records a person's decision that the service has an unsent row. The row then counts as sent. */
    public fun markSent(key: Long, why: String): Unit =
        store.offer { conclude(key, RowState.MARKED, Note(store.now(), Note.Type.MARKED_SENT, detail = why)) }

    /** Records a person's decision to give up an unsent row. The service may hold it all the same: see [Row.mayBeHeld]. */
    public fun discard(key: Long, why: String): Unit =
        store.offer { conclude(key, RowState.DISCARDED, Note(store.now(), Note.Type.DISCARDED, detail = why)) }

    /** Queues again every row of a run that counts as sent, and says what the outbox cannot send. */
    public fun resendRun(runId: String): Resent = requeueing { resendRun(store.now(), runId) }

    /** Queues again every confirmed row that is still kept, of every kind, and says how many there were. */
    public fun resendAll(): Int = requeueing { requeue(Note(store.now(), Note.Type.RESENT), "WHERE state = 'sent'") }

    /** A write by which a person queues rows again. They go without waiting for the queue's hold. */
    private fun <T> requeueing(work: Database.() -> T): T = store.offer {
        work().also { wake(Rules(), store.now()) }
    }

    private fun Database.page(selection: String, after: Long, limit: Int): List<Row> =
        rows("$selection AND key > ? ORDER BY key LIMIT ?", after, limit)

    private fun <T> observe(read: () -> T): Flow<T> = flow {
        while (true) {
            val seen = store.changes.value
            emit(read())
            withTimeoutOrNull(POLL_MILLIS) { store.changes.first { it != seen } }
        }
    }.distinctUntilChanged().flowOn(Dispatchers.IO)

    public companion object {
        /**
         * Stands for the owner when rows must be queued before anyone has signed in. The outbox then belongs for good to whoever's token
         * its uploader first has. It opens an outbox of any owner, so never use it where people take turns.
         */
        public const val FIRST_TO_SIGN_IN: String = "first-to-sign-in"

        /** Returns the value by which the service knows an account and branch. The branch is "" if the user's tokens have none. */
        @JvmStatic
        public fun ownerOf(account: String, branch: String): String = hashOwner(account, branch)

        /**
         * Reads the owner from a token that is signed with the service's secret. It needs no network, and checks neither the signature
         * nor the expiry.
         *
         * @return null for an issuer's token, whose claims only the service can read: call [Uploader.askOwner].
         * @throws IllegalArgumentException if the text is not a JWT, or names no account.
         */
        @JvmStatic
        public fun ownerOfToken(token: String): String? = readOwner(token)

        /**
         * Makes a `local_id` that no other till or reinstall will repeat: the label, a hyphen and 16 random letters and digits.
         *
         * Call it once for each record, and store the id with the record. The same sale under a second id counts twice.
         *
         * @param label is for people to search by, such as the number on the receipt. It has at most 111 characters, and may be empty.
         */
        @JvmStatic
        public fun newLocalId(label: String): String {
            val random = SecureRandom()
            val suffix = String(CharArray(16) { BASE_32[random.nextInt(BASE_32.length)] })
            return if (label == "") suffix else "$label-$suffix"
        }
    }
}

private fun checkDriver(driver: SqlDriver): SqlDriver = driver.also {
    require(!it.javaClass.name.startsWith("app.cash.sqldelight.driver.android.")) {
        "with AndroidSqliteDriver, Android deletes a damaged database, and a failed commit leaves later calls with no transaction; " +
            "replace this line with Counterfoil.besideRoom or Counterfoil.inOwnDatabase, from the library counterfoil-android"
    }
}

/** Returns null for the first to sign in. */
private fun checkOwner(owner: String): String? {
    if (owner == Outbox.FIRST_TO_SIGN_IN) return null
    require(OWNER.matches(owner)) { "an owner comes from Outbox.ownerOf, Outbox.ownerOfToken or Uploader.askOwner, and is 32 hex digits" }
    return owner
}
