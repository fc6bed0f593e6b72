package bulk

import (
	"context"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// runFacts is what a page needs to know of a whole run.
type runFacts struct {
	workflowID string
	drop       runlog.Drop // An erasure hides payloads before they have left their slots.
	err        error       // Set if damage keeps the rest from being known.
}

// learnRuns adds the slots' runs to l.runs.
func (l *loader) learnRuns(ctx context.Context, slots []*loaded) error {
	var names []store.Run
	for _, slot := range slots {
		if _, known := l.runs[slot.Run]; !known && !slices.Contains(names, slot.Run) {
			names = append(names, slot.Run)
		}
	}
	if len(names) == 0 {
		return nil
	}
	runs, err := views.Read(ctx, l.Table, l.generation, names...)
	if err != nil {
		return err
	}
	facts := make([]runFacts, len(runs))
	errs := l.Each(len(runs), func(i int) (err error) {
		facts[i], err = l.factsOf(ctx, runs[i])
		return err
	})
	for i, name := range names {
		if facts[i].err = errs[i]; errs[i] != nil && !store.Unreadable(errs[i]) {
			return errs[i]
		}
		l.runs[name] = facts[i]
	}
	return nil
}

// factsOf goes by the run's summary. If that has no RunStarted, because it lags
// or is damaged, the rest of the log is read too.
func (l *loader) factsOf(ctx context.Context, run views.Run) (runFacts, error) {
	if run.Err != nil {
		run.Record = views.Record{}
	}
	text, facts := &run.State.Text, runFacts{drop: runlog.Drop{Erased: run.State.Erased}}
	if text.Workflow == nil && !run.State.Erased {
		reader := &runlog.Reader{Table: l.Table, Archive: l.Archive, Run: run.Name}
		for slot, err := range reader.Slots(ctx, run.Slot) {
			var starts []event.Event
			if err == nil && slices.ContainsFunc(slot.Events, isStart) {
				starts, _, err = reader.LoadOnly(ctx, slot, isStart)
			}
			if err != nil {
				return facts, err
			}
			for _, start := range starts {
				text.Apply(start, summary.Rules{})
			}
			facts.drop = facts.drop.And(slot.Drop)
		}
	}
	if text.Workflow != nil {
		facts.workflowID = text.Workflow.Text
	}
	return facts, nil
}

func isStart(e event.Event) bool { return e.Type == wire.RunStarted }

// runSince returns Event.RunSince for a slot.
func runSince(ctx context.Context, reader *runlog.Reader, slot runlog.Slot) (string, error) {
	if slot.N == 0 || !slices.ContainsFunc(slot.Events, isStart) {
		return "", nil
	}
	first, err := reader.Slot(ctx, 0)
	if store.Unreadable(err) {
		return wire.FormatTime(time.Unix(0, 0)), nil
	}
	return wire.FormatTime(first.Arrived), err
}
