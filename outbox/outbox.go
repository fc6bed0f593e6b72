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
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// Errors to test for with [errors.Is].
var (
	// ErrUnreadable means that a body cannot be queued.
	ErrUnreadable = entry.ErrUnreadable
	// ErrConflict means that a row's id is already queued with other content.
	ErrConflict = queue.ErrConflict
	// ErrNotFound means that the outbox has no such row or open run.
	ErrNotFound   = queue.ErrNotFound
	ErrNotAllowed = errors.New("not allowed")
	ErrWrongOwner = errors.New("it belongs to another account or branch")
)

var errNotImport = fmt.Errorf("an import into an ordinary outbox is %w; give the import a new file", ErrNotAllowed)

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
	queue *queue.Queue
	newID func() string
}

// Open opens the outbox file at path, and creates it if there is none. A file
// of an earlier version is upgraded, and one of a newer version is refused. For
// another owner's file the error is [ErrWrongOwner].
func Open(path string, opts Options) (*Outbox, error) {
	if reflect.ValueOf(opts.Limits).IsZero() {
		opts.Limits = policy.Default()
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.NewID == nil {
		opts.NewID = uuid.NewString
	}
	file, err := openFile(path, opts)
	if err != nil {
		return nil, fmt.Errorf("open outbox %q: %w", path, err)
	}
	return &Outbox{queue.New(file, opts.Limits, opts.Now), opts.NewID}, nil
}

func openFile(path string, opts Options) (*queue.File, error) {
	if opts.Owner != FirstToSignIn && !queue.IsOwner(opts.Owner) {
		return nil, errNoOwner
	}
	if err := opts.Limits.Validate(); err != nil {
		return nil, err
	}
	file, err := queue.Open(path, queue.Format{Version: queue.Version, IsImport: opts.Import})
	if err != nil {
		return nil, err
	}
	if err := suit(file, opts); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// suit checks that the file is what the options ask for, and gives it their owner.
func suit(file *queue.File, opts Options) error {
	if opts.Import && !file.IsImport {
		return errNotImport
	}
	if opts.Owner == FirstToSignIn {
		return nil
	}
	owner, err := file.Claim(opts.Owner)
	if err == nil && owner != opts.Owner {
		return ErrWrongOwner
	}
	return file.NoticeDamage(err)
}

// Close closes the file. Stop its uploader first.
func (o *Outbox) Close() error {
	return o.queue.Read(context.Background(), (*queue.DB).Close)
}

// IsImport reports whether the file was made with [Options.Import].
func (o *Outbox) IsImport() bool { return o.queue.IsImport }

// Prune deletes the rows that the service confirmed more than KeepSent before
// now, and says how many. No value of now removes any other row.
// Their text is overwritten in the file.
// [Uploader.Step] and [Uploader.Run] prune by themselves, and more warily.
func (o *Outbox) Prune(ctx context.Context, now time.Time) (int, error) {
	return o.queue.Prune(ctx, now.Add(-o.queue.Limits.KeepSent).UnixMilli())
}

// wrap names the operation in an error, if there is one.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
