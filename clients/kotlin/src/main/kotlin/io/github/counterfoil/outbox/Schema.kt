package io.github.counterfoil.outbox

import java.util.UUID

// The tables may live in the app's database. So their names have a prefix, and their version is in a table, since Room owns user_version.
// All SQL must run on the SQLite 3.9 of Android 7: no upsert, RETURNING, iif, window function or generated column. The condition
// of a partial index is a single term, and a query repeats it word for word, since an old SQLite uses the index only then.

internal const val SCHEMA_VERSION = 2L

/** Selects the rows that the uploader still tries. Stalled and locked rows differ from pending ones only in how they show. */
internal const val IS_WAITING = "state IN ('pending', 'stalled', 'locked')"
internal const val IS_STUCK = "state IN ('stalled', 'locked', 'rejected')"
internal const val IS_UNSENT = "state IN ('pending', 'stalled', 'locked', 'rejected')"

/** The tables, by their names after the prefix. Times are milliseconds since 1970, by the device's clock unless noted. */
internal val TABLES: Map<String, String> = mapOf(
    "outbox" to """(
        version       INTEGER NOT NULL,
        owner         TEXT NOT NULL,              -- '' until the first sign-in
        device_id     TEXT NOT NULL,
        memory        TEXT NOT NULL,              -- the uploader's state, as JSON
        report_number INTEGER NOT NULL DEFAULT 0, -- of the latest device report
        installation  TEXT NOT NULL DEFAULT '',   -- of the app that last opened it, if its platform has one
        damage        TEXT NOT NULL DEFAULT '',   -- see Rescue.kt
        rescues       INTEGER NOT NULL DEFAULT 0,
        rescued_at    INTEGER NOT NULL DEFAULT 0
    )""",
    "rows" to """(
        key          INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so that a late reply cannot settle a newer row
        kind         TEXT NOT NULL,
        id           TEXT NOT NULL,              -- as the body spells it
        folded_id    TEXT NOT NULL,              -- in lower case, for an event
        run_id       TEXT NOT NULL,              -- '' for a record
        seq          INTEGER NOT NULL,           -- -1 if there is none
        finishes     INTEGER NOT NULL,           -- 1 for a RunFinished
        occurred_at  INTEGER,                    -- a record's, or NULL if it cannot be read
        age_at       INTEGER,                    -- the earlier of that and queued_at; an event's queued_at
        queued_at    INTEGER NOT NULL,
        state        TEXT NOT NULL DEFAULT 'pending',
        revision     INTEGER NOT NULL DEFAULT 0, -- counts corrections
        attempts     INTEGER NOT NULL DEFAULT 0,
        halvings     INTEGER NOT NULL DEFAULT 0, -- of the batch that it may travel in
        repairs      INTEGER NOT NULL DEFAULT 0,
        requests     INTEGER NOT NULL DEFAULT 0, -- counts the requests that have left with it
        may_be_held  INTEGER NOT NULL DEFAULT 0,
        tried_at     INTEGER NOT NULL DEFAULT 0,
        due_at       INTEGER,                    -- NULL unless it has been set aside
        sent_at      INTEGER,
        confirmed_at INTEGER,                    -- by the service's clock
        code         TEXT NOT NULL DEFAULT '',
        error        TEXT NOT NULL DEFAULT '',
        checksum     INTEGER NOT NULL,           -- CRC-32 of body
        body         BLOB NOT NULL
    )""",
    "history" to """(
        key      INTEGER NOT NULL,
        n        INTEGER NOT NULL,
        at       INTEGER NOT NULL,
        type     TEXT NOT NULL,
        code     TEXT,
        detail   TEXT,
        old_body TEXT,
        PRIMARY KEY (key, n)
    ) WITHOUT ROWID""",
    // What rows were before a person corrected them. It outlasts the rows, so that an original is never queued anew.
    "corrected" to """(
        folded_id TEXT NOT NULL,
        kind      TEXT NOT NULL,
        run_id    TEXT NOT NULL,
        checksum  INTEGER NOT NULL, -- the text's checksum, or the content's fingerprint
        PRIMARY KEY (folded_id, kind, run_id, checksum)
    ) WITHOUT ROWID""",
    // A run can outlast its sent rows, so its place is kept apart from them.
    "open_runs" to "(run_id TEXT PRIMARY KEY, last_seq INTEGER NOT NULL) WITHOUT ROWID",
    "open_steps" to """(
        run_id     TEXT NOT NULL,
        node_id    TEXT NOT NULL,
        started_at INTEGER NOT NULL,
        PRIMARY KEY (run_id, node_id)
    ) WITHOUT ROWID""",
    // Triggers keep these two, so that the badge and a report cost the same however many rows there are.
    "counts" to "(state TEXT PRIMARY KEY, n INTEGER NOT NULL) WITHOUT ROWID",
    "kinds" to "(kind TEXT PRIMARY KEY) WITHOUT ROWID",
)

/** The indexes of the rows, besides the unique `by_id`. */
private val INDEXES = mapOf(
    "by_run" to "(run_id, seq) WHERE run_id <> ''",
    "sent_by_run" to "(run_id, seq) WHERE state = 'sent'",
    "by_sent_at" to "(sent_at) WHERE state = 'sent'",
    "not_sent" to "(key, state) WHERE state <> 'sent'",
    "stuck" to "(key) WHERE $IS_STUCK",
    "waiting" to "(kind, halvings) WHERE $IS_WAITING",
    "set_aside" to "(due_at) WHERE due_at IS NOT NULL",
    "by_age" to "(kind, age_at) WHERE $IS_UNSENT",
)

internal val TRIGGERS: Map<String, String> = mapOf(
    "row_added" to """AFTER INSERT ON counterfoil_rows BEGIN
        UPDATE counterfoil_counts SET n = n + 1 WHERE state = new.state;
        INSERT OR IGNORE INTO counterfoil_kinds VALUES (new.kind);
    END""",
    "row_moved" to """AFTER UPDATE OF state ON counterfoil_rows WHEN new.state <> old.state BEGIN
        UPDATE counterfoil_counts SET n = n - 1 WHERE state = old.state;
        UPDATE counterfoil_counts SET n = n + 1 WHERE state = new.state;
    END""",
    "row_removed" to """AFTER DELETE ON counterfoil_rows BEGIN
        UPDATE counterfoil_counts SET n = n - 1 WHERE state = old.state;
        DELETE FROM counterfoil_history WHERE key = old.key;
    END""",
)

/** The tables that a rescue has set aside keep their indexes, so the new ones need other names. */
internal fun indexName(index: String, rescues: Int): String = if (rescues == 0) "counterfoil_$index" else "counterfoil_${index}_$rescues"

/** Returns the clause that makes a query of the rows use an index. */
internal fun Database.using(index: String): String = "INDEXED BY ${indexName(index, rescues)}"

internal fun Database.createTable(table: String) = execute("CREATE TABLE counterfoil_$table ${TABLES.getValue(table)}")

internal fun Database.createIndex(index: String) =
    execute("CREATE INDEX ${indexName(index, rescues)} ON counterfoil_rows ${INDEXES.getValue(index)}")

internal fun Database.createTables() {
    TABLES.keys.forEach(::createTable)
    execute("CREATE UNIQUE INDEX ${indexName("by_id", rescues)} ON counterfoil_rows (folded_id, kind, run_id)")
    INDEXES.keys.forEach(::createIndex)
    for ((name, definition) in TRIGGERS) execute("CREATE TRIGGER counterfoil_$name $definition")
    RowState.entries.forEach { execute("INSERT INTO counterfoil_counts VALUES (?, 0)", it.stored) }
    execute("INSERT INTO counterfoil_outbox (version, owner, device_id, memory) VALUES ($SCHEMA_VERSION, '', ?, '{}')", randomId())
}

internal fun randomId(): String = UUID.randomUUID().toString()
