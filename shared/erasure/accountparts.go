package erasure

import (
	"context"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
)

// runsPerStep is small enough for a step to fit in the request that asks for the erasure.
const runsPerStep = 100

// accountDrop is the drop with which an account's erasure takes a run.
var accountDrop = runlog.Drop{Erased: true, Anonymous: true}

// accountPart is one kind of thing that an account holds.
type accountPart struct {
	name  string // It is stored with an erasure's progress.
	erase func(context.Context, erasing.Step) (erasing.Progress, error)
}

// accountParts lists all that an account's erasure removes. Parts may be added or reordered.
func (p pass) accountParts() []accountPart {
	held := shop.New(p.Deps)
	return []accountPart{
		{"listed-runs", p.eraseListedRuns},
		{"lagging-runs", p.eraseLaggingRuns},
		{"stray-runs", p.eraseStrayRuns},
		{"till-records", held.Erase},
		{"voids", held.EraseVoids},
		{"devices", devices.Store{Deps: p.Deps}.Erase},
		{"pairing-codes", access.Service{Deps: p.Deps}.EraseCodes},
		{"products", held.EraseProducts},
	}
}

// eraseListedRuns erases the runs that have a summary.
func (p pass) eraseListedRuns(ctx context.Context, step erasing.Step) (erasing.Progress, error) {
	page, err := views.Live(ctx, p.Table, func(gen views.Generation) (store.Page, error) {
		listed := views.Listed(gen, step.Account, event.MinMillis, event.MaxMillis).After(step.After)
		listed.Limit = runsPerStep
		return p.Table.QueryIndex(ctx, listed)
	})
	if err != nil {
		return erasing.Progress{}, fmt.Errorf("list the runs of account %q: %w", step.Account, err)
	}
	found, err := p.eraseRuns(ctx, step, views.RunsOf(page.Items))
	return erasing.Progress{Next: page.Next(), Erased: found}, err
}

// eraseLaggingRuns erases the runs that could not be derived, and so may have no summary.
func (p pass) eraseLaggingRuns(ctx context.Context, step erasing.Step) (erasing.Progress, error) {
	lagging := store.Under(views.LaggingPartition, step.Account).After(step.After)
	lagging.Limit = runsPerStep
	page, err := p.Table.Query(ctx, lagging)
	if err != nil {
		return erasing.Progress{}, fmt.Errorf("list the lagging runs of account %q: %w", step.Account, err)
	}
	found, err := p.eraseRuns(ctx, step, janitor.RunsInKeys(page.Items))
	return erasing.Progress{Next: page.Next(), Erased: found}, err
}

// eraseRuns erases those of runs that need it. It returns how many did, or could
// not be read, since either calls for another round.
func (p pass) eraseRuns(ctx context.Context, step erasing.Step, runs []store.Run) (found int, err error) {
	needed, failed := make([]bool, len(runs)), make([]bool, len(runs))
	p.EachRun(ctx, runs, func(i int) (_ bool, err error) {
		needed[i], err = p.needsErasure(ctx, step, runs[i])
		failed[i] = err != nil
		return false, err
	})
	var due []store.Run
	for i, run := range runs {
		if needed[i] {
			due = append(due, run)
		}
		if needed[i] || failed[i] {
			found++
		}
	}
	return found, p.takeRuns(ctx, step.Account, due)
}

// takeRuns records that an account's erasure takes some runs, and erases them.
func (p pass) takeRuns(ctx context.Context, account string, runs []store.Run) error {
	taken := erasing.Taken{Account: account}
	for _, run := range runs {
		taken.Runs = append(taken.Runs, run.ID)
	}
	if err := erasing.KeepTaken(ctx, p.Archive, taken); err != nil {
		return err
	}
	p.EachRun(ctx, runs, func(i int) (bool, error) { return true, p.Drop(ctx, runs[i], accountDrop) })
	return ctx.Err()
}

// needsErasure reports whether a run began before the request, and is not yet erased with its account.
func (p pass) needsErasure(ctx context.Context, step erasing.Step, run store.Run) (bool, error) {
	log, err := runlog.Open(ctx, p.Table, p.Archive, run)
	if err != nil || log.Drop.Anonymous {
		return false, err
	}
	first, err := log.Slot(ctx, 0)
	return err == nil && step.Covers(first.Arrived), err
}
