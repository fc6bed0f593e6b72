package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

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

// stateFilters select the rows of a state. Only the sent ones are many.
var stateFilters = map[State]string{
	"":        `WHERE true`,
	Pending:   `INDEXED BY unsent WHERE state <> 'sent' AND state = 'pending'`,
	Stuck:     `INDEXED BY unsent WHERE state <> 'sent' AND state IN ('stalled', 'locked', 'rejected')`,
	Sent:      `NOT INDEXED WHERE state IN ('sent', 'marked')`,
	Discarded: `INDEXED BY unsent WHERE state <> 'sent' AND state = 'discarded'`,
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

// Counts are the numbers on the badge. Sent counts the rows that are still
// kept, and those that a person marked as sent.
type Counts struct {
	Pending int `json:"pending"`
	Stuck   int `json:"stuck"`
	Sent    int `json:"sent"`
}

func (c *Counts) add(state policy.State, n int) {
	switch shownAs[state] {
	case Pending:
		c.Pending += n
	case Stuck:
		c.Stuck += n
	case Sent:
		c.Sent += n
	case Discarded:
	}
}

// Counts costs the same however many rows there are. Once any process has met
// damage in the file the error is [ErrDamaged], since the counts may be wrong.
func (o *Outbox) Counts(ctx context.Context) (counts Counts, err error) {
	err = o.read(ctx, func(db *database) error {
		if err := db.Damage(); err != nil {
			return err
		}
		byState, err := db.countByState()
		counts = byState.shown()
		return err
	})
	return counts, wrap(err, "count rows")
}

// stateCounts is how many rows are in each state.
type stateCounts map[policy.State]int

func (db *database) countByState() (stateCounts, error) {
	counts := stateCounts{}
	var state policy.State
	var n int
	err := db.Each(`SELECT state, n FROM counts`, nil, []any{&state, &n}, func() error {
		counts[state] = n
		return nil
	})
	return counts, err
}

func (s stateCounts) shown() (counts Counts) {
	for state, n := range s {
		counts.add(state, n)
	}
	return counts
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
	where, ok := stateFilters[f.State]
	if !ok {
		return nil, fmt.Errorf("unknown state %q: use %s, %s, %s or %s", f.State, Pending, Stuck, Sent, Discarded)
	}
	rows, err := o.rows(ctx, where+` AND key > ? ORDER BY key LIMIT ?`, f.After, cmp.Or(f.Limit, defaultPageRows))
	return rows, wrap(err, "list rows")
}

// Get returns one row, or [ErrNotFound].
func (o *Outbox) Get(ctx context.Context, key Key) (row Row, err error) {
	err = o.read(ctx, func(db *database) error {
		row, err = db.row(key)
		return err
	})
	return row, err
}

// Find returns the rows that have an id or, if none has, those that had it
// before they were amended.
func (o *Outbox) Find(ctx context.Context, id string) ([]Row, error) {
	rows, err := o.rows(ctx, `WHERE folded_id = ? OR folded_id = ? AND kind = 'event' ORDER BY key`, id, strings.ToLower(id))
	if err == nil && len(rows) == 0 {
		rows, err = o.rows(ctx, `WHERE key IN (SELECT key FROM history WHERE old_id = ?) ORDER BY key`, id)
	}
	return rows, wrap(err, "find row %q", id)
}

func (o *Outbox) rows(ctx context.Context, where string, args ...any) (rows []Row, err error) {
	err = o.read(ctx, func(db *database) error {
		rows, err = db.rows(where, args...)
		return err
	})
	return rows, err
}

func (db *database) row(key Key) (Row, error) {
	rows, err := db.rows(`WHERE key = ?`, key)
	if err != nil {
		return Row{}, wrap(err, "read row %d", key)
	}
	if len(rows) == 0 {
		return Row{}, fmt.Errorf("row %d is %w", key, ErrNotFound)
	}
	return rows[0], nil
}

func (db *database) rows(where string, args ...any) ([]Row, error) {
	rows := []Row{}
	var r Row
	var queuedAt int64
	var sentAt sql.NullInt64
	err := db.Each(`SELECT key, id, kind, run_id, seq, state, attempts, code, error, queued_at, sent_at, body, `+mayBeHeld+`
		FROM queued_events `+where, args,
		[]any{&r.Key, &r.ID, &r.Kind, &r.RunID, &r.Seq, &r.Detail, &r.Attempts, &r.Code, &r.Error, &queuedAt, &sentAt, &r.Body, &r.MayBeHeld},
		func() error {
			r.State, r.QueuedAt, r.SentAt = shownAs[r.Detail], time.UnixMilli(queuedAt).UTC(), time.Time{}
			r.Correctable = r.Detail == policy.Rejected && !r.MayBeHeld
			if sentAt.Valid {
				r.SentAt = time.UnixMilli(sentAt.Int64).UTC()
			}
			rows = append(rows, r)
			return nil
		})
	return rows, err
}
