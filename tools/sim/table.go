package sim

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// table is a store.Table with all the faults that the interface allows.
type table struct{ *cloud }

// sound is the context of calls to memstore: a real deadline would make a slow machine a source of chance.
var sound = context.Background()

func (t table) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	var first store.Key
	if len(keys) > 0 {
		first = keys[0]
	}
	if err := t.call(ctx, "get", first); err != nil {
		return nil, err
	}
	return t.storageOf(ctx).items.Get(sound, keys...)
}

// Query is no snapshot when storage is slow: it can miss an item that was
// written meanwhile, and see a later one.
func (t table) Query(ctx context.Context, r store.Range) (store.Page, error) {
	var before store.Page
	torn := t.active[slowStorage] != nil && invocationOf(ctx) != nil
	if torn {
		before, _ = t.storageOf(ctx).items.Query(sound, r) // It fails only with its context.
	}
	if err := t.call(ctx, "query", store.Key{Partition: r.Partition, Sort: r.From}); err != nil {
		return store.Page{}, err
	}
	page, err := t.storageOf(ctx).items.Query(sound, r)
	if torn && !before.More {
		old := store.Keys(before.Items)
		isNew := func(item store.Item) bool { return !slices.Contains(old, item.Key) }
		if i := slices.IndexFunc(page.Items, isNew); i >= 0 && i < len(page.Items)-1 {
			t.meet(tornRead)
			page.Items = slices.Delete(page.Items, i, i+1)
		}
	}
	return page, err
}

func (t table) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	if err := t.call(ctx, "query index", store.Key{Partition: r.Partition, Sort: r.From}); err != nil {
		return store.Page{}, err
	}
	if invocationOf(ctx) == nil {
		return t.storageOf(ctx).items.QueryIndex(sound, r)
	}
	return t.storageOf(ctx).index.QueryIndex(sound, r)
}

// Scan gives short pages, as large items would, so that a rebuild takes many steps.
func (t table) Scan(ctx context.Context, after store.Key, limit int) (store.Page, error) {
	if err := t.call(ctx, "scan", after); err != nil {
		return store.Page{}, err
	}
	if invocationOf(ctx) != nil {
		limit = min(limit, pick(t.dice, 5, 20, 40))
	}
	return t.storageOf(ctx).items.Scan(sound, after, limit)
}

func (t table) Put(ctx context.Context, put store.Put) error {
	err := t.write(ctx, "put", put.Item.Key, store.Tx{Puts: []store.Put{put}}, func() error { return t.storageOf(ctx).items.Put(sound, put) })
	if key := put.Item.Key; err == nil && strings.HasPrefix(key.Partition, "log|") && key.Sort[0] == 'c' {
		t.meet(checkpointWritten)
	}
	return err
}

func (t table) Delete(ctx context.Context, key store.Key, rev store.Rev) error {
	return t.write(ctx, "delete", key, store.Tx{Deletes: []store.Key{key}}, func() error { return t.storageOf(ctx).items.Delete(sound, key, rev) })
}

func (t table) Transact(ctx context.Context, tx store.Tx) error {
	var first store.Key
	if len(tx.Puts) > 0 {
		first = tx.Puts[0].Item.Key
	}
	return t.write(ctx, "transact", first, tx, func() error { return t.storageOf(ctx).items.Transact(sound, tx) })
}

func (t table) write(ctx context.Context, operation string, on store.Key, tx store.Tx, apply func() error) error {
	if err := t.call(ctx, operation, on); err != nil {
		return err
	}
	commit := func() error {
		err := apply()
		if errors.Is(err, store.ErrStale) {
			t.meet(raceLost)
		} else if t.ok(err) {
			t.reindex(t.storageOf(ctx), tx)
		}
		return err
	}
	switch {
	case invocationOf(ctx) == nil:
	case operation == "transact" && t.strikes(transactionConflict):
		return errConflict
	case t.strikes(writeTimedOut):
		return t.timeOut(ctx, t.active[writeTimedOut], commit)
	}
	return commit()
}

func (t table) reindex(s *storage, tx store.Tx) {
	for _, put := range tx.Puts {
		t.move(s, put.Item.Key, put.Item.Index)
	}
	for _, key := range tx.Deletes {
		t.move(s, key, store.Key{})
	}
}

func (t table) move(s *storage, key, to store.Key) {
	last := s.changes[key]
	if last.to == to {
		return
	}
	apply := func() {
		t.ok(s.index.Put(sound, store.Put{Item: store.Item{Key: key, Index: to, Rev: "index", Body: []byte{0}}, If: store.Any}))
	}
	change := indexChange{to: to}
	if t.lag.Recheck == 0 { // The embedded service's index never lags.
		apply()
	} else {
		lag := t.dice.upTo(time.Second)
		if t.strikes(indexLagging) {
			lag = t.dice.upTo(pick(t.dice, time.Minute, maxIndexLag))
		}
		change.due = max(last.due, t.elapsed+lag)
		t.after(change.due-t.elapsed, apply)
	}
	s.changes[key] = change
}
