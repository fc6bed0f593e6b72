package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// maxBacklogBytes bounds the stored deltas that one read takes in.
	maxBacklogBytes = 16 << 20
	// maxPagesAtOnce bounds one query, and maxCachedPages what a Snapshot keeps.
	maxPagesAtOnce = 64
	maxCachedPages = 2 * maxPagesAtOnce
)

// errBehind means that a ledger has too many deltas to be read until the janitor has folded some.
var errBehind = errors.New("the janitor is too far behind with adding up figures")

// Snapshot is a ledger at one moment.
type Snapshot struct {
	table    store.Table
	ledger   Ledger
	hasPages bool
	backlog  []tally.Entry // What the heads and deltas add to the pages.
	cached   []cachedPage
	queried  bool // Something has been read since the root.
}

// cachedPage holds every stored count whose pageSort is from first to last.
type cachedPage struct {
	first, last string
	entries     []tally.Entry
}

// Read calls read with a snapshot. If a fold has changed the ledger meanwhile,
// it calls it again, so read must begin afresh each time.
func (l Ledger) Read(ctx context.Context, d deps.Deps, read func(*Snapshot) error) error {
	err := d.RetryIfStale(ctx, func() error {
		before, err := l.readTop(ctx, d.Table)
		if err != nil {
			return err
		}
		s := &Snapshot{table: d.Table, ledger: l, hasPages: before.rootRev != store.Absent}
		if err = s.readBacklog(ctx, before); err == nil {
			err = read(s)
		}
		if !s.queried {
			return err
		}
		_, rev, rootErr := rootFormat.Get(ctx, d.Table, l.key(rootSort))
		if rootErr == nil && rev != before.rootRev {
			return store.ErrStale
		}
		return cmp.Or(rootErr, err)
	})
	if store.Unreadable(err) {
		return fmt.Errorf("read the figures in %q, which a rebuild makes again: %w", l, err)
	}
	return err
}

// readBacklog adds up what the pages lack. A head that has become a delta since it
// was read still counts as it was then, and its shard's later deltas are left out.
func (s *Snapshot) readBacklog(ctx context.Context, t top) error {
	var upTo counts
	whole, begun := tally.Tally{}, tally.Tally{} // begun is in the pages already for the keys before root.Next.
	add := func(shard int, n int64, encoded []byte) error {
		entries, err := tally.Decode(encoded)
		if n >= t.root.Folding[shard] {
			whole.AddEntries(entries)
		} else {
			begun.AddEntries(entries)
		}
		return err
	}
	for shard, h := range t.heads {
		if upTo[shard] = max(h.N, t.root.Folding[shard]); upTo[shard] > h.N {
			continue // A fold has overtaken the head while the two were read.
		}
		if err := add(shard, h.N, h.Tally); err != nil {
			return err
		}
	}
	if upTo != t.root.Folded {
		s.queried = true
		reached, err := s.ledger.readDeltas(ctx, s.table, t.root.Folded, upTo, maxBacklogBytes, func(shard int, n int64, d delta) error {
			return add(shard, n, d.Tally)
		})
		if err != nil {
			return err
		}
		if reached != upTo {
			return errBehind
		}
	}
	whole = whole.WithLongerSpans()
	for key, c := range begun.WithLongerSpans() {
		if key >= tally.Key(t.root.Next) {
			whole.Add(key, c)
		}
	}
	s.backlog = whole.Sorted()
	return nil
}

// readDeltas visits each shard's deltas from one number up to another. It stops early
// once it has read maxBytes, and returns how far it came. A missing delta is an error.
func (l Ledger) readDeltas(ctx context.Context, table store.Table, from, upTo counts, maxBytes int, visit func(shard int, n int64, d delta) error) (reached counts, err error) {
	reached = from
	for items, err := range store.Items(ctx, table, store.Under(string(l), "d")) {
		if err != nil {
			return reached, err
		}
		for _, item := range items {
			shard, n := parseShard(item.Key)
			if n != reached[shard] || n >= upTo[shard] {
				continue
			}
			d, err := deltaFormat.Open(item)
			if err == nil {
				err = visit(shard, n, d)
			}
			reached[shard]++
			if maxBytes -= len(item.Body); err != nil || maxBytes <= 0 {
				return reached, err
			}
		}
	}
	if reached != upTo {
		return reached, fmt.Errorf("a delta is missing: %w", store.ErrDamaged)
	}
	return reached, nil
}

// Scan visits the counts from one key up to another, which is not included, in order.
// visit returns the key from which to go on, or "" for the next.
func (s *Snapshot) Scan(ctx context.Context, from, to tally.Key, visit func(tally.Entry) tally.Key) error {
	for at, pagesAtOnce := from, 1; at < to; {
		p, err := s.pageWith(ctx, at, &pagesAtOnce)
		if err != nil {
			return err
		}
		stored, backlog := startingAt(p.entries, at), startingAt(s.backlog, at)
		if p.last != lastPage && len(stored) == 0 {
			return fmt.Errorf("a page does not end with its key: %w", store.ErrDamaged)
		}
		for len(stored) > 0 || p.last == lastPage && len(backlog) > 0 {
			var e tally.Entry
			if e, stored, backlog = takeFirst(stored, backlog); e.Key >= to {
				return nil
			}
			if at = e.Key + "\x00"; e.IsZero() {
				continue
			}
			if skipTo := visit(e); skipTo != "" {
				at, stored, backlog, pagesAtOnce = skipTo, startingAt(stored, skipTo), startingAt(backlog, skipTo), 1
			}
		}
		if p.last == lastPage {
			break
		}
	}
	return nil
}

func startingAt(entries []tally.Entry, key tally.Key) []tally.Entry {
	i, _ := slices.BinarySearchFunc(entries, key, func(e tally.Entry, key tally.Key) int { return cmp.Compare(e.Key, key) })
	return entries[i:]
}

// takeFirst returns the sum under the lowest key of two sorted lists, and the rest of each. They must not both be empty.
func takeFirst(a, b []tally.Entry) (first tally.Entry, restA, restB []tally.Entry) {
	switch {
	case len(b) == 0 || len(a) > 0 && a[0].Key < b[0].Key:
		return a[0], a[1:], b
	case len(a) == 0 || b[0].Key < a[0].Key:
		return b[0], a, b[1:]
	}
	return tally.Entry{Key: a[0].Key, Count: a[0].Plus(b[0].Count)}, a[1:], b[1:]
}

// pageWith returns the page that holds a key. Each query asks for twice as many
// pages as the last, so a long scan takes few, and a short one reads little too much.
func (s *Snapshot) pageWith(ctx context.Context, key tally.Key, pagesAtOnce *int) (cachedPage, error) {
	sort := pageSort(key)
	if !s.hasPages {
		return cachedPage{last: lastPage}, nil
	}
	if i := slices.IndexFunc(s.cached, func(p cachedPage) bool { return p.first <= sort && sort <= p.last }); i >= 0 {
		return s.cached[i], nil
	}
	s.queried = true
	found, err := s.table.Query(ctx, store.Range{Partition: string(s.ledger), From: sort, To: lastPage, Limit: *pagesAtOnce})
	if err != nil {
		return cachedPage{}, err
	}
	*pagesAtOnce = min(2**pagesAtOnce, maxPagesAtOnce)
	var pages []cachedPage
	for _, item := range found.Items {
		entries, err := openPage(item)
		if err != nil {
			return cachedPage{}, err
		}
		pages, sort = append(pages, cachedPage{sort, item.Key.Sort, entries}), item.Key.Sort+"\x01"
	}
	if !found.More && sort <= lastPage {
		pages = append(pages, cachedPage{first: sort, last: lastPage})
	}
	s.cached = append(s.cached[max(0, len(s.cached)+len(pages)-maxCachedPages):], pages...)
	return pages[0], nil
}
