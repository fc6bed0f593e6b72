package derive

import (
	"context"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/kept"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// loadedSlot is a slot with its payloads, or with what was kept of them.
type loadedSlot struct {
	runlog.Slot
	events []event.Event
	held   bool // It has its payloads.
	kept   kept.Slot
}

// load reads a slot for counting. If it may write, it first keeps what archived payloads
// give the meters, since another table that shares the archive may delete them at any time.
func (d *Deriver) load(ctx context.Context, c *catalog.Catalog, reader *runlog.Reader, slot runlog.Slot, mayWrite bool) (l loadedSlot, err error) {
	l.Slot = slot
	switch l.events, l.held, err = reader.Load(ctx, slot); {
	case err != nil || len(l.events) == 0 || !kept.Needed(c):
	case !l.held:
		l.kept, err = kept.Read(ctx, d.Table, slot)
	case slot.Place == runlog.Archived && mayWrite:
		err = kept.WriteIfLacking(ctx, d.Table, c, slot, l.events)
	}
	return l, err
}

// count adds to a tally what one of the slot's events gives some meters.
func (l *loadedSlot) count(i int, meters []*meter.Meter, into tally.Tally) {
	e := &l.events[i]
	for _, m := range meters {
		if l.held || !m.ReadsPayload || !l.kept.Version.Covers(m.ID) {
			m.Count(meter.Event{Event: e, RunID: l.Run.ID, Arrived: l.Arrived.UnixMilli(), PayloadGone: !l.held}, into)
			continue
		}
		for _, entry := range l.kept.Entries[e.Seq] {
			if entry.Key.Meter() == m.ID {
				into.Add(entry.Key, entry.Count)
			}
		}
	}
}

// noteWorkflow takes a run's workflow from one of the slot's events, if that is its lowest RunStarted so far.
func (l *loadedSlot) noteWorkflow(i int, run *views.Record) {
	if e := l.events[i]; e.Type == wire.RunStarted && (run.Workflow == nil || e.Seq < run.Workflow.Seq) {
		run.Workflow = &views.Workflow{Seq: e.Seq, ID: l.kept.Workflows[e.Seq]}
		if l.held {
			run.Workflow.ID = kept.WorkflowOf(e)
		}
	}
}

// runCounts returns what a run, as its record stands, has in the meters of runs.
func runCounts(c *catalog.Catalog, run views.Run) tally.Tally {
	counts, end := tally.Tally{}, run.State.LastEnd
	if end == nil {
		return counts
	}
	row := meter.Run{ID: run.Name.ID, Status: end.Outcome, Events: run.State.Events, Started: run.State.StartedMillis(), Finished: end.Millis}
	if run.Workflow != nil {
		row.WorkflowID = run.Workflow.ID
	}
	for _, m := range c.MetersOf(meter.Runs, 0, run.Counted) {
		m.Count(row, counts)
	}
	if run.Anonymous {
		return counts.Anonymous()
	}
	return counts
}

// dueReplay returns the replay that must end before the run folds more, or nil.
func dueReplay(c *catalog.Catalog, run views.Record) *views.Replay {
	switch {
	case run.Replay != nil:
		return new(*run.Replay)
	case run.AccountErased && !run.Anonymous:
		return &views.Replay{Version: run.Counted}
	case lacksMeters(c, run, c.Version):
		return &views.Replay{Version: c.Version}
	}
	return nil
}

// lacksMeters reports whether a run is yet to be counted in a meter that some Version of c has.
func lacksMeters(c *catalog.Catalog, run views.Record, upTo catalog.Version) bool {
	return len(c.MetersOf(meter.Events, run.Counted, upTo))+len(c.MetersOf(meter.Runs, run.Counted, upTo)) > 0
}

// replay goes again through some of the events that a run has folded. It adds them to
// the meters that are newer than the run's summary, or moves them to the null groups.
func (d *Deriver) replay(ctx context.Context, c *catalog.Catalog, run views.Run, at *views.Replay) step {
	s := step{run: run, counts: tally.Tally{}, mayWrite: true, moved: true, more: true, erases: at.Version == run.Counted}
	meters := c.MetersOf(meter.Events, run.Counted, at.Version)
	if s.erases {
		meters = slices.DeleteFunc(c.MetersOf(meter.Events, 0, run.Counted), func(m *meter.Meter) bool { return len(m.By) == 0 })
	}
	ended := true
	if len(meters) > 0 || !s.erases && c.KeepsWorkflow(run.Anonymous) {
		var err error
		if ended, err = d.replayEvents(ctx, c, &s, at, meters); err != nil {
			return step{err: err}
		}
	}
	if s.erases {
		grouped := s.counts
		s.counts = grouped.Anonymous()
		s.counts.Subtract(grouped)
	} else if run.Anonymous {
		s.counts = s.counts.Anonymous()
	}
	if s.run.Replay = at; ended {
		s.run.Replay, s.run.Counted, s.run.Anonymous = nil, at.Version, run.Anonymous || s.erases
	}
	return s
}

// replayEvents counts events from a replay's place on, as many as one transaction takes. It returns true if it reached the run's position.
func (d *Deriver) replayEvents(ctx context.Context, c *catalog.Catalog, s *step, at *views.Replay, meters []*meter.Meter) (ended bool, err error) {
	isFolded := func() bool { return position{at.Slot, at.Offset}.before(positionOf(s.run)) }
	reader := &runlog.Reader{Table: d.Table, Archive: d.Archive, Run: s.run.Name}
	for slot, err := range reader.Slots(ctx, at.Slot) {
		if !isFolded() {
			break
		}
		var loaded loadedSlot
		if err == nil {
			loaded, err = d.load(ctx, c, reader, slot, s.mayWrite)
		}
		if err != nil {
			return false, err
		}
		for ; at.Offset < len(loaded.events); at.Offset++ {
			if !isFolded() || s.isFull() {
				return !isFolded(), nil
			}
			s.count(&loaded, at.Offset, meters)
		}
		at.Slot, at.Offset = slot.N+1, 0
	}
	return true, nil
}
