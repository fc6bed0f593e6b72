package io.github.counterfoil.android

import android.content.Context
import androidx.room.RoomDatabase
import androidx.sqlite.db.SupportSQLiteDatabase
import androidx.sqlite.db.SupportSQLiteOpenHelper
import io.github.counterfoil.outbox.Outbox
import io.github.counterfoil.outbox.Platform
import io.github.counterfoil.outbox.TokenSource
import io.github.counterfoil.outbox.Uploader
import io.github.counterfoil.outbox.UploaderOptions
import java.io.Closeable

/**
 * An outbox that WorkManager uploads. A row that is committed goes with no further call.
 *
 * Open it in `Application.onCreate`, since the system may start the app only to upload. Opening reads no file, so it suits the main thread.
 */
public class Counterfoil private constructor(
    context: Context,
    private val driver: AndroidDriver,
    owner: String,
    makeUploader: (Outbox) -> Uploader,
) : Closeable {
    /** Queues rows, and tells how they stand. */
    public val outbox: Outbox = Outbox(
        driver,
        owner,
        object : Platform {
            override fun installation(): String = installationId(context)

            override fun scheduleUpload(): Unit = scheduler.requestStep()
        },
    )

    /** Is needed only for [Uploader.sync], as for a "Sync now" button, and for [Uploader.wake] after a sign-in. */
    public val uploader: Uploader = makeUploader(outbox)

    private val scheduler: Scheduler = Scheduler(context, driver.databaseName, uploader)

    init {
        scheduler.start()
    }

    /** Stops uploading, as when its owner signs out. Unsent rows wait until it is opened again. Room's database stays open. */
    override fun close() {
        scheduler.stop()
        driver.close()
    }

    public companion object {
        /**
         * Keeps the outbox in Room's database, so that a row is queued in the transaction that saves the app's own.
         *
         * @param database must have been built with [SafeOpenHelperFactory].
         * @param owner is as for [Outbox], and the rest are as for [Uploader].
         * @throws IllegalArgumentException if the way that the database was built would let Android delete it.
         */
        @JvmStatic
        @JvmOverloads
        public fun besideRoom(
            context: Context,
            database: RoomDatabase,
            owner: String,
            url: String,
            options: UploaderOptions = UploaderOptions(),
            tokens: TokenSource,
        ): Counterfoil {
            val driver = AndroidDriver(safeHelperOf(database), ownsHelper = false)
            return Counterfoil(context.applicationContext, driver, owner) { Uploader(it, url, options, tokens) }
        }

        /**
         * Keeps the outbox in a database of its own, for an app without Room, or whose Room is built with `setDriver`.
         *
         * @param name is the database's file name. Give each owner their own.
         * @param owner is as for [Outbox], and the rest are as for [Uploader].
         */
        @JvmStatic
        @JvmOverloads
        public fun inOwnDatabase(
            context: Context,
            name: String,
            owner: String,
            url: String,
            options: UploaderOptions = UploaderOptions(),
            tokens: TokenSource,
        ): Counterfoil {
            val app = context.applicationContext
            val helper = SafeOpenHelperFactory().create(SupportSQLiteOpenHelper.Configuration(app, name, NoSchema))
            helper.setWriteAheadLoggingEnabled(true)
            return Counterfoil(app, AndroidDriver(helper, ownsHelper = true), owner) { Uploader(it, url, options, tokens) }
        }
    }
}

/** The outbox makes and upgrades its own tables. */
private object NoSchema : SupportSQLiteOpenHelper.Callback(version = 1) {
    override fun onCreate(db: SupportSQLiteDatabase) = Unit

    override fun onUpgrade(db: SupportSQLiteDatabase, oldVersion: Int, newVersion: Int) = Unit
}

private fun safeHelperOf(database: RoomDatabase): SupportSQLiteOpenHelper {
    val helper = try {
        database.openHelper
    } catch (e: IllegalStateException) {
        throw IllegalArgumentException("a Room database that is built with setDriver cannot be shared; call Counterfoil.inOwnDatabase", e)
    }
    require(helper is SafeOpenHelper) {
        "Android would delete this database, with its unsent rows, if one page of it were damaged. Add the line " +
            ".openHelperFactory(SafeOpenHelperFactory()) to Room.databaseBuilder. If it is there, remove createFromAsset, " +
            "createFromFile, createFromInputStream, setAutoCloseTimeout and setQueryCallback, which hide it, " +
            "or call Counterfoil.inOwnDatabase"
    }
    return helper
}
