package records

import (
	"context"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
)

// Erase cuts a page of an account's records down to their keys, which keep a
// later upload from bringing them back, and takes them out of the figures.
func (s Store) Erase(ctx context.Context, step erasing.Step) (erasing.Progress, error) {
	page, err := s.Table.QueryIndex(ctx, step.In(listPartition(step.Account)))
	if err != nil {
		return erasing.Progress{}, fmt.Errorf("list the records of account %q: %w", step.Account, err)
	}
	var ids []recordID
	for _, entry := range page.Items {
		if id, ok := s.parseKey(entry.Key); ok && step.Covers(arrivalOf(entry)) {
			ids = append(ids, id)
		}
	}
	progress, err := s.take(ctx, step.Account, ids)
	progress.Next = page.Next()
	return progress, err
}

// take records that an account's erasure takes those of some records that are not erased yet, and erases them.
func (s Store) take(ctx context.Context, account string, ids []recordID) (erasing.Progress, error) {
	erased := map[recordID]bool{}
	for some := range slices.Chunk(ids, recordsPerRead) {
		records, err := s.readRecords(ctx, some)
		if err != nil {
			return erasing.Progress{}, err
		}
		for _, h := range records {
			erased[h.id] = h.unreadable == nil && h.erased()
		}
	}
	taken := erasing.Taken{Account: account}
	for _, id := range ids {
		if !erased[id] {
			taken.Records = append(taken.Records, id.inAccount())
		}
	}
	if err := erasing.KeepTaken(ctx, s.Archive, taken); err != nil {
		return erasing.Progress{}, err
	}
	return s.EraseKeys(ctx, account, taken.Records)
}

// EraseKeys erases some distinct records of an account. One that the table lacks is stored as erased.
func (s Store) EraseKeys(ctx context.Context, account string, keys []erasing.RecordKey) (erasing.Progress, error) {
	ids := make([]recordID, len(keys))
	for i, key := range keys {
		ids[i] = recordIDOf(account, key)
	}
	result, err := s.amend(ctx, ids, amendment{evenIfAbsent: true, edit: func(h *heldRecord, _ *catalog.Catalog) bool {
		if h.erased() {
			return false
		}
		if h.Awaited {
			h.Arrived = s.Now().UnixMicro()
		}
		h.JSON, h.Void, h.Sender, h.Awaited = nil, nil, "", false
		return true
	}})
	return erasing.Progress{Erased: result.written, Unreadable: result.failures()}, err
}
