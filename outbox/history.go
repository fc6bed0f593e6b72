package outbox

import (
	"context"
	"time"
)

// Action is something that happened to a row.
type Action string

// What the uploader did, and what people decided.
const (
	ActionSent     Action = "sent"      // An attempt that the service confirmed.
	ActionFailed   Action = "failed"    // An attempt that will be repeated.
	ActionRejected Action = "rejected"  // An attempt that left the row stuck.
	ActionRepair   Action = "repair"    // Queued again because the service lacks it.
	ActionRetry    Action = "retry"     // See [Outbox.Retry].
	ActionResend   Action = "resend"    // See [Outbox.Resend].
	ActionAmend    Action = "amend"     // See [Outbox.Amend].
	ActionMarkSent Action = "mark-sent" // See [Outbox.MarkSent].
	ActionDiscard  Action = "discard"   // See [Outbox.Discard].

	// ActionConfirmedLate is a confirmation that came after a person had
	// discarded or marked the row. The service holds the row all the same.
	ActionConfirmedLate Action = "confirmed-late"
)

// Note is one line of a row's history.
type Note struct {
	At     time.Time `json:"at"`
	Action Action    `json:"action"`
	Code   string    `json:"code,omitempty"`
	// Detail is an attempt's error, or the reason that a person gave.
	Detail string `json:"detail,omitempty"`
	// OldID and OldBody are what an amendment replaced. The body is text,
	// since a damaged one is not JSON.
	OldID   string `json:"oldId,omitempty"`
	OldBody string `json:"oldBody,omitempty"`
}

// History returns a row's latest attempts and all decisions about it, oldest
// first.
func (o *Outbox) History(ctx context.Context, key Key) ([]Note, error) {
	notes := []Note{}
	err := o.read(ctx, func(db *database) error {
		var note Note
		var at int64
		return db.Each(`SELECT at, action, code, detail, coalesce(old_id, ''), coalesce(old_body, '') FROM history WHERE key = ? ORDER BY n`,
			[]any{key}, []any{&at, &note.Action, &note.Code, &note.Detail, &note.OldID, &note.OldBody}, func() error {
				note.At = time.UnixMilli(at).UTC()
				notes = append(notes, note)
				return nil
			})
	})
	return notes, wrap(err, "read the history of row %d", key)
}

// note adds to a row's history, and drops what is too old. The decisions that
// carry a reason are never dropped.
func (o *Outbox) note(db *database, key Key, note Note) error {
	var last int
	if _, err := db.First(`SELECT n FROM history WHERE key = ? ORDER BY n DESC`, []any{key}, &last); err != nil {
		return err
	}
	err := db.Exec(`INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''))`,
		key, last+1, o.now().UnixMilli(), note.Action, note.Code, note.Detail, note.OldID, note.OldBody)
	if err != nil || last < o.limits.History {
		return err
	}
	return db.Exec(`DELETE FROM history WHERE key = ? AND n <= ? AND action NOT IN ('amend', 'mark-sent', 'discard')`,
		key, last+1-o.limits.History)
}
