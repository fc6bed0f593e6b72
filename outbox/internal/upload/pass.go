// Package upload makes one pass over the queue. It asks the machine what to do,
// makes that request, and has the queue store what came of it, until the machine says to wait.
package upload

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// ErrOffline is a pass's Failure while the host reports no connectivity.
var ErrOffline = errors.New("the device is offline")

// Sender is what the passes of one uploader share. They must take turns.
type Sender struct {
	Queue      *queue.Queue
	Rules      machine.Rules
	Client     *client.Client
	Random     func() float64
	OnProgress func(Report)
	Device     wire.DeviceReport // What every report starts from.
	// Offline and Woken may be set during a pass.
	Offline, Woken atomic.Bool

	vouchedFor bool // An acknowledgment has shown this uploader that no restore is unnoticed.
	metDamage  bool // The last pass ended with damage.
	tokenCheck timer
}

// Report is what one pass did, as outbox.Report describes it.
type Report struct {
	Sent, Parked, Repaired int
	Failure                error
	Next                   time.Duration
}

// Pass is one run of the uploader's loop.
type Pass struct {
	*Sender
	Report Report
	// Wait is how long the machine asked to wait when the pass ended.
	Wait time.Duration
	// choreFailure is why an ask or a report failed. That affects no row.
	choreFailure error
	// renamed is true once the device has taken a new id in this pass.
	renamed bool
}

// run does what the machine says, until it says to wait.
func (p *Pass) run(ctx context.Context) error {
	for !p.isOffline() {
		var action machine.Action
		err := p.Queue.Read(ctx, func(db *queue.DB) error {
			m, err := db.Recall(p.Rules)
			if err != nil {
				return err
			}
			now := p.now()
			view, err := db.View(m, now)
			action = m.Next(now, view)
			return err
		})
		if err != nil {
			return fmt.Errorf("read the queue: %w", err)
		}
		switch action.Verb {
		case machine.Send:
			err = p.upload(ctx, action)
		case machine.Ask:
			err = p.ask(ctx, action)
		case machine.Report:
			err = p.sendReport(ctx)
		case machine.Wait:
			p.Wait = time.Duration(action.Wait) * time.Millisecond
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isOffline reports whether the host has no connectivity, which ends the pass.
func (p *Pass) isOffline() bool {
	offline := p.Offline.Load()
	if offline && p.Report.Failure == nil {
		p.Report.Failure = ErrOffline
	}
	return offline
}

// upload makes one request with rows, and records what came of it.
func (p *Pass) upload(ctx context.Context, action machine.Action) error {
	owner, ex, err := p.identify(ctx)
	if err != nil {
		return err
	}
	var b *batch
	err = p.record(ctx, func(db *queue.DB) (err error) {
		if b, err = p.load(db, action); err != nil || b == nil || owner == "" {
			return err
		}
		return b.leave(db)
	})
	if err != nil {
		return fmt.Errorf("prepare an upload: %w", err)
	} else if b == nil {
		return nil
	}
	if owner != "" { // Otherwise the failure to learn it is settled as the upload's own.
		ex = p.Client.Post(ctx, b.path(p.Queue.IsImport), owner, b.encode())
	}
	if err := interrupted(ctx, ex); err != nil {
		return err
	}
	outcome := policy.Judge(policy.Request{IDs: b.ids(), Owner: owner}, ex.Reply)
	if !outcome.Answered && p.isOffline() {
		return nil // Connectivity went meanwhile, which is not held against the rows.
	}
	// What the service said is recorded even if the caller has given up since.
	err = p.record(context.WithoutCancel(ctx), func(db *queue.DB) error { return p.settle(db, b, outcome, ex) })
	if err != nil {
		return fmt.Errorf("record the outcome of an upload: %w", err)
	}
	if p.OnProgress != nil {
		p.OnProgress(p.Report)
	}
	return nil
}

// record is a transaction that adds to the pass's report only if it commits.
func (p *Pass) record(ctx context.Context, work func(*queue.DB) error) error {
	before := p.Report
	err := p.Queue.Write(ctx, work)
	if err != nil {
		p.Report = before
	}
	return err
}

// interrupted returns the context's error if that is why no reply came.
func interrupted(ctx context.Context, ex client.Exchange) error {
	if ex.Status == 0 {
		return ctx.Err()
	}
	return nil
}

func (p *Pass) recall(ctx context.Context) (*queue.Memory, error) {
	m, err := queue.Get(ctx, p.Queue, func(db *queue.DB) (*queue.Memory, error) { return db.Recall(p.Rules) })
	if err != nil {
		return nil, fmt.Errorf("read the uploader's state: %w", err)
	}
	return m, nil
}

func (p *Pass) now() int64 { return p.Queue.Now().UnixMilli() }
