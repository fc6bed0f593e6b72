-- Turns version 1 of an outbox file into version 2. It runs once, in one
-- transaction, on a new file too. Some files of version 1 already have the
-- objects that are made "IF NOT EXISTS".

-- A record's own time, read from its body. NULL if that is unknown, and for an event.
ALTER TABLE queued_events ADD COLUMN occurred_at INTEGER;
-- When the service confirmed the row, by the service's clock. NULL if it did not say.
ALTER TABLE queued_events ADD COLUMN confirmed_at INTEGER;
-- The time from which an unsent row keeps a day in doubt. NULL if that is unknown.
ALTER TABLE queued_events ADD COLUMN age INTEGER AS (iif(kind = 'event', queued_at, min(occurred_at, queued_at)));

-- token_hash and file.offers are unused too. Dropping the first would rewrite every row, and a
-- salvage knows the row of the table file by its two values.
DROP INDEX IF EXISTS by_turn;
ALTER TABLE queued_events DROP COLUMN turn;
ALTER TABLE file DROP COLUMN backfilled_at;
-- A second copy of the owner, on a page of its own, for a salvage.
CREATE INDEX by_owner ON file (owner);

-- One row: the device's id, the number of its last report, and the uploader's state as JSON.
CREATE TABLE IF NOT EXISTS uploader (
    one       INTEGER PRIMARY KEY CHECK (one = 1),
    device_id TEXT NOT NULL,
    state     TEXT NOT NULL
);
ALTER TABLE uploader ADD COLUMN report_number INTEGER NOT NULL DEFAULT 0;
UPDATE uploader SET state = json_set(
        json_remove(state, '$.turn', '$.witnesses', '$.checkedAt', '$.olderService', '$.lastSentAt', '$.reported'),
        '$.version', 2,
        '$.lanes', json_object('event', state -> '$.lanes[0]', 'sale', state -> '$.lanes[1]', 'stock-movement', state -> '$.lanes[2]'))
    WHERE iif(json_valid(state), state ->> '$.version' = 1, false);

-- Whether the service may hold a row that it has not confirmed. A row with no
-- entry may be held if it has ever been tried.
CREATE TABLE IF NOT EXISTS deliveries (
    key         INTEGER PRIMARY KEY,
    tried_at    INTEGER NOT NULL,
    may_be_held INTEGER NOT NULL,
    requests    INTEGER NOT NULL -- counts the requests that have left with the row
);
CREATE TRIGGER IF NOT EXISTS delivery_removed AFTER DELETE ON queued_events BEGIN
    DELETE FROM deliveries WHERE key = old.key;
END;
-- In version 1 an entry counted only while its tried_at was the row's.
DELETE FROM deliveries WHERE tried_at IS NOT (SELECT tried_at FROM queued_events WHERE key = deliveries.key);
ALTER TABLE deliveries DROP COLUMN tried_at;
-- Version 1 may have parked the rows of a request that was refused as a whole. They wait again.
UPDATE queued_events SET state = 'stalled', due_at = NULL
    WHERE state <> 'sent' AND state = 'rejected' AND code IN ('bad_request', 'forbidden', 'not_found', 'method_not_allowed');
-- Only a rejection by name, or one that ended a row's very first attempt, shows that the service lacks it.
INSERT OR IGNORE INTO deliveries SELECT key, false, 0 FROM queued_events
    WHERE state <> 'sent' AND state = 'rejected'
    AND (code NOT IN ('too_large', 'damaged_row') OR (SELECT max(n) FROM history WHERE key = queued_events.key) = 1);

CREATE INDEX IF NOT EXISTS waiting ON queued_events (kind, halvings)
    WHERE state IN ('pending', 'stalled', 'locked');
CREATE INDEX IF NOT EXISTS set_aside ON queued_events (due_at)
    WHERE state IN ('pending', 'stalled', 'locked') AND due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS sent_by_run ON queued_events (run_id, seq)
    WHERE run_id <> '' AND state = 'sent';
CREATE INDEX by_age ON queued_events (kind, age) WHERE state IN ('pending', 'stalled', 'locked', 'rejected');
CREATE INDEX by_code ON queued_events (code) WHERE state IN ('stalled', 'locked', 'rejected');
DROP INDEX IF EXISTS by_sent_at;
CREATE INDEX by_sent_at ON queued_events (sent_at, confirmed_at) WHERE state = 'sent';

CREATE INDEX IF NOT EXISTS by_decision ON history (at) WHERE action IN ('amend', 'mark-sent', 'discard');
-- The SHA-256 of each body that a person corrected, kept by Prune once the history that held the body is gone.
CREATE TABLE IF NOT EXISTS corrected (digest BLOB PRIMARY KEY) WITHOUT ROWID;

-- When each unfinished step of an open run began.
CREATE TABLE open_steps (
    run_id     TEXT NOT NULL,
    node_id    TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    PRIMARY KEY (run_id, node_id)
) WITHOUT ROWID;
