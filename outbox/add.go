package outbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
)

// Kind is what a row holds, and so which route it goes to: [Event], or a kind of
// record. A kind that an admin has declared is its name, as in Kind("inspection").
type Kind string

// The kinds that every service has.
const (
	Event         Kind = "event"
	Sale          Kind = "sale"
	StockMovement Kind = "stock-movement"
)

// Check returns an error unless k can be the name of a kind. Whether the
// service has that kind shows when its rows are uploaded.
func (k Kind) Check() error { return entry.CheckKind(string(k)) }

var errImportsEvents = fmt.Errorf("a record in an import is %w: only events are imported", ErrNotAllowed)

// Add queues one JSON object, and returns once it is safely on disk. The body
// is uploaded as written, whitespace aside.
//
// A row needs only its id ("id" for an event, "local_id" otherwise), and at
// most 16 MiB, or the error is [ErrUnreadable]. Adding the same row again changes nothing, and
// adding its id with other content is [ErrConflict]. Adding the original of a
// row that a person has corrected changes nothing either. [NewLocalID] makes a
// local_id that no other till uses.
func (o *Outbox) Add(ctx context.Context, kind Kind, body json.RawMessage) error {
	_, err := o.AddAll(ctx, kind, func(yield func(json.RawMessage, error) bool) { yield(body, nil) })
	return err
}

// AddAll queues all the rows or, on any error, none, and returns how many
// were new. It stops at the row that fails. Other writers wait while it runs,
// so rows must not wait for a person or a network, nor call the outbox.
func (o *Outbox) AddAll(ctx context.Context, kind Kind, rows iter.Seq2[json.RawMessage, error]) (added int, err error) {
	if err := kind.Check(); err != nil {
		return 0, err
	}
	if o.queue.IsImport && kind != Event {
		return 0, errImportsEvents
	}
	err = o.queue.Offer(ctx, func(db *queue.DB) error {
		for body, err := range rows {
			if err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			e, err := entry.Parse(string(kind), body)
			if err != nil {
				return err
			}
			n, err := db.Insert(e, o.queue.Now().UnixMilli())
			if err != nil {
				return err
			}
			added += n
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// localIDRandomChars is 80 bits: a billion ids with one label have under one
// chance in a million of holding a pair that collides.
const localIDRandomChars = 16

// NewLocalID returns a local_id for a record that no other device
// makes, and that this device never makes again, even after a reinstall. A counter
// is not enough, because all the tills of a branch share one set of ids.
//
// The id is the label, a hyphen and 16 random letters and digits, such as
// "R-0007-K3QF7ZP2M6XW4HTB". The label is for people to search by, such as the
// number on the receipt. It may be empty, and has at most 111 characters, since
// the service takes ids of 128.
//
// Call it once for each record, and store the id with the record: the same sale
// under a second id counts twice.
func NewLocalID(label string) string {
	random := rand.Text()[:localIDRandomChars]
	if label == "" {
		return random
	}
	return label + "-" + random
}
