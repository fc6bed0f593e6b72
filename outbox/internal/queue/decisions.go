package queue

import (
	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// afresh makes a row pending, with nothing held against it.
const afresh = `state = 'pending', attempts = 0, halvings = 0, due_at = NULL, sent_at = NULL, confirmed_at = NULL, code = '', error = ''`

// Retry makes one row pending again.
func (db *DB) Retry(key int64) error {
	_, err := db.requeue(ActionRetry, `WHERE key = ?`, key)
	return err
}

// RetryStuck makes every stuck row pending again, and says how many there were.
func (db *DB) RetryStuck() (int, error) { return db.requeue(ActionRetry, string(Stuck)) }

// ResendAll queues every confirmed row again, and says how many there were.
func (db *DB) ResendAll() (int, error) { return db.requeue(ActionResend, `WHERE state = 'sent'`) }

// Resend queues a run's confirmed rows again, and says how many there were.
func (db *DB) Resend(runID string) (int, error) {
	return db.requeue(ActionResend, ofRun+` AND state = 'sent'`, runID)
}

// ResendWithMarked is [DB.Resend], and also takes the rows that a person marked as sent.
func (db *DB) ResendWithMarked(runID string) (int, error) {
	return db.requeue(ActionResend, ofRun+` AND state IN ('sent', 'marked')`, runID)
}

// requeue makes rows pending again, with their count of repairs at zero.
func (db *DB) requeue(action, where string, args ...any) (int, error) {
	return db.changeRows(afresh+`, repairs = 0`, Note{Action: action}, where, args...)
}

// changeRows updates the rows of a selection, adds a note to the history of
// each, and says how many there were.
func (db *DB) changeRows(set string, note Note, where string, args ...any) (int, error) {
	keys, err := column[int64](db, `SELECT key FROM queued_events `+where, args...)
	if err != nil {
		return 0, err
	}
	for _, key := range keys {
		err := db.Exec(`UPDATE queued_events SET `+set+` WHERE key = ?`, key)
		if err == nil {
			err = db.note(key, note)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(keys), nil
}

// Amend gives a row the content of an entry, and queues it. If another row has
// the entry's id, the error is [ErrConflict].
func (db *DB) Amend(row Row, e entry.Entry, why string) error {
	if twin, _, err := db.twin(e); err != nil {
		return err
	} else if twin != 0 && twin != row.Key {
		return conflict(e)
	}
	err := db.Exec(`UPDATE queued_events SET `+afresh+`, revision = revision + 1, repairs = 0,
			id = ?, folded_id = ?, run_id = ?, seq = ?, occurred_at = ?, checksum = ?, body = ? WHERE key = ?`,
		e.ID, entry.Fold(e.Kind, e.ID), e.RunID, e.Seq, e.OccurredAt, entry.Checksum(e.Body), e.Body, row.Key)
	if err != nil {
		return err
	}
	return db.note(row.Key, Note{Action: ActionAmend, Detail: why, OldID: row.ID, OldBody: string(row.Body)})
}

// Conclude gives a row the last state that a person has chosen for it.
func (db *DB) Conclude(key int64, state policy.State, note Note) error {
	if err := db.Exec(`UPDATE queued_events SET state = ? WHERE key = ?`, state, key); err != nil {
		return err
	}
	return db.note(key, note)
}
