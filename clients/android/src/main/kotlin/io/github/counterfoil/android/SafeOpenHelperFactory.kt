package io.github.counterfoil.android

import android.util.Log
import androidx.sqlite.db.SupportSQLiteDatabase
import androidx.sqlite.db.SupportSQLiteOpenHelper
import androidx.sqlite.db.framework.FrameworkSQLiteOpenHelperFactory

internal const val LOG_TAG = "Counterfoil"

/**
 * Opens a database so that it is safe to keep unsent rows in. Pass it to `openHelperFactory` of Room's builder.
 *
 * A damaged file is kept, where Android would delete it. Every commit is synced to disk. A migration that would drop unsent rows fails.
 *
 * @param delegate is the factory that the app would otherwise use.
 */
public class SafeOpenHelperFactory
@JvmOverloads
constructor(
    private val delegate: SupportSQLiteOpenHelper.Factory = FrameworkSQLiteOpenHelperFactory(),
) : SupportSQLiteOpenHelper.Factory {
    override fun create(configuration: SupportSQLiteOpenHelper.Configuration): SupportSQLiteOpenHelper {
        val safe = SupportSQLiteOpenHelper.Configuration.builder(configuration.context)
            .name(configuration.name)
            .callback(SafeCallback(configuration.callback))
            .noBackupDirectory(configuration.useNoBackupDirectory)
            .allowDataLossOnRecovery(false)
        return SafeOpenHelper(delegate.create(safe.build()))
    }
}

/** Shows by its type that [SafeOpenHelperFactory] made it. */
internal class SafeOpenHelper(delegate: SupportSQLiteOpenHelper) : SupportSQLiteOpenHelper by delegate

private class SafeCallback(private val app: SupportSQLiteOpenHelper.Callback) : SupportSQLiteOpenHelper.Callback(app.version) {
    override fun onConfigure(db: SupportSQLiteDatabase) = app.onConfigure(db)

    override fun onCreate(db: SupportSQLiteDatabase) = app.onCreate(db)

    override fun onUpgrade(db: SupportSQLiteDatabase, oldVersion: Int, newVersion: Int) =
        keepingUnsentRows(db) { app.onUpgrade(db, oldVersion, newVersion) }

    override fun onDowngrade(db: SupportSQLiteDatabase, oldVersion: Int, newVersion: Int) =
        keepingUnsentRows(db) { app.onDowngrade(db, oldVersion, newVersion) }

    override fun onOpen(db: SupportSQLiteDatabase) {
        app.onOpen(db)
        db.execSQL("PRAGMA synchronous = FULL") // With Android's default, a power cut can undo the last commits.
    }

    /** The inherited method deletes the file. */
    override fun onCorruption(db: SupportSQLiteDatabase) {
        Log.e(LOG_TAG, "the database ${db.path} is damaged, and has been kept")
    }

    /** A migration runs in a transaction, which the exception rolls back. */
    private fun keepingUnsentRows(db: SupportSQLiteDatabase, migrate: () -> Unit) {
        val hadUnsentRows = db.hasOutbox() && db.hasRow("SELECT 1 FROM counterfoil_counts WHERE n > 0 AND state NOT IN ($SETTLED)")
        migrate()
        check(!hadUnsentRows || db.hasOutbox()) {
            "this migration would drop unsent rows. Pass dropAllTables = false to fallbackToDestructiveMigration, " +
                "and drop no table whose name starts with counterfoil_"
        }
    }
}

private const val SETTLED = "'sent', 'marked', 'discarded'"

private fun SupportSQLiteDatabase.hasOutbox(): Boolean =
    hasRow("SELECT 1 FROM sqlite_master WHERE name IN ('counterfoil_rows', 'counterfoil_counts') LIMIT 1 OFFSET 1")

private fun SupportSQLiteDatabase.hasRow(sql: String): Boolean = query(sql).use { it.moveToFirst() }
