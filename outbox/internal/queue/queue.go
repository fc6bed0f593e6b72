// Package queue is the SQLite file of an outbox: its migrations, and every
// statement that reads or changes it. The package salvage, below it, rescues a damaged one.
package queue

import (
	"context"
	"errors"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// The errors of a row that cannot be added or read.
var (
	ErrConflict = errors.New("already queued with other content")
	ErrNotFound = errors.New("not in this outbox")
)

// Queue is an open outbox file, which one goroutine at a time may use.
type Queue struct {
	// Now is the device's clock.
	Now    func() time.Time
	Limits policy.Limits
	Rules  machine.Rules
	// IsImport is [File.IsImport], which may be read without a turn.
	IsImport bool
	// Signals gets a value when an uploader has cause to look at the queue again.
	Signals chan struct{}

	db    *DB
	inUse chan struct{} // A lock on db that a context can give up on.
}

// DB is the file during one turn, with the statements that read and change its rows.
type DB struct {
	*File
	now    func() time.Time
	limits policy.Limits
}

// New returns the queue that is in a file.
func New(file *File, limits policy.Limits, now func() time.Time) *Queue {
	return &Queue{
		Now: now, Limits: limits, Rules: machine.NewRules(limits), IsImport: file.IsImport, Signals: make(chan struct{}, 1),
		db: &DB{file, now, limits}, inUse: make(chan struct{}, 1),
	}
}

// Read waits for its turn, and runs work outside any transaction.
func (q *Queue) Read(ctx context.Context, work func(*DB) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case q.inUse <- struct{}{}:
		defer func() { <-q.inUse }()
		return q.db.NoticeDamage(work(q.db))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Get is [Queue.Read] for work that returns a value.
func Get[T any](ctx context.Context, q *Queue, work func(*DB) (T, error)) (value T, err error) {
	err = q.Read(ctx, func(db *DB) error {
		value, err = work(db)
		return err
	})
	return value, err
}

// Write runs work in a transaction, and returns only after a durable commit.
func (q *Queue) Write(ctx context.Context, work func(*DB) error) error {
	return q.Read(ctx, func(db *DB) error { return db.Transact(func() error { return work(db) }) })
}

// Offer is a write that gives the uploader something new to send, and signals it.
func (q *Queue) Offer(ctx context.Context, work func(*DB) error) error {
	err := q.Write(ctx, work)
	if err == nil {
		q.Signal()
	}
	return err
}

// Signal puts a value in Signals, unless one is waiting there.
func (q *Queue) Signal() {
	select {
	case q.Signals <- struct{}{}:
	default:
	}
}
