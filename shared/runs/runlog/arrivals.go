package runlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Span is a part of one shard of the index of arrivals, in both tiers.
type Span struct {
	Shard    int
	From, To string // Sort keys, both included.
}

// SpanBetween selects one shard's slots that arrived from one millisecond up to, but not in, another.
func SpanBetween(shard int, fromMillis, untilMillis int64) Span {
	return Span{shard, stamp(fromMillis), stamp(untilMillis)}
}

// After narrows s to what follows a sort key.
func (s Span) After(sort string) Span {
	s.From = s.in(Recent).After(sort).From
	return s
}

func (s Span) in(t Tier) store.Range {
	return store.Range{Partition: t.partition(s.Shard), From: s.From, To: s.To}
}

// Listing is the index entries in a Span, in order and once each.
type Listing struct {
	Span
	Entries []store.Item
}

// List returns the entries at the start of a span, reading up to limit of each
// tier. The listing's To says how far it reaches.
//
// Archiving moves an entry from Recent to Cold under the same sort key. Recent
// is read first, so that one which moves meanwhile is seen twice and not missed.
func List(ctx context.Context, table store.Table, span Span, limit int) (Listing, error) {
	l := Listing{Span: span}
	for _, tier := range []Tier{Recent, Cold} {
		r := l.in(tier)
		r.Limit = limit
		page, err := table.QueryIndex(ctx, r)
		if err != nil {
			return Listing{}, fmt.Errorf("list %q: %w", r.Partition, err)
		}
		l.Entries = append(l.Entries, page.Items...)
		if page.More {
			l.To = page.Next()
		}
	}
	l.Entries = slices.DeleteFunc(l.Entries, func(entry store.Item) bool { return entry.Index.Sort > l.To })
	slices.SortFunc(l.Entries, func(a, b store.Item) int { return cmp.Compare(a.Index.Sort, b.Index.Sort) })
	l.Entries = slices.CompactFunc(l.Entries, func(a, b store.Item) bool { return a.Key == b.Key })
	return l, nil
}

// Confirm reads Cold again, and returns store.ErrStale if it has an entry that
// the listing lacks. DynamoDB moves an entry in two writes, and between them it
// may be in neither tier. Call it as late as possible.
func (l Listing) Confirm(ctx context.Context, table store.Table) error {
	for entries, err := range store.Entries(ctx, table, l.in(Cold)) {
		if err != nil {
			return fmt.Errorf("list shard %d of the archived slots: %w", l.Shard, err)
		}
		for _, entry := range entries {
			_, listed := slices.BinarySearchFunc(l.Entries, entry.Index.Sort, func(e store.Item, sort string) int { return cmp.Compare(e.Index.Sort, sort) })
			if !listed {
				return fmt.Errorf("a slot was being archived: %w", store.ErrStale)
			}
		}
	}
	return nil
}

// Listed is the slot that an index entry names.
type Listed struct {
	Slot
	Sort string // The entry's sort key.
	Err  error  // Set if the slot cannot be read.
}

// ReadListed reads the slots of some entries, of any runs, in one call.
func ReadListed(ctx context.Context, table store.Table, entries []store.Item) ([]Listed, error) {
	items, err := table.Get(ctx, store.Keys(entries)...)
	if err != nil {
		return nil, fmt.Errorf("read slots: %w", err)
	}
	slots := make([]Listed, len(entries))
	for i, entry := range entries {
		s := &slots[i]
		s.Sort = entry.Index.Sort
		if len(items) > 0 && items[0].Key == entry.Key {
			s.Slot, s.Err = decodeItem(items[0])
			items = items[1:]
		} else {
			run, n, _ := ParseKey(entry.Key)
			s.Err = fmt.Errorf("slot %d of %v is missing: %w", n, run, store.ErrDamaged)
		}
	}
	return slots, nil
}
