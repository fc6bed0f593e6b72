package outbox

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
)

// Run uploads until ctx ends, and returns its error, or until the file fails.
// It wakes on a new row, on SetOnline and Wake, and on its timer.
func (u *Uploader) Run(ctx context.Context) error {
	for {
		report, err := u.Step(ctx)
		if err != nil {
			return err
		}
		if u.poll > 0 {
			report.Next = min(report.Next, u.poll)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-u.box.wake:
		case <-time.After(report.Next):
		}
	}
}

// Step does what is due by the policy's timers: it uploads, looks for a
// restore, reports and prunes. Call it again after the report's Next, or sooner
// if rows are added.
func (u *Uploader) Step(ctx context.Context) (Report, error) {
	return u.inTurn(ctx, func(p *pass) error { return p.step(ctx) })
}

func (p *pass) step(ctx context.Context) error {
	if !p.isOffline() {
		if err := p.scheduled(ctx); err != nil {
			return err
		}
	}
	m, err := p.prune(ctx)
	if err != nil {
		return err
	}
	// Next is never above the longest backoff step, unless Retry-After asked,
	// so that a clock that jumps during the wait is soon noticed.
	longest := time.Duration(p.rules.LongestBackoff()) * time.Millisecond
	switch {
	case p.offline.Load():
		p.report.Next = longest
	case p.woken.Load():
		p.report.Next = 0
	case m.awaitsToken():
		p.report.Next = min(p.wait, tokenCheckEvery)
	default:
		p.report.Next = min(p.wait, max(longest, time.Duration(m.Pause(p.now()))*time.Millisecond))
	}
	return nil
}

func (p *pass) scheduled(ctx context.Context) error {
	if p.woken.Swap(false) {
		if err := p.wake(ctx, (*machine.Machine).Wake); err != nil {
			p.woken.Store(true)
			return err
		}
	}
	if err := p.begin(ctx); err != nil {
		return err
	}
	return p.run(ctx)
}

// timer is a wait by a clock that may jump.
type timer struct{ from, until time.Time }

func newTimer(now time.Time, wait time.Duration) timer { return timer{now, now.Add(wait)} }

// left is zero once the clock has gone back past the start: waiting for it to
// catch up could take years.
func (t timer) left(now time.Time) time.Duration {
	if now.Before(t.from) {
		return 0
	}
	return max(0, t.until.Sub(now))
}
