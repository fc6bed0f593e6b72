package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// A stray is an archive object of events that the table does not know. After a
// restore, the table that was replaced has left some in the archive that both
// share. An operator may go back to that table, so a stray is only noted. It is
// deleted when its run or its account is erased, or its last event expires.

// straysByAge is the partition of the index that lists the notes by the arrival of their last event.
const straysByAge = "strays"

// strayNote is stored under its run's id and its object's name.
type strayNote struct {
	Arrived int64 `cbor:"1,keyasint"` // Of the object's first event, in milliseconds.
}

var strayFormat = codec.Kind[strayNote]{Name: "stray object", Version: 1}

func strayPartition(account string) string { return store.Join("strays", account) }

func strayNotesOf(run store.Run) store.Range { return store.Under(strayPartition(run.Account), run.ID) }

// NoteIfStray notes an object unless the table knows it, and returns its run.
func (p Remover) NoteIfStray(ctx context.Context, name string) (run store.Run, isStray bool, err error) {
	if !strings.HasSuffix(name, ".jsonl.gz") {
		return run, false, nil
	}
	origin, err := runlog.ReadOrigin(ctx, p.Archive, name)
	if err != nil && !errors.Is(err, store.ErrNoObject) { // Without one, a part of it may be left.
		return run, false, err
	}
	run = origin.Run
	if known, err := (&runlog.Reader{Table: p.Table, Run: run}).Knows(ctx, name); known || err != nil {
		return run, false, err
	}
	note := strayFormat.Item(store.Key{Partition: strayPartition(run.Account), Sort: store.Join(run.ID, name)}, strayNote{origin.First.UnixMilli()})
	note.Index = store.Key{Partition: straysByAge, Sort: store.Join(wire.FormatTime(origin.Last), name)}
	if err := p.Table.Put(ctx, store.Put{Item: note, If: store.Any}); err != nil {
		return run, true, fmt.Errorf("note the stray object %s: %w", name, err)
	}
	return run, true, nil
}

// DeleteStraysOf deletes the strays of an erased run. It returns true if there were any.
func (p Remover) DeleteStraysOf(ctx context.Context, run store.Run) (found bool, err error) {
	for notes, err := range store.Items(ctx, p.Table, strayNotesOf(run)) {
		if err == nil {
			found, err = true, p.deleteStrays(ctx, notes)
		}
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (p Remover) deleteStrays(ctx context.Context, notes []store.Item) error {
	return cmp.Or(p.Each(len(notes), func(i int) error {
		if err := p.Archive.Delete(ctx, store.Split(notes[i].Key.Sort)[1]); err != nil {
			return err
		}
		return p.Table.Delete(ctx, notes[i].Key, store.Any)
	})...)
}

// expireStrays deletes a page of the strays whose events all arrived before cutoff.
func (p Remover) expireStrays(ctx context.Context, cutoff time.Time) error {
	page, err := p.Table.QueryIndex(ctx, store.Range{Partition: straysByAge, To: wire.FormatTime(cutoff), Limit: janitor.ChangesPerPass})
	if err != nil {
		return fmt.Errorf("list the stray objects: %w", err)
	}
	notes, err := p.Table.Get(ctx, store.Keys(page.Items)...) // The index may still list some that are gone.
	if err != nil || len(notes) == 0 {
		return err
	}
	p.Advanced, p.Report.More = true, p.Report.More || page.More
	return p.deleteStrays(ctx, notes)
}

// HasStrays reports whether the archive has objects of a run that the table does not know.
func (p Remover) HasStrays(ctx context.Context, run store.Run) (bool, error) {
	notes, err := p.Table.Query(ctx, strayNotesOf(run))
	return len(notes.Items) > 0, err
}

// StrayRuns returns a page of an account's runs that have a stray which an erasure covers, and where the next page begins.
func (p Remover) StrayRuns(ctx context.Context, step erasing.Step, limit int) (runs []store.Run, next string, err error) {
	page, err := p.Table.Query(ctx, store.Range{Partition: strayPartition(step.Account), Limit: limit}.After(step.After))
	if err != nil {
		return nil, "", fmt.Errorf("list the stray objects of account %q: %w", step.Account, err)
	}
	for _, item := range page.Items {
		if note, err := strayFormat.Open(item); err != nil || step.Covers(time.UnixMilli(note.Arrived)) {
			runs = append(runs, store.Run{Account: step.Account, ID: store.Split(item.Key.Sort)[0]})
		}
	}
	return slices.Compact(runs), page.Next(), nil
}
