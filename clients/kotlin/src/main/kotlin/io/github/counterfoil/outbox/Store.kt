package io.github.counterfoil.outbox

import app.cash.sqldelight.db.SqlDriver
import io.github.counterfoil.outbox.OutboxException.Reason
import io.github.counterfoil.outbox.machine.Rules
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.update

/**
 * The outbox's tables in one database. All access is by a transaction, reads too, so that a read waits for a transaction of the app's that
 * has just added a row.
 *
 * @param owner is null for the first to sign in.
 */
internal class Store(private val driver: SqlDriver, private val owner: String?, private val platform: Platform?, val now: () -> Long) {
    private val installation: String? by lazy { platform?.installation() }

    /** Grows after each write of this process. */
    val changes = MutableStateFlow(0L)

    /** Holds a signal when the uploader's loop has something new to look at. */
    val offers = Channel<Unit>(Channel.CONFLATED)

    /** True from when a call meets damage until the rescue has ended. */
    @Volatile
    var needsRescue: Boolean = false
        private set

    @Volatile
    private var rescuesDone = 0

    fun <T> read(work: Database.() -> T): T = transact({}, work)

    /** Returns after a durable commit, unless it has joined a transaction of the app's. */
    fun <T> write(work: Database.() -> T): T = transact(::announceChange, work)

    /** A write that gives the uploader something new to send. */
    fun <T> offer(work: Database.() -> T): T = transact(::announceOffer, work)

    /** An offer whose work can run only once, and may be refused after it has changed something, and must then be rolled back. */
    fun <T> offerAllOrNothing(work: Database.() -> T): T = rescuing(repeatable = false) {
        Database(driver).transaction(::announceOffer) {
            prepare()
            work()
        }
    }

    /** Tells the uploader's loop and the system's scheduler that a step has something to do. */
    fun requestStep() {
        offers.trySend(Unit)
        platform?.scheduleUpload()
    }

    private fun announceChange() = changes.update { it + 1 }

    private fun announceOffer() {
        announceChange()
        requestStep()
    }

    /**
     * Runs work that throws [OutboxException] only before its first change. Such a refusal is thrown after the transaction has ended well,
     * because a nested transaction that fails makes Android roll back the app's in silence, even if the app catches the exception.
     */
    private fun <T> transact(afterCommit: () -> Unit, work: Database.() -> T): T = rescuing(repeatable = true) {
        Database(driver).transaction(afterCommit) {
            try {
                prepare()
                Result.success(work())
            } catch (refusal: OutboxException) {
                Result.failure(refusal)
            }
        }.getOrThrow()
    }

    /** Runs a transaction. If it meets damage, the rows are rescued, and a repeatable one is run again. */
    private fun <T> rescuing(repeatable: Boolean, transaction: () -> T): T {
        if (needsRescue) tryRescue()
        val rescuesBefore = rescuesDone
        try {
            return transaction()
        } catch (e: Exception) {
            if (!e.showsDamage) throw e
            // Another thread may have rescued the rows since this transaction began.
            if (!needsRescue && rescuesDone == rescuesBefore) {
                needsRescue = true
                announceOffer()
            }
            if (!tryRescue() || !repeatable) throw e
        }
        return transaction()
    }

    /** Returns false if the rescue failed, or must be left to the uploader: it cannot be part of a transaction of the app's. */
    private fun tryRescue(): Boolean = runCatching {
        if (driver.currentTransaction() != null) return false
        synchronized(this) {
            if (needsRescue && Rescue(driver, now()).run()) {
                rescuesDone++
                needsRescue = false
                announceChange()
            }
            !needsRescue
        }
    }.getOrDefault(false)

    /** Makes or upgrades the tables, and checks them. This is done each time, as the app may have rolled that back. */
    private fun Database.prepare() {
        // This changes nothing, but takes the write lock at once. SQLite does not wait for it in a transaction that has already read.
        val failure = runCatching { execute("UPDATE counterfoil_outbox SET version = version WHERE 0") }.exceptionOrNull()
        if (failure != null) {
            if (queryLong("SELECT 1 FROM sqlite_master WHERE name = 'counterfoil_outbox'") != null) throw failure
            createTables()
        }
        val (version, storedOwner) = query("SELECT version, owner FROM counterfoil_outbox") { long() to text() }.firstOrNull()
            ?: error("the table counterfoil_outbox has been emptied")
        if (version > SCHEMA_VERSION) {
            val message = "the outbox's tables are at version $version, and this library knows only $SCHEMA_VERSION; update the app"
            throw OutboxException(Reason.NEWER_VERSION, message)
        }
        if (owner != null && storedOwner != "" && storedOwner != owner) {
            throw OutboxException(Reason.WRONG_OWNER, "the outbox belongs to another account or branch")
        }
        if (version < SCHEMA_VERSION) upgradeToVersion2()
        val (rescues, damage, openedBy) =
            query("SELECT rescues, damage, installation FROM counterfoil_outbox") { Triple(int(), text(), text()) }.first()
        if (damage == RESCUING) throw OutboxException(Reason.DAMAGED, "the outbox's file is damaged, and its rows are being rescued")
        this.rescues = rescues
        if (owner != null && storedOwner == "") claim(owner)
        installation?.takeIf { it != openedBy }?.let { moveTo(it, isCopy = openedBy != "") }
    }

    private fun Database.moveTo(installation: String, isCopy: Boolean) {
        execute("UPDATE counterfoil_outbox SET installation = ?", installation)
        if (!isCopy) return
        execute("DELETE FROM counterfoil_open_runs")
        execute("DELETE FROM counterfoil_open_steps")
        remember(Rules()) { becomeNewDevice(machine, now()) }
    }
}
