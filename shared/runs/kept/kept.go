// Package kept stores what meters have taken from payloads that leave the table, so
// that a rebuild gives the same figures after they are erased or have expired.
package kept

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// maxPartBytes is by tally.Key.EntryBytes. An item holds under twice as much.
const maxPartBytes = 120 << 10

// item is some of what one slot's events gave the meters of one Version of the catalog.
type item struct {
	Version   catalog.Version `cbor:"1,keyasint"`
	Parts     []part          `cbor:"2,keyasint,omitempty"`
	Anonymous bool            `cbor:"3,keyasint,omitempty"` // Its account has been erased, and its groups are null.
}

type part struct {
	Seq      int    `cbor:"1,keyasint"`
	Tally    []byte `cbor:"2,keyasint,omitempty"`
	Workflow string `cbor:"3,keyasint,omitempty"`
}

var format = codec.Kind[item]{Name: "kept figures", Version: 1}

func partition(run store.Run) string { return store.Join("kept", run.Account, run.ID) }

// IsKey reports whether an item is one of kept figures.
func IsKey(key store.Key) bool { return strings.HasPrefix(key.Partition, "kept|") }

func slotName(n int) string { return fmt.Sprintf("%07d", n) }

func payloadMeters(c *catalog.Catalog) []*meter.Meter {
	return slices.DeleteFunc(c.MetersOf(meter.Events, 0, c.Version), func(m *meter.Meter) bool { return !m.ReadsPayload })
}

// Needed reports whether any meter takes something from a payload.
func Needed(c *catalog.Catalog) bool { return c.KeepsWorkflow(false) || len(payloadMeters(c)) > 0 }

// WorkflowOf returns the workflowId that an event gives its run, if it is a RunStarted.
func WorkflowOf(e event.Event) string {
	if e.Type != wire.RunStarted {
		return ""
	}
	return summary.Field(e.Payload, string(meter.WorkflowID))
}

// Write stores what a slot's events, which have their payloads, give the catalog's meters.
func Write(ctx context.Context, table store.Table, c *catalog.Catalog, slot runlog.Slot, events []event.Event) error {
	items, size := []item{{Version: c.Version}}, 0
	add := func(p part, bytes int) {
		if size += bytes; size > maxPartBytes && len(items[len(items)-1].Parts) > 0 {
			items, size = append(items, item{Version: c.Version}), bytes
		}
		items[len(items)-1].Parts = append(items[len(items)-1].Parts, p)
	}
	meters := payloadMeters(c)
	for i, e := range events {
		counts := tally.Tally{}
		for _, m := range meters {
			m.Count(meter.Event{Event: &events[i], RunID: slot.Run.ID, Arrived: slot.Arrived.UnixMilli()}, counts)
		}
		for _, some := range tally.Split(counts.Sorted(), maxPartBytes) {
			encoded := tally.Encode(some)
			add(part{Seq: e.Seq, Tally: encoded}, len(encoded))
		}
		if id := WorkflowOf(e); id != "" && c.KeepsWorkflow(false) {
			add(part{Seq: e.Seq, Workflow: id}, len(id))
		}
	}
	// The first item goes last, so a set that has one is whole.
	for n, it := range slices.Backward(items) {
		key := store.Key{Partition: partition(slot.Run), Sort: store.Join(slotName(slot.N), fmt.Sprintf("%09d", c.Version), fmt.Sprintf("%03d", n))}
		if err := format.Put(ctx, table, key, it, store.Any); err != nil {
			return fmt.Errorf("keep the figures of slot %d of %v: %w", slot.N, slot.Run, err)
		}
	}
	return nil
}

// WriteIfLacking is Write, unless all that the catalog's meters need of the slot is kept already.
func WriteIfLacking(ctx context.Context, table store.Table, c *catalog.Catalog, slot runlog.Slot, events []event.Event) error {
	held, err := Read(ctx, table, slot)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return err
	}
	newer := slices.Concat(c.MetersOf(meter.Events, held.Version, c.Version), c.MetersOf(meter.Runs, held.Version, c.Version))
	if err == nil && !slices.ContainsFunc(newer, func(m *meter.Meter) bool { return m.ReadsPayload || m.Source == meter.Runs }) {
		return nil
	}
	return Write(ctx, table, c, slot, events)
}

// Slot is what is kept of one slot's payloads.
type Slot struct {
	// Version says which meters it has. It is 0 if nothing was kept.
	Version   catalog.Version
	Entries   map[int][]tally.Entry // By seq.
	Workflows map[int]string
}

// Read returns the latest whole set that was written for a slot.
func Read(ctx context.Context, table store.Table, slot runlog.Slot) (kept Slot, err error) {
	for items, err := range store.Items(ctx, table, store.Under(partition(slot.Run), slotName(slot.N))) {
		for _, stored := range items {
			err = cmp.Or(err, kept.add(stored))
		}
		if err != nil {
			return kept, fmt.Errorf("read the kept figures of slot %d of %v: %w", slot.N, slot.Run, err)
		}
	}
	return kept, nil
}

func (s *Slot) add(stored store.Item) error {
	it, err := format.Open(stored)
	if isFirst := strings.HasSuffix(stored.Key.Sort, "|000"); isFirst {
		*s = Slot{Version: it.Version, Entries: map[int][]tally.Entry{}, Workflows: map[int]string{}}
	}
	for _, p := range it.Parts {
		if err != nil || it.Version != s.Version {
			break
		}
		var entries []tally.Entry
		entries, err = tally.Decode(p.Tally)
		s.Entries[p.Seq], s.Workflows[p.Seq] = append(s.Entries[p.Seq], entries...), cmp.Or(s.Workflows[p.Seq], p.Workflow)
	}
	return err
}

// Anonymize turns the groups in all that is kept of a run into null. It returns true if that changed anything.
// Call it only once derive has done the same to the run's figures, for which it needs the groups.
func Anonymize(ctx context.Context, table store.Table, c *catalog.Catalog, run store.Run) (changed bool, err error) {
	for items, err := range store.Items(ctx, table, store.Range{Partition: partition(run)}) {
		if err != nil {
			return changed, fmt.Errorf("read the kept figures of %v: %w", run, err)
		}
		for _, stored := range items {
			it, err := format.Open(stored)
			if errors.Is(err, store.ErrDamaged) {
				err = table.Delete(ctx, stored.Key, store.Any)
			} else if err == nil && !it.Anonymous {
				changed, err = true, format.Put(ctx, table, stored.Key, it.anonymous(c), store.Any)
			}
			if err != nil {
				return changed, fmt.Errorf("erase the groups of %v: %w", run, err)
			}
		}
	}
	return changed, nil
}

func (it item) anonymous(c *catalog.Catalog) item {
	for i, p := range it.Parts {
		entries, _ := tally.Decode(p.Tally) // What cannot be read is dropped.
		counts := tally.Tally{}
		counts.AddEntries(entries)
		it.Parts[i].Tally = tally.Encode(counts.Anonymous().Sorted())
		if !c.KeepsWorkflow(true) {
			it.Parts[i].Workflow = ""
		}
	}
	it.Anonymous = true
	return it
}

// Purge takes out of one item what only changed and deleted meters needed. Before it takes a workflow it calls
// derive, which returns the catalog that it went by: a summary must not keep one that a rebuild would not find.
func Purge(ctx context.Context, table store.Table, c *catalog.Catalog, key store.Key, derive func(store.Run) (*catalog.Catalog, error)) error {
	it, rev, err := format.Get(ctx, table, key)
	isSpare := func(p part) bool { return p.Workflow != "" && !c.KeepsWorkflow(it.Anonymous) }
	if names := store.Split(key.Partition); err == nil && len(names) == 3 && slices.ContainsFunc(it.Parts, isSpare) {
		c, err = derive(store.Run{Account: names[1], ID: names[2]})
	}
	if err != nil {
		return err
	}
	changed := false
	for i, p := range it.Parts {
		entries, _ := tally.Decode(p.Tally) // What cannot be read stays, and is reported by a rebuild.
		if left := slices.DeleteFunc(entries, func(e tally.Entry) bool { return c.IsRetired(e.Key.Meter()) }); len(left) < len(entries) {
			it.Parts[i].Tally, changed = tally.Encode(left), true
		}
		if isSpare(p) {
			it.Parts[i].Workflow, changed = "", true
		}
	}
	if !changed {
		return nil
	}
	return format.Put(ctx, table, key, it, rev)
}
