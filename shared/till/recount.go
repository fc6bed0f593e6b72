package till

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Finding is something that is wrong in an account's shop, or that cannot be read.
type Finding struct{ Account, Reason string }

func findingOf(id recordID, err error) Finding { return Finding{id.branch.Account, err.Error()} }

// recordsAmong returns the records that some keys of the table name.
func recordsAmong(keys []store.Key) []recordID {
	var ids []recordID
	for _, key := range keys {
		if id, ok := parseRecordKey(key); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func branchesOf(ids []recordID) []Branch {
	branches := make([]Branch, len(ids))
	for i, id := range ids {
		branches[i] = id.branch
	}
	return slices.Compact(branches) // A scan gives a partition's keys together.
}

// Recount takes any keys of the table. It gives each record among them the
// posting that it should have, removes each posting that no record should have,
// and changes the counters to match. A record that cannot be read keeps the figures
// that it has. It is logged here, and reported by CheckRecords.
func (s Store) Recount(ctx context.Context, keys []store.Key) error {
	ids := recordsAmong(keys)
	for _, branch := range branchesOf(ids) {
		if err := cmp.Or(s.enrolShop(ctx, branch.Account), s.enrol(ctx, branch)); err != nil {
			return err
		}
	}
	var voids []KeptVoid // An earlier release kept none outside the table.
	result, err := s.amend(ctx, ids, amendment{edit: func(h *heldRecord) bool {
		if h.Void != nil {
			voids = append(voids, keptVoidOf(h.id, *h.Void))
		}
		return h.misposted
	}})
	if err == nil {
		err = cmp.Or(s.Each(len(voids), func(i int) error { return Voids.Merge(ctx, s.Archive, voids[i]) })...)
	}
	if err != nil {
		return err
	}
	for _, h := range result.unreadable {
		s.Log.ErrorContext(ctx, "till record not recounted", "account", h.id.branch.Account, "error", h.unreadable)
	}
	strays, err := s.strayPostings(ctx, keys)
	for _, key := range strays {
		err = cmp.Or(err, s.RetryIfStale(ctx, func() error { return s.removeStray(ctx, key) }))
	}
	return err
}

// strayPostings returns the postings among keys whose record is missing, or
// should have another or none. The first release leaves such a posting if it erases
// a record. A posting may be listed that has gone since the keys were read.
func (s Store) strayPostings(ctx context.Context, keys []store.Key) ([]store.Key, error) {
	var ids []recordID
	var postings []store.Key
	seen := map[recordID]bool{}
	for _, key := range keys {
		if place, ok := parsePostingKey(key); ok {
			postings = append(postings, key)
			if !seen[place.record] {
				seen[place.record], ids = true, append(ids, place.record)
			}
		}
	}
	wanted, unreadable := map[store.Key]bool{}, map[recordID]bool{}
	for some := range slices.Chunk(ids, recordsPerRead) {
		records, err := s.readRecords(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, h := range records {
			want, err := postingFor(h.id, h.record)
			wanted[want.key], unreadable[h.id] = true, h.unreadable != nil || err != nil
		}
	}
	return slices.DeleteFunc(postings, func(key store.Key) bool {
		place, _ := parsePostingKey(key)
		return wanted[key] || unreadable[place.record]
	}), nil
}

// removeStray deletes a posting that strayPostings found, if it is still a stray.
func (s Store) removeStray(ctx context.Context, key store.Key) error {
	items, err := s.Table.Get(ctx, key)
	if err != nil || len(items) == 0 {
		return err
	}
	stray, openErr := openPosting(items[0])
	if errors.Is(openErr, store.ErrNewerFormat) {
		return nil
	}
	place, _ := parsePostingKey(key)
	records, err := s.readRecords(ctx, []recordID{place.record})
	if err != nil {
		return err
	}
	if len(records) > 0 {
		h := records[0]
		if want, err := postingFor(h.id, h.record); h.unreadable != nil || err != nil || want.key == key {
			return nil //nolint:nilerr // An unreadable record is reported where its own key is met.
		}
		if openErr == nil {
			// The record's revision guards the posting only if the posting is read after it.
			if again, err := s.Table.Get(ctx, key); err != nil || len(again) == 0 {
				return err
			}
			c := &change{id: h.id, record: h.put(h.id, h.rev), before: stray}
			s.commit(ctx, []*change{c}, 0)
			return c.err
		}
	}
	// Only damage leads here, and there is no safe way to subtract. RepairFigures corrects the counters.
	return s.Table.Delete(ctx, key, items[0].Rev)
}

// RecordCheck is what CheckRecords found.
type RecordCheck struct {
	Compared    int
	Uncounted   int // Of those, records of the first release that the upgrade has yet to count.
	Differences []Finding
}

// CheckRecords reports what Recount would change among keys, and writes nothing.
func (s Store) CheckRecords(ctx context.Context, keys []store.Key) (RecordCheck, error) {
	var check RecordCheck
	progress, err := s.ReadProgress(ctx)
	if err != nil {
		return check, err
	}
	for ids := range slices.Chunk(recordsAmong(keys), recordsPerRead) {
		if err := s.checkPosted(ctx, ids, progress, &check); err != nil {
			return check, err
		}
	}
	strays, err := s.strayPostings(ctx, keys)
	if err != nil {
		return check, err
	}
	stillThere, err := s.Table.Get(ctx, strays...)
	for _, item := range stillThere {
		place, _ := parsePostingKey(item.Key)
		check.Differences = append(check.Differences, findingOf(place.record, fmt.Errorf("%v is counted, but no such record is held", place.record)))
	}
	return check, err
}

func (s Store) checkPosted(ctx context.Context, ids []recordID, progress Progress, check *RecordCheck) error {
	records, err := s.readPosted(ctx, ids)
	if err != nil {
		return err
	}
	var suspects, posted []recordID
	revs := map[recordID]store.Rev{}
	for _, h := range records {
		check.Compared++
		switch {
		case h.unreadable != nil:
			check.Differences = append(check.Differences, findingOf(h.id, h.unreadable))
		case h.misposted && !h.PostedOnArrival && progress.Counted == 0:
			check.Uncounted++
		case h.misposted:
			suspects, revs[h.id] = append(suspects, h.id), h.rev
		case h.posted.exists():
			posted = append(posted, h.id)
		}
	}
	// A record that was voided or erased between the two reads only seems to be misposted.
	again, err := s.readRecords(ctx, suspects)
	if err != nil {
		return err
	}
	for _, h := range again {
		if h.rev == revs[h.id] {
			check.Differences = append(check.Differences, findingOf(h.id, fmt.Errorf("%v is not counted as it should be", h.id)))
		}
	}
	for _, branch := range branchesOf(posted) {
		enrolled, err := s.enrolled(ctx, branch)
		if err != nil {
			return err
		}
		if !enrolled {
			check.Differences = append(check.Differences, Finding{branch.Account, fmt.Sprintf("branch %q is missing from the list of branches", branch.Name)})
		}
	}
	return nil
}
