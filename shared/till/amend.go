package till

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
)

// heldRecord is a stored record and its posting, as they were read.
type heldRecord struct {
	id recordID
	record
	rev store.Rev
	// posted is what the counters hold for the record. For a damaged posting it is
	// a guess: what the posting should have said.
	posted posting
	// misposted is set if the posting is missing or damaged, or is not what the record gives.
	misposted bool
	// unreadable is why the record must be left as it is. If set, only id is to be used.
	unreadable error
}

// readRecords returns those of up to recordsPerRead distinct records that exist, without their postings.
func (s Store) readRecords(ctx context.Context, ids []recordID) ([]*heldRecord, error) {
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = id.key()
	}
	items, err := s.Table.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read till records: %w", err)
	}
	records := make([]*heldRecord, len(items))
	for i, item := range items {
		h := &heldRecord{rev: item.Rev}
		h.id, _ = parseRecordKey(item.Key)
		h.record, h.unreadable = recordFormat.Open(item)
		records[i] = h
	}
	return records, nil
}

// readPosted is readRecords with the postings.
func (s Store) readPosted(ctx context.Context, ids []recordID) ([]*heldRecord, error) {
	records, err := s.readRecords(ctx, ids)
	if err != nil {
		return nil, err
	}
	var keys []store.Key
	owners, wanted := map[store.Key]*heldRecord{}, map[store.Key]posting{}
	for _, h := range records {
		if h.unreadable != nil {
			continue
		}
		var want posting
		if want, h.unreadable = postingFor(h.id, h.record); want.exists() {
			keys, owners[want.key], wanted[want.key] = append(keys, want.key), h, want
			h.misposted = true // Until the posting is found.
		}
	}
	items, err := s.Table.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read the postings of till records: %w", err)
	}
	for _, item := range items {
		h, want := owners[item.Key], wanted[item.Key]
		switch found, err := openPosting(item); {
		case err == nil:
			h.posted, h.misposted = found, found != want
		case errors.Is(err, store.ErrDamaged):
			h.posted = want
		default:
			h.unreadable = err
		}
	}
	return records, nil
}

// amendment is an edit of stored records.
type amendment struct {
	// edit changes a record in place, and returns true if it is to be written. It
	// is called again, on a fresh copy, if another writer got in first.
	edit func(*heldRecord) bool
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

// amend edits some distinct records, and keeps their postings and the counters in step.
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
	records, err := s.readPosted(ctx, ids)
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
		} else if a.edit(h) {
			after, _ := postingFor(h.id, h.record) // readPosted has read this JSON already.
			c := &change{id: h.id, record: h.put(h.id, h.rev), before: h.posted, after: after}
			if a.with != nil {
				c.with = a.with(h)
			}
			changes = append(changes, c)
		}
	}
	s.commit(ctx, changes, attempt)
	for _, c := range changes {
		switch {
		case c.err == nil:
			result.written++
		case errors.Is(c.err, store.ErrStale):
			stale, err = append(stale, c.id), c.err
		default:
			return nil, fmt.Errorf("write %v: %w", c.id, c.err)
		}
	}
	return stale, err
}
