-- Version 1 of an outbox file, which 2.sql builds on. Times are milliseconds since 1970 by the
-- device's clock, and states are those of the policy package.

CREATE TABLE queued_events (
    -- Never reused, so that a late reply cannot settle a newer row.
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    kind       TEXT NOT NULL,
    id         TEXT NOT NULL,              -- as the body spells it
    folded_id  TEXT NOT NULL,              -- in lower case, for an event
    run_id     TEXT NOT NULL,              -- '' for a till record
    seq        INTEGER NOT NULL,           -- -1 if there is none
    state      TEXT NOT NULL DEFAULT 'pending',
    revision   INTEGER NOT NULL DEFAULT 0, -- counts amendments
    attempts   INTEGER NOT NULL DEFAULT 0,
    halvings   INTEGER NOT NULL DEFAULT 0, -- of the batch that it may travel in
    repairs    INTEGER NOT NULL DEFAULT 0,
    queued_at  INTEGER NOT NULL,
    tried_at   INTEGER NOT NULL DEFAULT 0,
    due_at     INTEGER,                    -- NULL: at once
    sent_at    INTEGER,
    code       TEXT NOT NULL DEFAULT '',
    error      TEXT NOT NULL DEFAULT '',
    token_hash TEXT NOT NULL DEFAULT '',   -- of the token that a locked row was refused with
    checksum   INTEGER NOT NULL,           -- CRC-32 of body
    body       BLOB NOT NULL,
    -- Suspect rows go last, and stalled rows take turns as the probe.
    turn       INTEGER AS (CASE state WHEN 'stalled' THEN attempts ELSE halvings END)
);
CREATE UNIQUE INDEX by_id ON queued_events (folded_id, kind, run_id);
CREATE INDEX by_run ON queued_events (run_id, seq) WHERE run_id <> '';
CREATE INDEX by_turn ON queued_events (state, kind, turn) WHERE state <> 'sent';
CREATE INDEX unsent ON queued_events (key, state) WHERE state <> 'sent';
CREATE INDEX by_sent_at ON queued_events (sent_at) WHERE state = 'sent';

CREATE TABLE history (
    key      INTEGER NOT NULL,
    n        INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    action   TEXT NOT NULL,
    code     TEXT NOT NULL,
    detail   TEXT NOT NULL,
    old_id   TEXT,
    old_body BLOB,
    PRIMARY KEY (key, n)
) WITHOUT ROWID;
CREATE INDEX by_old_id ON history (old_id) WHERE old_id IS NOT NULL;

-- Kept by triggers, so that the badge costs the same however many rows there are.
CREATE TABLE counts (state TEXT PRIMARY KEY, n INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO counts VALUES
    ('pending', 0), ('stalled', 0), ('locked', 0), ('rejected', 0), ('sent', 0), ('marked', 0), ('discarded', 0);
CREATE TRIGGER row_added AFTER INSERT ON queued_events BEGIN
    UPDATE counts SET n = n + 1 WHERE state = new.state;
END;
CREATE TRIGGER row_moved AFTER UPDATE OF state ON queued_events BEGIN
    UPDATE counts SET n = n - 1 WHERE state = old.state;
    UPDATE counts SET n = n + 1 WHERE state = new.state;
END;
CREATE TRIGGER row_removed AFTER DELETE ON queued_events BEGIN
    UPDATE counts SET n = n - 1 WHERE state = old.state;
    DELETE FROM history WHERE key = old.key;
END;

-- A run can outlast its sent rows, so its place is kept apart from them.
CREATE TABLE open_runs (run_id TEXT PRIMARY KEY, last_seq INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE file (
    owner         TEXT NOT NULL,
    offers        INTEGER NOT NULL, -- grows when any process offers new work
    backfilled_at INTEGER NOT NULL
);
INSERT INTO file VALUES ('', 0, 0);
