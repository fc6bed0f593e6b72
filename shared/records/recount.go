package records

import (
	"cmp"
	"context"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// recordsAmong returns the records that some keys of the table name.
func (s Store) recordsAmong(keys []store.Key) []recordID {
	var ids []recordID
	for _, key := range keys {
		if id, ok := s.parseKey(key); ok {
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

// Count takes any keys of the table, and adds each record among them to the meters
// that it is not in yet. It returns an error for each branch with one that cannot be read.
func (s Store) Count(ctx context.Context, c *catalog.Catalog, keys []store.Key) (unreadable map[Branch]error, err error) {
	ids := slices.DeleteFunc(s.recordsAmong(keys), func(id recordID) bool { return !s.mayLackMeters(c, id.kind) })
	return s.recount(ctx, c, ids, amendment{edit: s.isUncounted})
}

// CountAndRepair does what Count does, and gives each record all that should be beside it:
// its branch's entry, its posting and its kept void. It removes each posting that no
// record should have. A record that cannot be read is left as it is.
func (s Store) CountAndRepair(ctx context.Context, c *catalog.Catalog, keys []store.Key) (unreadable map[Branch]error, err error) {
	ids := s.recordsAmong(keys)
	for _, branch := range branchesOf(ids) {
		if err := cmp.Or(s.enrolAccount(ctx, branch.Account), s.enrol(ctx, branch)); err != nil {
			return nil, err
		}
	}
	var unposted []recordID
	unreadable, err = s.recount(ctx, c, ids, amendment{
		first: func(records []*heldRecord) (err error) {
			if err = s.keepVoids(ctx, records); err == nil {
				unposted, err = s.unposted(ctx, records)
			}
			return err
		},
		// A posting is written with its record, so that an erasure cannot come in between.
		edit: func(h *heldRecord, now *catalog.Catalog) bool {
			return slices.Contains(unposted, h.id) || s.mayLackMeters(c, h.id.kind) && s.isUncounted(h, now)
		},
		with: func(h *heldRecord) []store.Put {
			if !slices.Contains(unposted, h.id) {
				return nil
			}
			return []store.Put{{Item: postingFormat.Item(h.posting, struct{}{}), If: store.Any}}
		},
	})
	if err != nil {
		return unreadable, err
	}
	strays, err := s.strayPostings(ctx, keys)
	return unreadable, cmp.Or(err, s.DeleteUnchanged(ctx, strays))
}

// mayLackMeters reports whether a kind has meters that no scan has filled yet.
func (s Store) mayLackMeters(c *catalog.Catalog, kind Kind) bool {
	return s.lacksMeters(c, c.Version, kind, record{JSON: []byte("{}"), Counted: c.Counted})
}

func (s Store) isUncounted(h *heldRecord, c *catalog.Catalog) bool {
	return s.lacksMeters(c, c.Version, h.id.kind, h.record)
}

// recount makes an amendment, and names the branches in which a record that is to be counted cannot be read.
func (s Store) recount(ctx context.Context, c *catalog.Catalog, ids []recordID, a amendment) (map[Branch]error, error) {
	result, err := s.amend(ctx, ids, a)
	unreadable := map[Branch]error{}
	for _, h := range result.unreadable {
		if s.mayLackMeters(c, h.id.kind) {
			unreadable[h.id.branch] = h.unreadable
		}
	}
	return unreadable, err
}

func (s Store) keepVoids(ctx context.Context, records []*heldRecord) error {
	voided := slices.DeleteFunc(slices.Clone(records), func(h *heldRecord) bool { return h.unreadable != nil || h.Void == nil })
	return cmp.Or(s.Each(len(voided), func(i int) error { return s.keepVoid(ctx, voided[i]) })...)
}

// keepVoid makes sure that a record's void is kept outside the table.
func (s Store) keepVoid(ctx context.Context, h *heldRecord) error {
	kept := keptVoidOf(h.id, *h.Void)
	if err := Voids.Merge(ctx, s.Archive, kept); err != nil {
		return err
	}
	again, err := s.readRecords(ctx, []recordID{h.id})
	if err == nil && len(again) > 0 && again[0].unreadable == nil && again[0].erased() {
		return s.Archive.Delete(ctx, kept.Name()) // An erasure came in between, and may have missed the note.
	}
	return err
}

// unposted picks the records whose posting is missing.
func (s Store) unposted(ctx context.Context, records []*heldRecord) (ids []recordID, err error) {
	var keys []store.Key
	for _, h := range records {
		if h.posting != (store.Key{}) {
			keys = append(keys, h.posting)
		}
	}
	items, err := s.Table.Get(ctx, keys...)
	found := store.Keys(items)
	for _, h := range records {
		if h.posting != (store.Key{}) && !slices.Contains(found, h.posting) {
			ids = append(ids, h.id)
		}
	}
	return ids, err
}

// strayPostings returns the postings among keys whose record is missing, or should have another or none.
func (s Store) strayPostings(ctx context.Context, keys []store.Key) (strays []store.Item, err error) {
	postings := slices.DeleteFunc(slices.Clone(keys), func(key store.Key) bool {
		_, isPosting := s.parsePostingKey(key)
		return !isPosting
	})
	for some := range slices.Chunk(postings, recordsPerRead) {
		var ids []recordID
		for _, key := range some {
			if id, _ := s.parsePostingKey(key); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		records, err := s.readRecords(ctx, ids)
		if err != nil {
			return nil, err
		}
		// They are read after their records, so one that an erasure has taken since the scan is not among them.
		items, err := s.Table.Get(ctx, slices.DeleteFunc(some, func(key store.Key) bool {
			id, _ := s.parsePostingKey(key)
			return slices.ContainsFunc(records, func(h *heldRecord) bool { return h.id == id && (h.unreadable != nil || h.posting == key) })
		})...)
		if err != nil {
			return nil, err
		}
		strays = append(strays, items...)
	}
	return strays, nil
}
