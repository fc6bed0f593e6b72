package upload

import (
	"cmp"
	"context"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
)

// Step does what is due by the timers, and sets the report's Next.
func (p *Pass) Step(ctx context.Context) error {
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
	longest := time.Duration(p.Rules.LongestBackoff()) * time.Millisecond
	switch {
	case p.Offline.Load():
		p.Report.Next = longest
	case p.Woken.Load():
		p.Report.Next = 0
	case awaitsToken(m):
		p.Report.Next = min(p.Wait, tokenCheckEvery)
	default:
		p.Report.Next = min(p.Wait, max(longest, time.Duration(m.Pause(p.now()))*time.Millisecond))
	}
	return nil
}

func (p *Pass) scheduled(ctx context.Context) error {
	if p.Woken.Swap(false) {
		if err := p.wake(ctx, (*machine.Machine).Wake); err != nil {
			p.Woken.Store(true)
			return err
		}
	}
	if err := p.begin(ctx); err != nil {
		return err
	}
	return p.run(ctx)
}

// Sync does what is due now, whatever the timers say.
func (p *Pass) Sync(ctx context.Context) error {
	if p.isOffline() {
		return nil
	}
	if err := p.wake(ctx, (*machine.Machine).Force); err != nil {
		return err
	}
	if err := p.begin(ctx); err != nil {
		return err
	}
	return p.run(ctx)
}

// Finish is the last pass of a program that is about to exit.
func (p *Pass) Finish(ctx context.Context) error {
	err := p.Queue.Adjust(ctx, p.Rules, func(_ *queue.DB, m *queue.Memory) error {
		m.Leave(!p.vouchedFor)
		return nil
	})
	if err != nil {
		return err
	}
	if err := p.run(ctx); err != nil {
		return err
	}
	p.Report.Failure = cmp.Or(p.Report.Failure, p.choreFailure)
	_, err = p.prune(ctx)
	return err
}

// prune deletes the rows that have been kept long enough by the device's clock
// and by the service's, as of its last answer that held the marks. It returns
// the memory that it went by.
func (p *Pass) prune(ctx context.Context) (*queue.Memory, error) {
	m, err := p.recall(ctx)
	if err == nil {
		_, err = p.Queue.PruneByBothClocks(ctx, p.now()-p.Rules.KeepSent, m.VouchedAt-p.Rules.KeepSent)
	}
	return m, err
}
