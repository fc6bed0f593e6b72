package derive

import (
	"context"
	"math"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// maxStepCells keeps one run's counters within one transaction. The event
	// that passes it adds at most three more.
	maxStepCells = 80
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
	run        views.Run
	delta      usage.Tally // What it adds to the account's usage.
	notices    []store.Put
	oldest     time.Time // When the first slot that was folded arrived.
	mendsSlots bool      // It may write to the log. A check's does not.
	imports    bool      // Its first slot was imported.
	moved      bool      // It folded something.
	more       bool      // It stopped at a bound, not at the end of the log.
	err        error     // What stopped it. All that was folded before that is good.
}

// fold folds the next events of a run, up to limit or as many as one transaction takes.
// It folds either imported events or others, since only the others may be announced.
func (d *Deriver) fold(ctx context.Context, run views.Run, limit position) step {
	before := run.State.Events
	return d.foldWhile(ctx, step{run: run, mendsSlots: true}, func(s *step, slot runlog.Slot) bool {
		if s.moved && slot.Imported() != s.imports {
			return false
		}
		return len(s.delta) < maxStepCells && s.run.State.Events-before < maxStepEvents && positionOf(s.run).before(limit)
	})
}

// foldWhile folds from the run's position on. It asks goOn before each event
// and each drop, with the slot that holds it, and stops when that returns false.
func (d *Deriver) foldWhile(ctx context.Context, s step, goOn func(*step, runlog.Slot) bool) step {
	run := s.run
	s.delta = usage.Tally{}
	reader := &runlog.Reader{Table: d.Table, Archive: d.Archive, Run: run.Name}
	for slot, err := range reader.Slots(ctx, run.Slot) {
		if !goOn(&s, slot) {
			s.more = true
			break
		}
		if err == nil {
			err = d.foldSlot(ctx, reader, &s, slot, goOn)
		}
		s.err = err
		if err != nil || s.more {
			break
		}
	}
	s.run.State.Trim()
	s.run.Flags = s.run.State.Flags(d.Rules)
	s.run.AddToLedger(s.delta)
	return s
}

func (d *Deriver) foldSlot(ctx context.Context, reader *runlog.Reader, s *step, slot runlog.Slot, goOn func(*step, runlog.Slot) bool) error {
	state := &s.run.State
	events, held, err := reader.Load(ctx, slot)
	if err == nil && held && s.mendsSlots {
		// The slot is corrected too, so that the outcome stays when its payload goes.
		if put, changed := slot.WithOutcomesReadAgain(events); changed {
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
	received := usage.At(usage.Received, slot.Arrived.UnixMilli())
	for ; s.run.Offset < len(events); s.run.Offset++ {
		if !goOn(s, slot) {
			s.more = true
			return nil
		}
		state.Apply(events[s.run.Offset], received, d.Rules, s.delta)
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
