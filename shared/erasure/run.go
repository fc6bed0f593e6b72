package erasure

import (
	"context"
	"errors"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// EraseRun erases a run's payloads. Once it returns nil no read shows them, and
// whatever it had no time to delete, the next pass will.
func (j Eraser) EraseRun(ctx context.Context, run store.Run) error {
	err := j.RunOnce(ctx, "erase-run", func(ctx context.Context, within *janitor.Pass) error {
		p := passOf(within)
		log, err := runlog.Open(ctx, p.Table, p.Archive, run)
		if err != nil {
			return err
		}
		hasStrays, err := p.HasStrays(ctx, run)
		if err != nil {
			return err
		}
		if log.Next == 0 && !hasStrays {
			return apierr.NotFound("there is no run %q in this account", run.ID)
		}
		if err := erasing.Keep(ctx, p.Archive, erasing.Record{Account: run.Account, RunID: run.ID, AskedAt: p.Now()}); err != nil {
			return err
		}
		if err = p.Drop(ctx, run, runlog.Drop{Erased: true}); err != nil && !errors.Is(err, retention.ErrNotHidden) {
			p.Log.WarnContext(ctx, "erasure left to the janitor", "error", err)
			return nil
		}
		return err
	})
	if err == nil {
		j.scrubAfterErasure(ctx)
	}
	return err
}

// scrubAfterErasure scrubs within the request that asked for an erasure. A
// failure does not fail the request: the need is stored, and the janitor meets it.
func (j Eraser) scrubAfterErasure(ctx context.Context) {
	if err := j.ScrubIfDue(ctx); err != nil {
		j.Log.WarnContext(ctx, "scrub left to the janitor", "error", err)
	}
}
