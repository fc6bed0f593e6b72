package bulk

import (
	"cmp"
	"context"
	"slices"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// loader reads slots with their payloads. It lasts for one page, and reads each
// run's summary and each archive object once.
type loader struct {
	deps.Deps
	generation  views.Generation
	runs        map[store.Run]runFacts
	readers     map[source]*runlog.Reader
	objectBytes int
}

// source is where a slot's payloads are: one of a run's archive objects, or else the table.
type source struct {
	run    store.Run
	object runlog.Object
}

// loaded is a slot with what a page shows of it.
type loaded struct {
	runlog.Listed
	events     []event.Event // With payloads. It is empty if those are erased or expired.
	workflowID string
	runSince   string // See Event.
}

func newLoader(ctx context.Context, d deps.Deps) (*loader, error) {
	generations, err := views.ReadGenerations(ctx, d.Table)
	return &loader{Deps: d, generation: generations.Live, runs: map[store.Run]runFacts{}, readers: map[source]*runlog.Reader{}}, err
}

// load returns the slot of each entry. Damage is in the slot's Err, and any other failure is the error.
func (l *loader) load(ctx context.Context, entries []store.Item) ([]loaded, error) {
	listed, err := runlog.ReadListed(ctx, l.Table, entries)
	if err != nil {
		return nil, err
	}
	slots := make([]loaded, len(listed))
	var held []*loaded
	for i := range listed {
		if slots[i].Listed = listed[i]; listed[i].Err == nil && listed[i].Place != runlog.Dropped {
			held = append(held, &slots[i])
		}
	}
	if err := l.learnRuns(ctx, held); err != nil {
		return nil, err
	}
	for _, slot := range held {
		facts := l.runs[slot.Run]
		slot.workflowID, slot.Err = facts.workflowID, facts.err
	}
	held = slices.DeleteFunc(held, func(slot *loaded) bool { return slot.Err != nil || l.runs[slot.Run].drop.Covers(slot.N) })
	return slots, l.loadPayloads(ctx, held)
}

// loadPayloads fills in the slots' events, reading different sources side by side.
func (l *loader) loadPayloads(ctx context.Context, slots []*loaded) error {
	var readers []*runlog.Reader
	slotsOf := map[*runlog.Reader][]*loaded{}
	for _, slot := range slots {
		from := source{slot.Run, slot.Object}
		if l.readers[from] == nil {
			l.readers[from] = &runlog.Reader{Table: l.Table, Archive: l.Archive, Run: slot.Run}
		}
		reader := l.readers[from]
		if slotsOf[reader] == nil {
			readers = append(readers, reader)
			l.objectBytes -= reader.FetchedBytes() // It is counted again below.
		}
		slotsOf[reader] = append(slotsOf[reader], slot)
	}
	errs := l.Each(len(readers), func(i int) error {
		for _, slot := range slotsOf[readers[i]] {
			switch events, kept, err := readers[i].Load(ctx, slot.Slot); {
			case store.Unreadable(err):
				slot.Err = err
			case err != nil:
				return err
			case kept:
				slot.events = events
				if slot.runSince, err = runSince(ctx, readers[i], slot.Slot); err != nil {
					return err
				}
			}
		}
		return nil
	})
	for _, reader := range readers {
		l.objectBytes += reader.FetchedBytes()
	}
	return cmp.Or(errs...)
}
