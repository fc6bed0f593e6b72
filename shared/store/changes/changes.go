// Package changes is a short log of the changes to rows that had already
// arrived: voids, erasures and expiries. A folder of exported files follows it.
// An upload writes nothing here.
package changes

import (
	"context"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/decision"
)

const (
	// Reach is how far back the log is sure to be whole.
	Reach = 30 * 24 * time.Hour
	// keep leaves a margin beyond Reach for clocks that differ.
	keep = Reach + 24*time.Hour

	// Events is the Kind of a change to events.
	Events = "event"

	partition = "changes"
)

// Change says that some of an account's rows of one kind are no longer what they were.
type Change struct {
	Account string `cbor:"1,keyasint"`
	Kind    string `cbor:"2,keyasint"`
	// From and Through bound the rows' arrivals, in milliseconds. Both are included.
	From    int64 `cbor:"3,keyasint"`
	Through int64 `cbor:"4,keyasint"`
}

var (
	format = codec.Kind[Change]{Name: "change", Version: 1}
	// resetKey is of an item whose revision is new whenever the log's order can no longer be trusted.
	resetKey = store.Key{Partition: "control", Sort: "changes-reset"}
)

func stamp(t time.Time) string { return fmt.Sprintf("%015d", max(t.UnixMilli(), 0)) }

// Put returns the write that logs a change. Make it with the change itself, or just
// after. names tell it from the account's other changes of the same moment.
func (c Change) Put(now time.Time, names ...string) store.Put {
	id := decision.Hash(append([]string{c.Account, c.Kind}, names...)...)
	return store.Put{Item: format.Item(store.Key{Partition: partition, Sort: store.Join(stamp(now), id)}, c), If: store.Any}
}

// Page is a part of the log.
type Page struct {
	Changes []Change
	Damaged bool   // An entry cannot be read, so anything may have changed.
	Next    string // Where to go on, or empty at the end.
}

// Read returns up to limit of the changes that were logged at or after a time.
func Read(ctx context.Context, table store.Table, since time.Time, after string, limit int) (Page, error) {
	items, err := table.Query(ctx, store.Range{Partition: partition, From: stamp(since), Limit: limit}.After(after))
	if err != nil {
		return Page{}, fmt.Errorf("read the log of changes: %w", err)
	}
	page := Page{Next: items.Next()}
	for _, item := range items.Items {
		if change, err := format.Open(item); err == nil {
			page.Changes = append(page.Changes, change)
		} else {
			page.Damaged = true
		}
	}
	return page, nil
}

// Trim deletes the oldest changes that are out of Reach, and says how many, and whether more may be.
func Trim(ctx context.Context, table store.Table, now time.Time) (deleted int, more bool, err error) {
	old, err := table.Query(ctx, store.Range{Partition: partition, To: stamp(now.Add(-keep)), Limit: store.MaxTxActions})
	for _, item := range old.Items {
		if err := table.Delete(ctx, item.Key, item.Rev); err != nil {
			return deleted, false, store.IgnoreStale(err)
		}
		deleted++
	}
	return deleted, old.More, err
}

// Reset tells every follower that its place in the log means nothing, as after a clock was set back.
func Reset(ctx context.Context, table store.Table) error {
	return format.Put(ctx, table, resetKey, Change{}, store.Any)
}

// Edition returns a text that Reset changes.
func Edition(ctx context.Context, table store.Table) (string, error) {
	items, err := table.Get(ctx, resetKey)
	if err != nil || len(items) == 0 {
		return "", err
	}
	return string(items[0].Rev), nil
}
