package erasure

import (
	"context"
	"errors"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// applyEarlierErasures has the erasures that came before a new note take its object.
func (p pass) applyEarlierErasures(ctx context.Context, run store.Run) error {
	log, err := runlog.Open(ctx, p.Table, p.Archive, run)
	if err != nil {
		return err
	}
	if log.Drop.Erased {
		_, err := p.DeleteStraysOf(ctx, run)
		return err
	}
	record, err := erasing.Records.Read(ctx, p.Archive, erasing.RecordName(run.Account, ""))
	if errors.Is(err, store.ErrNoObject) {
		return nil
	} else if err != nil {
		return err
	}
	return p.orderAgain(ctx, record)
}

// eraseStrayRuns erases the runs that have a stray from before an account's erasure was asked for.
func (p pass) eraseStrayRuns(ctx context.Context, step erasing.Step) (erasing.Progress, error) {
	runs, next, err := p.StrayRuns(ctx, step, runsPerStep)
	if err != nil {
		return erasing.Progress{}, err
	}
	return erasing.Progress{Next: next, Erased: len(runs)}, p.takeRuns(ctx, step.Account, runs)
}
