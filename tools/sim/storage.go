package sim

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// storage is a table and the archive beside it. A restore puts another in its
// place. On AWS they all share one archive.
type storage struct {
	name  string
	items *memstore.Table
	// index holds keys only, and gets each change late, in order for any one item.
	index   *memstore.Table
	changes map[store.Key]indexChange
	archive *memstore.Archive
}

type indexChange struct {
	to  store.Key
	due time.Duration
}

// newStorage takes over a table, with an index that has caught up.
func (c *cloud) newStorage(items *memstore.Table, archive *memstore.Archive) *storage {
	c.storages++
	s := &storage{name: strconv.Itoa(c.storages), items: items, index: items.Copy(), changes: map[store.Key]indexChange{}, archive: archive}
	for _, item := range c.everyItem(items) {
		s.changes[item.Key] = indexChange{to: item.Index}
	}
	return s
}

// storageOf returns what a call works on. A function keeps the storage with which it began.
func (c *cloud) storageOf(ctx context.Context) *storage {
	if inv := invocationOf(ctx); inv != nil {
		return inv.storage
	}
	return c.live
}

func (w *world) everyItem(table *memstore.Table) (all []store.Item) {
	for after := (store.Key{}); ; after = all[len(all)-1].Key {
		page, err := table.Scan(sound, after, 0)
		w.ok(err)
		items, err := table.Get(sound, store.Keys(page.Items)...)
		if all = append(all, items...); !w.ok(err) || !page.More {
			return all
		}
	}
}

func (w *world) copyArchive(from *memstore.Archive) *memstore.Archive {
	copied := memstore.NewArchive()
	names, err := from.List(sound, "", "", 0)
	w.ok(err)
	for _, name := range names {
		data, err := from.Get(sound, name)
		w.ok(errors.Join(err, copied.Put(sound, name, data)))
	}
	return copied
}

// History gives the marks of serve's file, or of a DynamoDB table, which has one for life.
func (t table) History(ctx context.Context, marks []string) (store.History, error) {
	s := t.storageOf(ctx)
	if t.isServe() {
		return s.items.History(sound, marks)
	}
	return store.History{Mark: s.name, Held: !slices.ContainsFunc(marks, func(mark string) bool { return mark != s.name })}, nil
}
