package outbox

import (
	"cmp"
	"context"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
)

// Action is something that happened to a row.
type Action string

// What the uploader did, and what people decided.
const (
	ActionSent     Action = queue.ActionSent     // An attempt that the service confirmed.
	ActionFailed   Action = queue.ActionFailed   // An attempt that will be repeated.
	ActionRejected Action = queue.ActionRejected // An attempt that left the row stuck.
	ActionRepair   Action = queue.ActionRepair   // Queued again because the service lacks it.
	ActionRetry    Action = queue.ActionRetry    // See [Outbox.Retry].
	ActionResend   Action = queue.ActionResend   // See [Outbox.Resend].
	ActionAmend    Action = queue.ActionAmend    // See [Outbox.Amend].
	ActionMarkSent Action = queue.ActionMarkSent // See [Outbox.MarkSent].
	ActionDiscard  Action = queue.ActionDiscard  // See [Outbox.Discard].

	// ActionConfirmedLate is a confirmation that came after a person had
	// discarded or marked the row. The service holds the row all the same.
	ActionConfirmedLate Action = queue.ActionConfirmedLate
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
	stored, err := queue.Get(ctx, o.queue, func(db *queue.DB) ([]queue.Note, error) { return db.History(int64(key)) })
	notes := make([]Note, len(stored))
	for i, n := range stored {
		notes[i] = Note{time.UnixMilli(n.At).UTC(), Action(n.Action), n.Code, n.Detail, n.OldID, n.OldBody}
	}
	return notes, wrap(err, "read the history of row %d", key)
}

// Decided returns the rows that a person corrected, marked as sent or
// discarded, the latest decision first, leaving out the first offset of them. A
// limit of 0 means 100.
func (o *Outbox) Decided(ctx context.Context, offset, limit int) ([]Row, error) {
	rows, err := o.rows(ctx, func(db *queue.DB) ([]queue.Row, error) { return db.Decided(offset, cmp.Or(limit, defaultPageRows)) })
	return rows, wrap(err, "list decided rows")
}
