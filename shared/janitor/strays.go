package janitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/erasure"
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

// noteIfStray notes an object unless the table knows it.
func (p *pass) noteIfStray(ctx context.Context, name string) (isStray bool, err error) {
	if !strings.HasSuffix(name, ".jsonl.gz") {
		return false, nil
	}
	origin, err := runlog.ReadOrigin(ctx, p.Archive, name)
	if err != nil && !errors.Is(err, store.ErrNoObject) { // Without one, a part of it may be left.
		return false, err
	}
	run := origin.Run
	if known, err := (&runlog.Reader{Table: p.Table, Run: run}).Knows(ctx, name); known || err != nil {
		return false, err
	}
	note := strayFormat.Item(store.Key{Partition: strayPartition(run.Account), Sort: store.Join(run.ID, name)}, strayNote{origin.First.UnixMilli()})
	note.Index = store.Key{Partition: straysByAge, Sort: store.Join(wire.FormatTime(origin.Last), name)}
	if err := p.Table.Put(ctx, store.Put{Item: note, If: store.Any}); err != nil {
		return true, fmt.Errorf("note the stray object %s: %w", name, err)
	}
	return true, p.applyEarlierErasures(ctx, run)
}

// applyEarlierErasures has the erasures that came before a new note take its object.
func (p *pass) applyEarlierErasures(ctx context.Context, run store.Run) error {
	log, err := runlog.Open(ctx, p.Table, p.Archive, run)
	if err != nil {
		return err
	}
	if log.Drop.Erased {
		_, err := p.deleteStraysOf(ctx, run)
		return err
	}
	record, err := erasure.Records.Read(ctx, p.Archive, erasure.RecordName(run.Account, ""))
	if errors.Is(err, store.ErrNoObject) {
		return nil
	} else if err != nil {
		return err
	}
	return p.orderAgain(ctx, record)
}

// deleteStraysOf deletes the strays of an erased run. It returns true if there were any.
func (p *pass) deleteStraysOf(ctx context.Context, run store.Run) (found bool, err error) {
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

func (p *pass) deleteStrays(ctx context.Context, notes []store.Item) error {
	return cmp.Or(p.Each(len(notes), func(i int) error {
		if err := p.Archive.Delete(ctx, store.Split(notes[i].Key.Sort)[1]); err != nil {
			return err
		}
		return p.Table.Delete(ctx, notes[i].Key, store.Any)
	})...)
}

// eraseStrayRuns erases the runs that have a stray from before an account's erasure was asked for.
func (p *pass) eraseStrayRuns(ctx context.Context, step erasure.Step) (erasure.Progress, error) {
	page, err := p.Table.Query(ctx, store.Range{Partition: strayPartition(step.Account), Limit: runsPerStep}.After(step.After))
	if err != nil {
		return erasure.Progress{}, fmt.Errorf("list the stray objects of account %q: %w", step.Account, err)
	}
	var runs []store.Run
	for _, item := range page.Items {
		if note, err := strayFormat.Open(item); err != nil || step.Covers(time.UnixMilli(note.Arrived)) {
			runs = append(runs, store.Run{Account: step.Account, ID: store.Split(item.Key.Sort)[0]})
		}
	}
	runs = slices.Compact(runs)
	return erasure.Progress{Next: nextCursor(page), Erased: len(runs)}, p.takeRuns(ctx, step.Account, runs)
}

// expireStrays deletes a page of the strays whose events all arrived before cutoff.
func (p *pass) expireStrays(ctx context.Context, cutoff time.Time) error {
	page, err := p.Table.QueryIndex(ctx, store.Range{Partition: straysByAge, To: wire.FormatTime(cutoff), Limit: changesPerPass})
	if err != nil {
		return fmt.Errorf("list the stray objects: %w", err)
	}
	notes, err := p.Table.Get(ctx, store.Keys(page.Items)...) // The index may still list some that are gone.
	if err != nil || len(notes) == 0 {
		return err
	}
	p.advanced, p.report.More = true, p.report.More || page.More
	return p.deleteStrays(ctx, notes)
}
