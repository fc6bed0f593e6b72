package views

import (
	"context"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

const (
	summaryKind = "sum"
	flaggedKind = "flagged"

	maxUsageCells = 600 // Fifty years of months.
)

var flaggedFormat = codec.Kind[struct{}]{Name: "flagged entry", Version: 1}

var recordFormat = codec.Kind[Record]{Name: "summary", Version: 2}

// Record is all that is derived for one run in one generation.
type Record struct {
	// The first event not folded yet. A slot can add more to meters than one
	// transaction holds, so the position can be inside one.
	Slot   int `cbor:"1,keyasint"`
	Offset int `cbor:"2,keyasint,omitempty"`

	State summary.State  `cbor:"3,keyasint"`
	Flags []summary.Flag `cbor:"4,keyasint,omitempty"`

	// Usage is what the run has added to usage, so that a rebuild can carry
	// over a run that it cannot read. UsageFull means that it grew too large to keep.
	Usage     usage.Tally `cbor:"5,keyasint,omitempty"`
	UsageFull bool        `cbor:"6,keyasint,omitempty"`

	// Counted says which declared meters the events before the position are in. One of version 1 is in none.
	Counted catalog.Version `cbor:"7,keyasint,omitempty"`
	// Workflow is from the lowest RunStarted. It is here only while a meter needs it, and then outlives the payload.
	Workflow *Workflow `cbor:"8,keyasint,omitempty"`
	// AccountErased is set once that drop is folded, and Anonymous once the run's groups have been turned into null.
	AccountErased bool `cbor:"9,keyasint,omitempty"`
	Anonymous     bool `cbor:"10,keyasint,omitempty"`
	// Replay is set while the events before the position are being gone through again.
	Replay *Replay `cbor:"11,keyasint,omitempty"`
}

// Workflow is what a RunStarted said.
type Workflow struct {
	Seq int    `cbor:"1,keyasint"`
	ID  string `cbor:"2,keyasint,omitempty"`
}

// Replay is how far a run's events have been added to newer meters, or made anonymous.
type Replay struct {
	// Version is what Counted becomes at its end. If it is that already, the replay makes the run anonymous.
	Version catalog.Version `cbor:"1,keyasint"`
	Slot    int             `cbor:"2,keyasint,omitempty"`
	Offset  int             `cbor:"3,keyasint,omitempty"`
}

// CatalogNeeded returns the least Version of the catalog that has all the run's meters.
func (r *Record) CatalogNeeded() catalog.Version {
	if r.Replay != nil {
		return r.Replay.Version
	}
	return r.Counted
}

// AddToUsage records a change in the run's usage.
func (r *Record) AddToUsage(delta usage.Tally) {
	if r.Usage == nil {
		r.Usage = usage.Tally{}
	}
	r.Usage.AddAll(delta)
	if r.UsageFull || len(r.Usage) > maxUsageCells {
		r.Usage, r.UsageFull = nil, true
	}
}

// Run is a Record and its place in the table.
type Run struct {
	Record
	Name       store.Run
	Generation Generation
	Rev        store.Rev // store.Absent until the run is first derived.
	Err        error     // Set if the stored record cannot be read.

	listedAsFlagged bool
}

// SummaryPartition holds a run's records of all generations, where an erasure can find them.
func SummaryPartition(run store.Run) string { return store.Join(summaryKind, run.Account, run.ID) }

func (r *Run) key() store.Key {
	return store.Key{Partition: SummaryPartition(r.Name), Sort: r.Generation.String()}
}

// RunOf names the run whose record is at a key, if one is.
func RunOf(key store.Key) (store.Run, bool) {
	names := store.Split(key.Partition)
	if len(names) != 3 || names[0] != summaryKind {
		return store.Run{}, false
	}
	return store.Run{Account: names[1], ID: names[2]}, true
}

// RunsOf lists the distinct runs that index entries point to.
func RunsOf(entries []store.Item) []store.Run {
	var runs []store.Run
	for _, entry := range entries {
		if run, ok := RunOf(entry.Key); ok && !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
	}
	return runs
}

// Read returns a Run for each of some distinct names, derived yet or not.
func Read(ctx context.Context, table store.Table, gen Generation, names ...store.Run) ([]Run, error) {
	runs := make([]Run, len(names))
	keys := make([]store.Key, len(names))
	for i, name := range names {
		runs[i] = Run{Name: name, Generation: gen}
		keys[i] = runs[i].key()
	}
	items, err := table.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read summaries: %w", err)
	}
	for i := range runs {
		if len(items) == 0 || items[0].Key != keys[i] {
			continue
		}
		r := &runs[i]
		if r.Record, err = recordFormat.Open(items[0]); err != nil {
			r.Err = fmt.Errorf("read the summary of %v, which a rebuild makes again: %w", r.Name, err)
		}
		r.Rev, r.listedAsFlagged, items = items[0].Rev, len(r.Flags) > 0, items[1:]
	}
	return runs, nil
}

// ReadOne is Read for one run, with an unreadable record as an error.
func ReadOne(ctx context.Context, table store.Table, gen Generation, name store.Run) (Run, error) {
	runs, err := Read(ctx, table, gen, name)
	if err != nil {
		return Run{}, err
	}
	return runs[0], runs[0].Err
}

// AddTo adds the writes that store r, on condition that nobody else has since it was read.
func (r *Run) AddTo(tx *store.Tx) {
	item := recordFormat.Item(r.key(), r.Record)
	item.Index = r.ListKey()
	tx.Puts = append(tx.Puts, store.Put{Item: item, If: r.Rev})

	flagged := store.Key{Partition: Flagged(r.Generation).Partition, Sort: r.Name.SortKey()}
	switch has := len(r.Flags) > 0; {
	case has && !r.listedAsFlagged:
		tx.Puts = append(tx.Puts, store.Put{Item: flaggedFormat.Item(flagged, struct{}{}), If: store.Any})
	case !has && r.listedAsFlagged:
		tx.Deletes = append(tx.Deletes, flagged)
	}
}

// Flagged selects an item for each run that has flags, whose sort key is its account and id.
func Flagged(gen Generation) store.Range {
	return store.Range{Partition: store.Join(flaggedKind, gen.String())}
}

// ListKey is the run's place in its account's list: latest start first, then by id.
func (r *Run) ListKey() store.Key {
	return store.Key{Partition: listPartition(r.Generation, r.Name.Account), Sort: countdown(r.State.StartedMillis()) + "|" + r.Name.ID}
}

// Listed selects the index entries of an account's runs that began between two instants, both included.
func Listed(gen Generation, account string, fromMillis, toMillis int64) store.Range {
	return store.Range{Partition: listPartition(gen, account), From: countdown(toMillis), To: countdown(fromMillis) + "}"}
}

func listPartition(gen Generation, account string) string {
	return store.Join("runs", gen.String(), account)
}

// countdown spells a time so that later times sort first.
func countdown(millis int64) string {
	return fmt.Sprintf("%015d", event.MaxMillis-min(max(millis, event.MinMillis), event.MaxMillis))
}
