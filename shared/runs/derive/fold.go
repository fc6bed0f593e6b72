package derive

import (
	"context"
	"math"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// maxStepBytes bounds what a run adds to meters in one transaction, but for the event that passes it.
	maxStepBytes = 256 << 10
	// maxStepEvents commits a long log in parts, so that a deadline loses little.
	maxStepEvents = 10_000
)

// position names an event of a log: the first that a summary has not folded.
type position struct{ slot, offset int }

var endOfLog = position{slot: math.MaxInt}

func positionOf(run views.Run) position { return position{run.Slot, run.Offset} }

func (p position) before(other position) bool {
	return p.slot < other.slot || p.slot == other.slot && p.offset < other.offset
}

// step is the result of folding part of a run's log, before it is written.
type step struct {
	run      views.Run
	usage    usage.Tally // What it adds to the account's usage.
	counts   tally.Tally // What it adds to declared meters. Once the step is whole, usage is in it too.
	erases   bool        // It takes an erased account's groups away.
	events   int         // How many it has counted.
	sized    int         // The number of counts when their bytes were last added up.
	notices  []store.Put
	oldest   time.Time // When the first slot that was folded arrived.
	mayWrite bool      // It may mend the log, and keep figures. A check's does not.
	imports  bool      // Its first slot was imported.
	moved    bool      // It has something to write.
	more     bool      // It stopped at a bound, not at the end of the log.
	err      error     // What stopped it. All that was folded before that is good.
}

// isFull reports whether the step holds as much as one transaction takes.
func (s *step) isFull() bool {
	const maxUsageCells = 1000
	if s.events >= maxStepEvents || len(s.usage) >= maxUsageCells {
		return true
	}
	const sizeEvery = 64 // Adding the bytes up after every event would take quadratic time.
	if len(s.counts) < s.sized+sizeEvery {
		return false
	}
	if s.counts.Bytes() >= maxStepBytes {
		return true
	}
	s.sized = len(s.counts)
	return false
}

// count adds one of a slot's events to some meters.
func (s *step) count(slot *loadedSlot, i int, meters []*meter.Meter) {
	s.events++
	slot.count(i, meters, s.counts)
	slot.noteWorkflow(i, &s.run.Record)
}

// next returns a run's next step: a part of a replay if one is due, or else the fold of
// its next events, up to limit or as many as one transaction takes.
func (d *Deriver) next(ctx context.Context, c *catalog.Catalog, run views.Run, limit position) (s step) {
	before := runCounts(c, run)
	if at := dueReplay(c, run.Record); at != nil {
		s = d.replay(ctx, c, run, at)
	} else {
		// It folds either imported events or others, since only the others may be announced.
		s = d.foldWhile(ctx, c, step{run: run, mayWrite: true}, func(s *step, slot runlog.Slot) bool {
			return (!s.moved || slot.Imported() == s.imports) && !s.isFull() && positionOf(s.run).before(limit)
		})
		s.more = s.more || s.err == nil && dueReplay(c, s.run.Record) != nil
	}
	if s.run.Workflow != nil && !c.KeepsWorkflow(s.run.Anonymous) {
		s.run.Workflow, s.moved = nil, true
	}
	if !s.moved {
		return s
	}
	s.counts.AddAll(runCounts(c, s.run))
	s.counts.Subtract(before)
	return s
}

// foldWhile folds from the run's position on. It asks goOn before each event
// and each drop, with the slot that holds it, and stops when that returns false.
func (d *Deriver) foldWhile(ctx context.Context, c *catalog.Catalog, s step, goOn func(*step, runlog.Slot) bool) step {
	s.usage, s.counts = usage.Tally{}, tally.Tally{}
	reader := &runlog.Reader{Table: d.Table, Archive: d.Archive, Run: s.run.Name}
	for slot, err := range reader.Slots(ctx, s.run.Slot) {
		if !goOn(&s, slot) {
			s.more = true
			break
		}
		if err == nil {
			err = d.foldSlot(ctx, c, reader, &s, slot, goOn)
		}
		s.err = err
		if err != nil || s.more {
			break
		}
	}
	s.run.State.Trim()
	s.run.Flags = s.run.State.Flags(d.Rules)
	s.run.AddToUsage(s.usage)
	if s.run.Anonymous {
		s.counts = s.counts.Anonymous()
	}
	s.counts.AddAll(s.usage.Counts())
	return s
}

func (d *Deriver) foldSlot(ctx context.Context, c *catalog.Catalog, reader *runlog.Reader, s *step, slot runlog.Slot, goOn func(*step, runlog.Slot) bool) error {
	state := &s.run.State
	loaded, err := d.load(ctx, c, reader, slot, s.mayWrite)
	if err == nil && loaded.held && s.mayWrite {
		// The slot is corrected too, so that the outcome stays when its payload goes.
		if put, changed := slot.WithOutcomesReadAgain(loaded.events); changed {
			err = d.Table.Put(ctx, put)
		}
	}
	if err == nil && slot.Drop != (runlog.Drop{}) {
		err = d.applyDrop(ctx, reader, state, slot)
	}
	if err != nil {
		return err
	}
	if !s.moved {
		s.moved, s.oldest, s.imports = true, slot.Arrived, slot.Imported()
	}
	s.run.AccountErased = s.run.AccountErased || slot.Drop.Anonymous
	received, meters := usage.At(usage.Received, slot.Arrived.UnixMilli()), c.MetersOf(meter.Events, 0, s.run.Counted)
	for ; s.run.Offset < len(loaded.events); s.run.Offset++ {
		if !goOn(s, slot) {
			s.more = true
			return nil
		}
		state.Apply(loaded.events[s.run.Offset], received, d.Rules, s.usage)
		s.count(&loaded, s.run.Offset, meters)
	}
	s.run.Slot, s.run.Offset = slot.N+1, 0
	return nil
}

// applyDrop makes the summary's text again from the payloads that a drop leaves.
// That is also what a rebuild will find once the others are gone.
func (d *Deriver) applyDrop(ctx context.Context, reader *runlog.Reader, state *summary.State, drop runlog.Slot) error {
	if drop.Drop.Erased || state.Erased {
		state.Text, state.Erased = summary.Text{}, true
		return nil
	}
	var text summary.Text
	for slot, err := range reader.Slots(ctx, drop.Drop.Before) {
		if err != nil {
			return err
		}
		if slot.N >= drop.N {
			break
		}
		events, _, err := reader.Load(ctx, slot)
		if err != nil {
			return err
		}
		for _, e := range events {
			text.Apply(e, d.Rules)
		}
	}
	state.Text = text
	return nil
}
