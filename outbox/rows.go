package outbox

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// Key names a row within one file. Ids cannot: an event's is unique only
// within its run, and a record's only within its kind.
type Key int64

// State is how a row shows to a person.
type State string

// The states that a person sees.
const (
	Pending   State = "pending"
	Stuck     State = "stuck"
	Sent      State = "sent"
	Discarded State = "discarded"
)

var shownAs = map[policy.State]State{
	policy.Pending: Pending,
	policy.Stalled: Stuck, policy.Locked: Stuck, policy.Rejected: Stuck,
	policy.Sent: Sent, policy.Marked: Sent,
	policy.Discarded: Discarded,
}

var selections = map[State]queue.Selection{
	"": queue.All, Pending: queue.Pending, Stuck: queue.Stuck, Sent: queue.Sent, Discarded: queue.Discarded,
}

// Row is a queued event or record.
type Row struct {
	Key   Key    `json:"key"`
	ID    string `json:"id"`
	Kind  Kind   `json:"kind"`
	RunID string `json:"runId,omitempty"`
	Seq   int    `json:"seq"` // -1 if it has none.
	State State  `json:"state"`
	// Detail tells the kinds of stuck, and of sent, apart.
	Detail policy.State `json:"detail"`
	// Attempts counts from when it was last queued, retried or sent again.
	Attempts int `json:"attempts"`
	// Code and Error are those of its last attempt, if that failed.
	Code     string    `json:"code"`
	Error    string    `json:"error"`
	QueuedAt time.Time `json:"queuedAt"`
	// SentAt is when the service confirmed it. A discarded row has one if the confirmation came after the decision.
	SentAt time.Time `json:"sentAt,omitzero"`
	// MayBeHeld is false only if the service cannot hold the row: no request
	// with it can have been stored, or the service has since rejected it by name.
	MayBeHeld bool `json:"-"`
	// Correctable is true if [Outbox.Amend] would take the row under any id.
	Correctable bool `json:"-"`
	// Body is JSON, unless the row is damaged.
	Body []byte `json:"-"`
}

func rowOf(r queue.Row) Row {
	row := Row{
		Key: Key(r.Key), ID: r.ID, Kind: Kind(r.Kind), RunID: r.RunID, Seq: r.Seq, State: shownAs[r.State], Detail: r.State,
		Attempts: r.Attempts, Code: r.Code, Error: r.Error, QueuedAt: time.UnixMilli(r.QueuedAt).UTC(),
		MayBeHeld: r.MayBeHeld, Correctable: r.State == policy.Rejected && !r.MayBeHeld, Body: r.Body,
	}
	if r.SentAt.Valid {
		row.SentAt = time.UnixMilli(r.SentAt.Int64).UTC()
	}
	return row
}

func (o *Outbox) rows(ctx context.Context, read func(*queue.DB) ([]queue.Row, error)) ([]Row, error) {
	stored, err := queue.Get(ctx, o.queue, read)
	rows := make([]Row, len(stored))
	for i, row := range stored {
		rows[i] = rowOf(row)
	}
	return rows, err
}

// Counts are the numbers on the badge. Sent counts the rows that are still
// kept, and those that a person marked as sent.
type Counts struct {
	Pending int `json:"pending"`
	Stuck   int `json:"stuck"`
	Sent    int `json:"sent"`
}

func countsOf(byState map[policy.State]int) Counts {
	shown := map[State]int{}
	for state, n := range byState {
		shown[shownAs[state]] += n
	}
	return Counts{shown[Pending], shown[Stuck], shown[Sent]}
}

// Counts costs the same however many rows there are. Once any process has met
// damage in the file the error is [ErrDamaged], since the counts may be wrong.
func (o *Outbox) Counts(ctx context.Context) (counts Counts, err error) {
	err = o.queue.Read(ctx, func(db *queue.DB) error {
		if err := db.Damage(); err != nil {
			return err
		}
		byState, err := db.CountByState()
		counts = countsOf(byState)
		return err
	})
	return counts, wrap(err, "count rows")
}

const defaultPageRows = 100

// Filter picks a page of rows.
type Filter struct {
	State State // Empty for all.
	After Key   // The last key of the page before.
	Limit int   // 100 if zero.
}

// List returns rows in the order in which they were queued.
func (o *Outbox) List(ctx context.Context, f Filter) ([]Row, error) {
	selection, ok := selections[f.State]
	if !ok {
		return nil, fmt.Errorf("unknown state %q: use %s, %s, %s or %s", f.State, Pending, Stuck, Sent, Discarded)
	}
	rows, err := o.rows(ctx, func(db *queue.DB) ([]queue.Row, error) {
		return db.List(selection, int64(f.After), cmp.Or(f.Limit, defaultPageRows))
	})
	return rows, wrap(err, "list rows")
}

// Get returns one row, or [ErrNotFound].
func (o *Outbox) Get(ctx context.Context, key Key) (row Row, err error) {
	err = o.queue.Read(ctx, func(db *queue.DB) error {
		stored, err := db.Row(int64(key))
		if err == nil {
			row = rowOf(stored)
		}
		return err
	})
	return row, err
}

// Find returns the rows that have an id or, if none has, those that had it
// before they were amended.
func (o *Outbox) Find(ctx context.Context, id string) ([]Row, error) {
	rows, err := o.rows(ctx, func(db *queue.DB) ([]queue.Row, error) { return db.Find(id) })
	return rows, wrap(err, "find row %q", id)
}

// Search returns up to limit rows whose id begins with prefix, or did before a
// correction, in the order of their ids. The prefix is tried as given, in lower
// case and in upper case. A limit of 0 means 100.
func (o *Outbox) Search(ctx context.Context, prefix string, limit int) ([]Row, error) {
	rows, err := o.rows(ctx, func(db *queue.DB) ([]queue.Row, error) { return db.Search(prefix, cmp.Or(limit, defaultPageRows)) })
	return rows, wrap(err, "search for %q", prefix)
}
