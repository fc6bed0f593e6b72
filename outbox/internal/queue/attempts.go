package queue

import (
	"database/sql"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Loaded is a row as it was when its request left.
type Loaded struct {
	Body     []byte
	Checksum int64
	revision int
	attempts int
	requests int // How many have left with it, this one included.
}

// Load reads a row that the machine has chosen, and fills in its MayBeHeld. It
// reports false if the row has been changed since it was chosen.
func (db *DB) Load(row *machine.Row, loaded *Loaded) (found bool, err error) {
	loaded.attempts = row.Attempts
	return db.First(`SELECT body, revision, checksum, `+mayBeHeld+`, coalesce((SELECT requests FROM deliveries WHERE key = ?1), 0)
			FROM queued_events WHERE key = ?1 AND id = ?2 AND `+isWaiting,
		[]any{row.Key, row.ID}, &loaded.Body, &loaded.revision, &loaded.Checksum, &row.MayBeHeld, &loaded.requests)
}

// Leave records that the service may hold a row. Commit it before the request leaves.
func (db *DB) Leave(key int64, loaded *Loaded) (err error) {
	loaded.requests, err = db.recordDelivery(key, true, 1)
	return err
}

// recordDelivery stores whether the service may hold a row, and adds to the
// count of requests that have left with it. It returns that count.
func (db *DB) recordDelivery(key int64, mayBeHeld bool, requests int) (total int, err error) {
	_, err = db.First(`INSERT INTO deliveries VALUES (?1, ?2, ?3)
		ON CONFLICT DO UPDATE SET may_be_held = ?2, requests = requests + ?3
		RETURNING requests`, []any{key, mayBeHeld, requests}, &total)
	return total, err
}

// Fail stores an attempt that did not confirm a row, and reports whether that
// parked it. A row that a person or another process has changed since is left alone.
func (db *DB) Fail(u machine.Update, loaded Loaded) (parked bool, err error) {
	now := db.now().UnixMilli()
	dueAt := sql.NullInt64{Int64: now + u.SetAside, Valid: u.SetAside > 0}
	changed, err := db.Change(`UPDATE queued_events SET state = ?, attempts = ?, halvings = ?, tried_at = ?, due_at = ?, code = ?, error = ?
		WHERE key = ? AND revision = ? AND attempts = ? AND `+isWaiting,
		u.State, u.Attempts, u.Halvings, now, dueAt, u.Fate.Code, u.Fate.Message, u.Key, loaded.revision, loaded.attempts)
	if err != nil || changed == 0 {
		return false, err
	}
	requests, err := db.recordDelivery(u.Key, u.MayBeHeld, 0)
	// Another process's request, which left after ours, may have stored the row.
	if overtaken := requests > loaded.requests; err == nil && overtaken && u.State != policy.Rejected {
		_, err = db.recordDelivery(u.Key, true, 0)
	}
	if err != nil || u.Fate.Verdict == policy.Split {
		return false, err
	}
	note := Note{Action: ActionFailed, Code: u.Fate.Code, Detail: u.Fate.Message}
	if parked = u.Fate.Verdict != policy.TryAgain; parked {
		note.Action = ActionRejected
	}
	return parked, db.note(u.Key, note)
}

// Confirm records that the service holds a row as it was loaded, and reports whether that
// made it sent. If a person has decided the row meanwhile, the decision stands and
// the confirmation is noted beside it. answer is nil if the acknowledgment had none.
func (db *DB) Confirm(key int64, loaded Loaded, answer *wire.History) (sent bool, err error) {
	var confirmedAt sql.NullInt64
	if answer != nil {
		confirmedAt = sql.NullInt64{Int64: answer.Time, Valid: true}
	}
	now, note := db.now().UnixMilli(), Note{Action: ActionSent}
	changed, err := db.Change(`UPDATE queued_events SET state = 'sent', attempts = attempts + 1, tried_at = ?1, sent_at = ?1,
		confirmed_at = ?4, due_at = NULL, code = '', error = ''
		WHERE key = ?2 AND revision = ?3 AND (state = 'rejected' OR `+isWaiting+`)`, now, key, loaded.revision, confirmedAt)
	if sent = changed > 0; err == nil && !sent {
		note.Action = ActionConfirmedLate
		changed, err = db.Change(`UPDATE queued_events SET tried_at = ?1, sent_at = ?1
			WHERE key = ?2 AND revision = ?3 AND state IN ('discarded', 'marked') AND sent_at IS NULL`, now, key, loaded.revision)
	}
	if err != nil || changed == 0 {
		return false, err
	}
	if err := db.Exec(`DELETE FROM deliveries WHERE key = ?`, key); err != nil {
		return false, err
	}
	return sent, db.note(key, note)
}

// ShowStuck writes each lane's trouble, or its end, into the states of the
// lane's rows, where counts and lists see it. A row that
// is stuck by itself keeps its own reason.
func (db *DB) ShowStuck(kinds []string, before, after map[string]machine.Lane) error {
	const laneRows = `INDEXED BY waiting WHERE ` + isWaiting + ` AND kind = ? AND NOT (state = 'stalled' AND due_at IS NOT NULL AND attempts >= ?)`
	for _, kind := range kinds {
		var err error
		switch stuck := after[kind].Stuck; stuck {
		case before[kind].Stuck:
		case nil:
			err = db.move(`state = 'pending', code = '', error = ''`, laneRows+` AND state <> 'pending'`, kind, db.limits.StuckAfter)
		default:
			// The code is set without an attempt, so that even a row that has not left says why.
			err = db.move(`state = ?, code = ?, error = ?`, laneRows+` AND key <= ? AND (state <> ?1 OR code <> ?2)`,
				stuck.State, stuck.Code, stuck.Message, kind, db.limits.StuckAfter, stuck.Through)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
