// Package memstore keeps a store.Table and a store.Archive in memory, for tests
// and simulation. The same calls in the same order give the same answers.
package memstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/limits"
	"github.com/counterfoil/counterfoil/shared/store/timeline"
)

// Table is a store.Table. Its index never lags.
type Table struct {
	mu         sync.Mutex
	items      sorted
	index      sorted
	partitions []string // The keys of items, which Scan sorts when it needs them.
	timelines  []timeline.Timeline
	copies     *atomic.Int64 // Shared by a table and all its copies, to name their timelines.
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{items: sorted{}, index: sorted{}, timelines: []timeline.Timeline{{ID: "0"}}, copies: new(atomic.Int64)}
}

// Copy returns a table that goes on from this one as it is now, as a restored backup does.
func (t *Table) Copy() *Table {
	t.mu.Lock()
	defer t.mu.Unlock()
	copied := &Table{items: sorted{}, index: sorted{}, copies: t.copies}
	copied.timelines = append(slices.Clone(t.timelines), timeline.Timeline{ID: strconv.FormatInt(t.copies.Add(1), 10)})
	// An item is never changed in place, so the two may share it.
	for partition, rows := range t.items {
		copied.items[partition] = slices.Clone(rows)
	}
	for partition, rows := range t.index {
		copied.index[partition] = slices.Clone(rows)
	}
	return copied
}

// History implements store.Table.
func (t *Table) History(ctx context.Context, marks []string) (store.History, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return store.History{Mark: t.timelines[len(t.timelines)-1].Mark(), Held: timeline.Hold(t.timelines, marks)}, ctx.Err()
}

// whole copies an item, so that no caller shares memory with the table.
func whole(item *store.Item) store.Item {
	out := *item
	out.Body, out.Counts = bytes.Clone(item.Body), maps.Clone(item.Counts)
	return out
}

func keysOnly(item *store.Item) store.Item { return store.Item{Key: item.Key, Index: item.Index} }

// Get implements store.Table.
func (t *Table) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	if err := cmp.Or(ctx.Err(), limits.Keys(keys...)); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var found []store.Item
	for _, key := range keys {
		if item := t.items.get(key); item != nil {
			found = append(found, whole(item))
		}
	}
	return found, nil
}

// Query implements store.Table.
func (t *Table) Query(ctx context.Context, r store.Range) (store.Page, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.items.page(r, whole), ctx.Err()
}

// QueryIndex implements store.Table.
func (t *Table) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	page := t.index.page(r, keysOnly)
	page.OfIndex = true
	return page, ctx.Err()
}

// Scan implements store.Table.
func (t *Table) Scan(ctx context.Context, after store.Key, limit int) (store.Page, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.partitions) != len(t.items) { // A partition, once made, is never removed.
		t.partitions = slices.Sorted(maps.Keys(t.items))
	}
	pager := limits.Pager{Limit: limit}
	first, _ := slices.BinarySearch(t.partitions, after.Partition)
	for _, partition := range t.partitions[first:] {
		rows := t.items[partition]
		if partition == after.Partition {
			next, _ := search(rows, after.Sort+"\x00")
			rows = rows[next:]
		}
		for _, row := range rows {
			if !pager.Add(store.Item{Key: row.item.Key}) {
				return pager.Page, ctx.Err()
			}
		}
	}
	return pager.Page, ctx.Err()
}

// Put implements store.Table.
func (t *Table) Put(ctx context.Context, put store.Put) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held := t.items.get(put.Item.Key); held != nil && put.If != store.Any && held.Rev != "" &&
		held.Rev == put.Item.Rev && held.Rev != put.If {
		return ctx.Err()
	}
	return t.apply(ctx, store.Tx{Puts: []store.Put{put}})
}

// Delete implements store.Table.
func (t *Table) Delete(ctx context.Context, key store.Key, rev store.Rev) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held := t.items.get(key); held != nil && !holds(held, rev) {
		return store.ErrStale
	}
	return t.apply(ctx, store.Tx{Deletes: []store.Key{key}})
}

// Transact implements store.Table.
func (t *Table) Transact(ctx context.Context, tx store.Tx) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.apply(ctx, tx)
}

func holds(held *store.Item, condition store.Rev) bool {
	switch condition {
	case store.Any:
		return true
	case store.Absent:
		return held == nil
	default:
		return held != nil && held.Rev == condition
	}
}

func (t *Table) apply(ctx context.Context, tx store.Tx) error {
	if err := cmp.Or(ctx.Err(), limits.Tx(tx)); err != nil {
		return err
	}
	written := make([]store.Item, 0, tx.Len())
	for _, put := range tx.Puts {
		if !holds(t.items.get(put.Item.Key), put.If) {
			return store.ErrStale
		}
		written = append(written, whole(&put.Item))
	}
	for _, add := range tx.Adds {
		written = append(written, t.added(add))
	}
	leaving := slices.Clone(tx.Deletes)
	for _, item := range written {
		leaving = append(leaving, item.Key)
	}
	// DynamoDB would take a second item at one index key, and paging would then skip one.
	for _, item := range written {
		if other := t.index.get(item.Index); other != nil && !slices.Contains(leaving, other.Key) {
			return fmt.Errorf("item %q: index key %q belongs to item %q", item.Key, item.Index, other.Key)
		}
	}
	t.timelines[len(t.timelines)-1].Commits++
	for _, key := range leaving {
		if old := t.items.get(key); old != nil {
			t.index.remove(old.Index)
		}
	}
	for _, key := range tx.Deletes {
		t.items.remove(key)
	}
	for _, item := range written {
		t.items.set(item.Key, &item)
		if item.Index != (store.Key{}) {
			t.index.set(item.Index, &item)
		}
	}
	return nil
}

// added returns the item that an Add leaves.
func (t *Table) added(add store.Add) store.Item {
	item := store.Item{Key: add.Key, Rev: add.Rev, Counts: store.Counts{}}
	if old := t.items.get(add.Key); old != nil {
		maps.Copy(item.Counts, old.Counts)
	}
	for name, n := range add.Counts {
		item.Counts[name] += n
	}
	return item
}
