package queue

// The actions of a row's history, as they are stored. outbox.Action describes them.
const (
	ActionSent          = "sent"
	ActionFailed        = "failed"
	ActionRejected      = "rejected"
	ActionRepair        = "repair"
	ActionRetry         = "retry"
	ActionResend        = "resend"
	ActionAmend         = "amend"
	ActionMarkSent      = "mark-sent"
	ActionDiscard       = "discard"
	ActionConfirmedLate = "confirmed-late"
)

// Note is one line of a row's history.
type Note struct {
	At                   int64
	Action, Code, Detail string
	OldID, OldBody       string
}

// History returns a row's notes, oldest first.
func (db *DB) History(key int64) (notes []Note, err error) {
	var note Note
	err = db.Each(`SELECT at, action, code, detail, coalesce(old_id, ''), coalesce(old_body, '') FROM history WHERE key = ? ORDER BY n`,
		[]any{key}, []any{&note.At, &note.Action, &note.Code, &note.Detail, &note.OldID, &note.OldBody}, func() error {
			notes = append(notes, note)
			return nil
		})
	return notes, err
}

// note adds to a row's history, and drops what is too old. The decisions that
// carry a reason are never dropped.
func (db *DB) note(key int64, note Note) error {
	var last int
	if _, err := db.First(`SELECT n FROM history WHERE key = ? ORDER BY n DESC`, []any{key}, &last); err != nil {
		return err
	}
	err := db.Exec(`INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''))`,
		key, last+1, db.now().UnixMilli(), note.Action, note.Code, note.Detail, note.OldID, note.OldBody)
	if err != nil || last < db.limits.History {
		return err
	}
	return db.Exec(`DELETE FROM history WHERE key = ? AND n <= ? AND action NOT IN ('amend', 'mark-sent', 'discard')`,
		key, last+1-db.limits.History)
}
