// Package outbox is a device's durable queue of run events and records.
//
// A row leaves the queue in two ways only: the service names it in an
// acknowledgment, or a person decides. [Open] a file, write to it with
// [Outbox.Add] or [Outbox.StartRun], and let an [Uploader] drain it.
//
// Every method is safe for concurrent use, and several processes may share
// one file.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// Errors to test for with [errors.Is].
var (
	ErrUnreadable = entry.ErrUnreadable
	ErrConflict   = errors.New("already queued with other content")
	ErrNotFound   = errors.New("not in this outbox")
	ErrNotAllowed = errors.New("not allowed")
	ErrWrongOwner = errors.New("it belongs to another account or branch")
)

// Options say whose an outbox is, and adjust it. Only Owner is required.
type Options struct {
	// Owner is whose rows the file holds: see [Owner], [OwnerOfToken] and
	// [AskOwner]. It may be [FirstToSignIn].
	Owner string
	// Limits default to [policy.Default].
	Limits policy.Limits
	// Now is the device's clock. It may jump either way. Its zone says when a day ends.
	Now func() time.Time
	// NewID makes the UUIDs of recorded events and runs.
	NewID func() string
	// Import makes a new file an import: its events go to the service's import
	// route, which takes an admin's token. The file stays one for good, however it
	// is opened later. An existing file that is not an import is refused.
	Import bool
}

// Outbox is an open outbox file.
type Outbox struct {
	limits   policy.Limits
	rules    machine.Rules
	now      func() time.Time
	newID    func() string
	db       *database
	isImport bool
	inUse    chan struct{} // A lock on db that a context can give up on.
	wake     chan struct{}
}

// database is the file, with the queries that read and write this package's types.
type database struct{ *queue.File }

// Open opens the outbox file at path, and creates it if there is none. A file
// of an earlier version is upgraded, and one of a newer version is refused. For
// another owner's file the error is [ErrWrongOwner].
func Open(path string, opts Options) (*Outbox, error) {
	box := &Outbox{
		limits: opts.Limits, now: opts.Now, newID: opts.NewID, db: &database{},
		inUse: make(chan struct{}, 1), wake: make(chan struct{}, 1),
	}
	if reflect.ValueOf(box.limits).IsZero() {
		box.limits = policy.Default()
	}
	if box.now == nil {
		box.now = time.Now
	}
	if box.newID == nil {
		box.newID = uuid.NewString
	}
	err := box.limits.Validate()
	if opts.Owner != FirstToSignIn && !queue.IsOwner(opts.Owner) {
		err = errNoOwner
	}
	if err == nil {
		box.rules = machine.NewRules(box.limits)
		box.db.File, err = queue.Open(path, queue.Format{Version: queue.Version, IsImport: opts.Import})
	}
	if err == nil {
		box.isImport = box.db.IsImport
		if err = box.db.suit(opts); err != nil {
			err = errors.Join(err, box.db.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open outbox %q: %w", path, err)
	}
	return box, nil
}

// suit checks that the file is what the options ask for, and gives it their owner.
func (db *database) suit(opts Options) error {
	if opts.Import && !db.IsImport {
		return errNotImport
	}
	if opts.Owner == FirstToSignIn {
		return nil
	}
	owner, err := db.Claim(opts.Owner)
	if err == nil && owner != opts.Owner {
		return ErrWrongOwner
	}
	return db.NoticeDamage(err)
}

// Close closes the file. Stop its uploader first.
func (o *Outbox) Close() error {
	return o.read(context.Background(), (*database).Close)
}

func (o *Outbox) read(ctx context.Context, work func(*database) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case o.inUse <- struct{}{}:
		defer func() { <-o.inUse }()
		return o.db.NoticeDamage(work(o.db))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// write returns only after a durable commit.
func (o *Outbox) write(ctx context.Context, work func(*database) error) error {
	return o.read(ctx, func(db *database) error { return db.Transact(func() error { return work(db) }) })
}

// offer is a write that gives uploaders, in any process, something new to send.
func (o *Outbox) offer(ctx context.Context, work func(*database) error) error {
	err := o.write(ctx, func(db *database) error {
		if err := work(db); err != nil {
			return err
		}
		return db.Exec(`UPDATE file SET offers = offers + 1`)
	})
	if err == nil {
		o.signal()
	}
	return err
}

func (o *Outbox) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// wrap names the operation in an error, if there is one.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
