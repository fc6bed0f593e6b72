package outbox

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// pass is one run of the uploader's loop.
type pass struct {
	*Uploader
	report Report
	// wait is how long the machine asked to wait when the pass ended.
	wait time.Duration
	// choreFailure is why an ask or a report failed. That affects no row.
	choreFailure error
	// renamed is true once the device has taken a new id in this pass.
	renamed bool
}

// run does what the machine says, until it says to wait.
func (p *pass) run(ctx context.Context) error {
	for !p.isOffline() {
		var action machine.Action
		err := p.box.read(ctx, func(db *database) error {
			m, err := db.recall(p.rules)
			if err != nil {
				return err
			}
			now := p.now()
			view, err := db.view(m, now)
			action = m.Next(now, view)
			return err
		})
		if err != nil {
			return wrap(err, "read the queue")
		}
		switch action.Verb {
		case machine.Send:
			err = p.upload(ctx, action)
		case machine.Ask:
			err = p.ask(ctx, action)
		case machine.Report:
			err = p.sendReport(ctx)
		case machine.Wait:
			p.wait = time.Duration(action.Wait) * time.Millisecond
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isOffline reports whether the host has no connectivity, which ends the pass.
func (p *pass) isOffline() bool {
	offline := p.offline.Load()
	if offline && p.report.Failure == nil {
		p.report.Failure = ErrOffline
	}
	return offline
}

// upload makes one request with rows, and records what came of it.
func (p *pass) upload(ctx context.Context, action machine.Action) error {
	owner, ex, err := p.identify(ctx)
	if err != nil {
		return err
	}
	var b *batch
	err = p.record(ctx, func(db *database) (err error) {
		if b, err = p.load(db, action); err != nil || b == nil || owner == "" {
			return err
		}
		return b.leave(db)
	})
	if err != nil || b == nil {
		return wrap(err, "prepare an upload")
	}
	if owner != "" { // Otherwise the failure to learn it is settled as the upload's own.
		ex = p.client.Post(ctx, p.box.pathFor(b), owner, b.encode())
	}
	if err := interrupted(ctx, ex); err != nil {
		return err
	}
	outcome := policy.Judge(policy.Request{IDs: b.ids(), Owner: owner}, ex.Reply)
	if !outcome.Answered && p.isOffline() {
		return nil // Connectivity went meanwhile, which is not held against the rows.
	}
	// What the service said is recorded even if the caller has given up since.
	err = p.record(context.WithoutCancel(ctx), func(db *database) error { return p.settle(db, b, outcome, ex) })
	if err == nil && p.onProgress != nil {
		p.onProgress(p.report)
	}
	return wrap(err, "record the outcome of an upload")
}

// record is a transaction that adds to the pass's report only if it commits.
func (p *pass) record(ctx context.Context, work func(*database) error) error {
	before := p.report
	err := p.box.write(ctx, work)
	if err != nil {
		p.report = before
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

func (u *Uploader) now() int64 { return u.box.now().UnixMilli() }
