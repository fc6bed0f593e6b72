package records

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// heldRecord is a stored record, as it was read.
type heldRecord struct {
	id recordID
	record
	rev     store.Rev
	posting store.Key // The one that it should have, if any.
	// unreadable is why the record must be left as it is. If set, only id is to be used.
	unreadable error
}

// readRecords returns those of up to recordsPerRead distinct records that exist.
func (s Store) readRecords(ctx context.Context, ids []recordID) ([]*heldRecord, error) {
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = s.key(id)
	}
	items, err := s.Table.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read records: %w", err)
	}
	records := make([]*heldRecord, len(items))
	for i, item := range items {
		h := &heldRecord{rev: item.Rev}
		h.id, _ = s.parseKey(item.Key)
		if h.record, h.unreadable = recordFormat.Open(item); h.unreadable == nil {
			h.posting, h.unreadable = s.postingKey(h.id, h.record)
		}
		records[i] = h
	}
	return records, nil
}

// amendment is an edit of stored records.
type amendment struct {
	// first, if set, is called with each group of records that has been read, before any of them is edited.
	first func([]*heldRecord) error
	// edit changes a record in place, and returns true if it is to be written. It
	// is called again, on a fresh copy, if another writer got in first.
	edit func(*heldRecord, *catalog.Catalog) bool
	// with, if set, gives what is written in the same transaction as an edited record.
	with func(*heldRecord) []store.Put
	// evenIfAbsent has edit called for a record that the table lacks too, as an awaited one.
	evenIfAbsent bool
}

// amended is what an amendment came to.
type amended struct {
	written    int
	unreadable []*heldRecord // These were left as they are.
}

// failures returns the errors of the records that were left as they are.
func (a amended) failures() (errs []error) {
	for _, h := range a.unreadable {
		errs = append(errs, h.unreadable)
	}
	return errs
}

// amend edits some distinct records, and keeps their postings and the figures in step.
func (s Store) amend(ctx context.Context, ids []recordID, a amendment) (amended, error) {
	var result amended
	for pending := range slices.Chunk(ids, recordsPerRead) {
		attempt := 0
		err := s.RetryIfStale(ctx, func() (err error) {
			pending, err = s.tryAmend(ctx, pending, a, attempt, &result)
			attempt++
			return err
		})
		if err != nil {
			return result, err
		}
	}
	return result, nil
}

// tryAmend makes one attempt. With store.ErrStale it returns the records to try again.
func (s Store) tryAmend(ctx context.Context, ids []recordID, a amendment, attempt int, result *amended) (stale []recordID, err error) {
	records, err := s.readRecords(ctx, ids)
	if err == nil && a.first != nil {
		err = a.first(records)
	}
	if err != nil {
		return nil, err
	}
	// It is read after the records, so it has every meter that they are counted in.
	c, err := s.Catalog().Current(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if a.evenIfAbsent && !slices.ContainsFunc(records, func(h *heldRecord) bool { return h.id == id }) {
			records = append(records, &heldRecord{id: id, record: record{Awaited: true}, rev: store.Absent})
		}
	}
	var changes []*change
	for _, h := range records {
		if h.unreadable != nil {
			result.unreadable = append(result.unreadable, h)
		} else if before := h.record; a.edit(h, c) {
			ch := s.newChange(c, h.id, before, h.record, h.rev)
			if ch.erases {
				ch.deletes = []store.Key{h.posting}
			}
			if a.with != nil {
				ch.with = a.with(h)
			}
			ch.with = append(ch.with, s.logChange(h.id, before, h.record)...)
			changes = append(changes, ch)
		}
	}
	s.commit(ctx, c, changes, attempt)
	for _, ch := range changes {
		switch {
		case ch.err == nil:
			result.written++
		case errors.Is(ch.err, store.ErrStale):
			stale, err = append(stale, ch.id), ch.err
		default:
			return nil, fmt.Errorf("write %v: %w", ch.id, ch.err)
		}
	}
	return stale, err
}
