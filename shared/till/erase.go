package till

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/erasure"
)

// Erase cuts a page of an account's records down to their keys, which keep a
// later upload from bringing them back, and takes them out of the figures.
func (s Store) Erase(ctx context.Context, step erasure.Step) (erasure.Progress, error) {
	page, err := s.Table.QueryIndex(ctx, store.Range{Partition: listPartition(step.Account), Limit: step.Limit}.After(step.After))
	if err != nil {
		return erasure.Progress{}, fmt.Errorf("list the till records of account %q: %w", step.Account, err)
	}
	var ids []recordID
	for _, entry := range page.Items {
		if id, ok := parseRecordKey(entry.Key); ok && step.Covers(arrivalOf(entry)) {
			ids = append(ids, id)
		}
	}
	progress, err := s.take(ctx, step.Account, ids)
	if page.More {
		progress.Next = page.Items[len(page.Items)-1].Index.Sort
	}
	return progress, err
}

// take records that an account's erasure takes those of some records that are not erased yet, and erases them.
func (s Store) take(ctx context.Context, account string, ids []recordID) (erasure.Progress, error) {
	erased := map[recordID]bool{}
	for some := range slices.Chunk(ids, recordsPerRead) {
		records, err := s.readRecords(ctx, some)
		if err != nil {
			return erasure.Progress{}, err
		}
		for _, h := range records {
			erased[h.id] = h.unreadable == nil && h.erased()
		}
	}
	taken := erasure.Taken{Account: account}
	for _, id := range ids {
		if !erased[id] {
			taken.Records = append(taken.Records, id.inAccount())
		}
	}
	if err := erasure.KeepTaken(ctx, s.Archive, taken); err != nil {
		return erasure.Progress{}, err
	}
	return s.EraseKeys(ctx, account, taken.Records)
}

// EraseKeys erases some distinct records of an account. One that the table lacks is stored as erased.
func (s Store) EraseKeys(ctx context.Context, account string, keys []erasure.RecordKey) (erasure.Progress, error) {
	ids := make([]recordID, len(keys))
	for i, key := range keys {
		ids[i] = recordIDOf(account, key)
	}
	result, err := s.amend(ctx, ids, amendment{evenIfAbsent: true, edit: func(h *heldRecord) bool {
		if h.erased() {
			return false
		}
		if h.Awaited {
			h.Arrived, h.PostedOnArrival = s.Now().UnixMicro(), true
		}
		h.JSON, h.Void, h.Awaited = nil, nil, false
		return true
	}})
	return erasure.Progress{Erased: result.written, Unreadable: result.failures()}, err
}

// EraseFigures deletes a page of the counters that Erase has emptied, whose keys name products and times.
func (s Store) EraseFigures(ctx context.Context, step erasure.Step) (erasure.Progress, error) {
	branches, err := s.enrolledBranches(ctx, step.Account)
	if err != nil {
		return erasure.Progress{}, err
	}
	var partitions []string
	for _, name := range branches {
		branch := Branch{step.Account, name}
		partitions = append(partitions, counterPartition(branch, Sale), counterPartition(branch, Movement))
	}
	slices.Sort(partitions)

	var after figure
	if names := store.Split(step.After); len(names) == 2 {
		after = figure{names[0], names[1]}
	}
	var progress erasure.Progress
	budget := step.Limit
	for _, partition := range partitions {
		counters := store.Range{Partition: partition, Limit: step.Limit}
		if partition < after.partition {
			continue
		} else if partition == after.partition {
			counters.From = past(after.name)
		}
		for figures, err := range s.figures(ctx, counters) {
			if store.Unreadable(err) {
				progress.Unreadable = append(progress.Unreadable, err)
				break
			}
			deleted, deleteErr := s.deleteEmpty(ctx, figures)
			if progress.Erased += deleted; err != nil || deleteErr != nil {
				return progress, cmp.Or(err, deleteErr)
			}
			if budget -= len(figures); budget <= 0 {
				progress.Next = store.Join(partition, figures[len(figures)-1].name)
				return progress, nil
			}
		}
	}
	return progress, nil
}

// deleteEmpty deletes those of figures that count nothing, and returns how many there were.
func (s Store) deleteEmpty(ctx context.Context, figures []storedFigure) (int, error) {
	empty := slices.DeleteFunc(slices.Clone(figures), func(f storedFigure) bool { return len(f.sum()) > 0 })
	return len(empty), cmp.Or(s.Each(len(empty), func(i int) error {
		if err := s.setFigure(ctx, empty[i], nil); !errors.Is(err, store.ErrStale) {
			return err
		}
		return nil // It is in use again, or the erasure's next round will meet it.
	})...)
}
