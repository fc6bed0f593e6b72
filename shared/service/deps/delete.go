package deps

import (
	"cmp"
	"context"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
)

// DeleteKeys deletes some items side by side, whatever they hold.
func (d Deps) DeleteKeys(ctx context.Context, keys []store.Key) error {
	return cmp.Or(d.Each(len(keys), func(i int) error { return d.Table.Delete(ctx, keys[i], store.Any) })...)
}

// DeleteUnchanged deletes some items side by side. One that was written since it was read is kept.
func (d Deps) DeleteUnchanged(ctx context.Context, items []store.Item) error {
	return cmp.Or(d.Each(len(items), func(i int) error { return store.IgnoreStale(d.Table.Delete(ctx, items[i].Key, items[i].Rev)) })...)
}

// DeleteDue reads one page of a range, and calls DeleteUnchanged for the items that are due.
// It returns how many were due, and where the next page begins.
func (d Deps) DeleteDue(ctx context.Context, r store.Range, isDue func(store.Item) bool) (due int, next string, err error) {
	page, err := d.Table.Query(ctx, r)
	if err != nil {
		return 0, "", err
	}
	next = page.Next()
	items := slices.DeleteFunc(page.Items, func(item store.Item) bool { return !isDue(item) })
	if err := d.DeleteUnchanged(ctx, items); err != nil {
		return 0, "", err
	}
	return len(items), next, nil
}
