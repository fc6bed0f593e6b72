package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// The sizes of counts are by tally.Key.EntryBytes. Stored, they take about a tenth of that.
const (
	// maxPageBytes makes a page a few write units, and about one read unit.
	maxPageBytes = 40 << 10
	// maxChangeBytes bounds the counts that one transaction adds to pages.
	maxChangeBytes = 1 << 20
	// maxPagesRewritten leaves room in a transaction for deleting them, and for the pages that those counts add.
	maxPagesRewritten = 20
	// maxFoldBytes bounds the stored deltas that are in memory at once.
	maxFoldBytes = 2 << 20
)

// Folder does the janitor's work on ledgers. Any number may work on one at once.
type Folder struct {
	deps.Deps
	// IsRetired reports whether a meter has been changed or deleted. Its counts are dropped.
	IsRetired func(tally.MeterID) bool
}

// Folded is what a fold did.
type Folded struct {
	Deltas int
	Erased bool // One of them was an erasure's.
}

// Fold adds a ledger's deltas to its pages, and deletes them.
func (f Folder) Fold(ctx context.Context, l Ledger) (Folded, error) {
	deltas, erases, err := f.listDeltas(ctx, l)
	if err != nil || len(deltas) == 0 {
		return Folded{}, err
	}
	return Folded{len(deltas), erases}, f.foldAll(ctx, l, deltas, erases)
}

// listDeltas returns the keys of a ledger's deltas, and whether one is an erasure's.
func (f Folder) listDeltas(ctx context.Context, l Ledger) (deltas []store.Item, erases bool, err error) {
	for items, err := range store.Items(ctx, f.Table, store.Under(string(l), "d")) {
		if err != nil {
			return nil, false, fmt.Errorf("list the deltas of %q: %w", l, err)
		}
		for _, item := range items {
			d, _ := deltaFormat.Open(item) // The fold meets the error.
			erases, deltas = erases || d.Erases, append(deltas, store.Item{Key: item.Key, Index: item.Index})
		}
	}
	return deltas, erases, nil
}

// foldAll folds some listed deltas, and the ledger's heads too if asked. It deletes no
// delta that came after the listing, since that may be an erasure's and need the heads.
func (f Folder) foldAll(ctx context.Context, l Ledger, listed []store.Item, withHeads bool) error {
	t, err := l.readTop(ctx, f.Table)
	var goal counts
	for shard, h := range t.heads {
		if goal[shard] = h.N; err == nil && withHeads && len(h.Tally) > 0 {
			goal[shard], err = f.spillHead(ctx, l, shard)
		}
	}
	if err == nil && withHeads { // The heads have become deltas.
		var all []store.Item
		all, _, err = f.listDeltas(ctx, l)
		listed = append(slices.DeleteFunc(all, asksForFold), slices.DeleteFunc(listed, func(d store.Item) bool { return !asksForFold(d) })...)
	}
	for done := false; err == nil && !done; {
		err = f.RetryIfStale(ctx, func() (err error) {
			done, err = f.foldSome(ctx, l, goal)
			return err
		})
	}
	if err == nil {
		err = f.deleteDeltas(ctx, listed, goal)
	}
	if err != nil {
		return fmt.Errorf("fold %q: %w", l, err)
	}
	return nil
}

func asksForFold(d store.Item) bool { return d.Index != store.Key{} }

// spillHead turns a head into a delta, and returns the shard's next number.
func (f Folder) spillHead(ctx context.Context, l Ledger, shard int) (next int64, err error) {
	err = f.RetryIfStale(ctx, func() error {
		h, err := l.readHead(ctx, f.Table, shard)
		if next = h.stored.N; err != nil || len(h.entries) == 0 {
			return err
		}
		var tx store.Tx
		h.spill(&tx, h.entries, false)
		next += int64(len(tx.Puts) - 1)
		return f.Table.Transact(ctx, tx)
	})
	return next, err
}

// foldSome finishes the fold under way, or makes one of up to maxFoldBytes of deltas.
// It returns true if the pages already include the deltas up to goal.
func (f Folder) foldSome(ctx context.Context, l Ledger, goal counts) (done bool, err error) {
	r, rev, err := rootFormat.Get(ctx, f.Table, l.key(rootSort))
	upTo, maxBytes := r.Folding, math.MaxInt
	if len(r.Next) == 0 {
		for shard := range upTo {
			upTo[shard] = max(upTo[shard], goal[shard])
		}
		maxBytes = maxFoldBytes
	}
	if err != nil || upTo == r.Folded {
		return true, err
	}
	sum := tally.Tally{}
	r.Folding, err = l.readDeltas(ctx, f.Table, r.Folded, upTo, maxBytes, func(_ int, _ int64, d delta) error {
		entries, err := tally.Decode(d.Tally)
		sum.AddEntries(entries)
		return err
	})
	if err != nil {
		return false, f.staleOr(ctx, l, rev, err)
	}
	maps.DeleteFunc(sum, func(key tally.Key, _ tally.Count) bool { return f.IsRetired(key.Meter()) })
	changes := startingAt(sum.WithLongerSpans().Sorted(), tally.Key(r.Next))
	for {
		var tx store.Tx
		if changes, err = f.rewritePages(ctx, l, changes, &tx); err != nil {
			return false, err
		}
		if r.Next = nil; len(changes) > 0 {
			r.Next = []byte(changes[0].Key)
		} else {
			r.Folded = r.Folding
		}
		if rev, err = f.commit(ctx, l, tx, r, rev); err != nil || len(changes) == 0 {
			return false, err
		}
	}
}

// staleOr returns store.ErrStale if another fold has changed the root, which would explain err.
func (f Folder) staleOr(ctx context.Context, l Ledger, rev store.Rev, err error) error {
	_, now, rootErr := rootFormat.Get(ctx, f.Table, l.key(rootSort))
	if rootErr == nil && now != rev {
		return store.ErrStale
	}
	return cmp.Or(rootErr, err)
}

// commit writes pages with a new root. The root's condition guards the pages too, since they were read after it.
func (f Folder) commit(ctx context.Context, l Ledger, tx store.Tx, r root, rev store.Rev) (store.Rev, error) {
	item := rootFormat.Item(l.key(rootSort), r)
	tx.Puts = append(tx.Puts, store.Put{Item: item, If: rev})
	return item.Rev, f.Table.Transact(ctx, tx)
}

// rewritePages adds to tx the pages that take in the first of some sorted changes, and returns the others.
func (f Folder) rewritePages(ctx context.Context, l Ledger, changes []tally.Entry, tx *store.Tx) ([]tally.Entry, error) {
	room := maxChangeBytes
	for rewritten := 0; len(changes) > 0 && room > 0 && rewritten < maxPagesRewritten; rewritten++ {
		found, err := f.Table.Query(ctx, store.Range{Partition: string(l), From: pageSort(changes[0].Key), To: lastPage, Limit: 1})
		sort, sum := lastPage, tally.Tally{}
		if err == nil && len(found.Items) > 0 {
			var entries []tally.Entry
			entries, err = openPage(found.Items[0])
			sort = found.Items[0].Key.Sort
			sum.AddEntries(entries)
		}
		if err != nil {
			return nil, err
		}
		for ; len(changes) > 0 && room > 0 && pageSort(changes[0].Key) <= sort; changes = changes[1:] {
			sum.Add(changes[0].Key, changes[0].Count)
			room -= changes[0].Key.EntryBytes()
		}
		l.replacePage(tx, sort, sum.Sorted())
	}
	return changes, nil
}

// replacePage adds the writes that put entries in the place of one page. Each page
// but the last is named after its own last key, so no name outlives an erasure.
func (l Ledger) replacePage(tx *store.Tx, sort string, entries []tally.Entry) {
	parts, keepsName := tally.Split(entries, maxPageBytes), false
	for i, part := range parts {
		name := pageSort(part[len(part)-1].Key)
		if sort == lastPage && i == len(parts)-1 {
			name = lastPage
		}
		keepsName = keepsName || name == sort
		tx.Puts = append(tx.Puts, store.Put{Item: pageFormat.Item(l.key(name), page{tally.Encode(part)}), If: store.Any})
	}
	if !keepsName {
		tx.Deletes = append(tx.Deletes, l.key(sort))
	}
}

// deleteDeltas deletes those of some deltas that are below goal, and so folded.
// The ones that ask for a fold go last, so that work which is cut off is found again.
func (f Folder) deleteDeltas(ctx context.Context, deltas []store.Item, goal counts) error {
	var plain, asking []store.Key
	for _, item := range deltas {
		switch shard, n := parseShard(item.Key); {
		case n >= goal[shard]:
		case !asksForFold(item):
			plain = append(plain, item.Key)
		default:
			asking = append(asking, item.Key)
		}
	}
	for _, keys := range [][]store.Key{plain, asking} {
		if err := f.DeleteKeys(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

// Purge removes every count of some retired meters from a ledger.
func (f Folder) Purge(ctx context.Context, l Ledger, retired []tally.MeterID) error {
	known, _, err := f.listDeltas(ctx, l)
	if err == nil {
		err = f.foldAll(ctx, l, known, true)
	}
	for _, id := range slices.Sorted(slices.Values(retired)) {
		for done := false; err == nil && !done; {
			err = f.RetryIfStale(ctx, func() (err error) {
				done, err = f.purgeSome(ctx, l, id)
				return err
			})
		}
	}
	return err
}

// purgeSome takes a meter's first counts out of the pages. It returns true if there were none.
func (f Folder) purgeSome(ctx context.Context, l Ledger, id tally.MeterID) (done bool, err error) {
	r, rev, err := rootFormat.Get(ctx, f.Table, l.key(rootSort))
	if err != nil {
		return false, err
	}
	var changes []tally.Entry
	room, past := maxPagesRewritten*maxPageBytes/2, (id + 1).First()
	pages := &Snapshot{table: f.Table, ledger: l, hasPages: rev != store.Absent}
	err = pages.Scan(ctx, id.First(), past, func(e tally.Entry) tally.Key {
		changes = append(changes, tally.Entry{Key: e.Key, Count: e.Neg()})
		if room -= e.Key.EntryBytes(); room <= 0 {
			return past
		}
		return ""
	})
	if err != nil || len(changes) == 0 {
		return true, f.staleOr(ctx, l, rev, err)
	}
	var tx store.Tx
	if _, err = f.rewritePages(ctx, l, changes, &tx); err == nil {
		_, err = f.commit(ctx, l, tx, r, rev)
	}
	return false, err
}
