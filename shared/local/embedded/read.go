package embedded

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/limits"
)

const (
	wholeItem = "part, sort, index_part, index_sort, rev, counts, body"
	aboveAll  = "\xff" // No UTF-8 text holds this byte.
)

// Get implements store.Table.
func (t *Table) Get(ctx context.Context, keys ...store.Key) (items []store.Item, err error) {
	if err := limits.Keys(keys...); err != nil || len(keys) == 0 {
		return nil, err
	}
	keep := func(item store.Item) bool { items = append(items, item); return true }
	err = t.withReader(ctx, func(r *reader) error {
		if len(keys) == 1 {
			return each(keep, r.one, keys[0].Partition, keys[0].Sort)
		}
		list, _ := json.Marshal(keys) // Strings always encode.
		return each(keep, r.many, string(list))
	})
	if err != nil {
		return nil, fmt.Errorf("get %d items from %q on: %w", len(keys), keys[0], err)
	}
	return items, nil
}

// Query implements store.Table.
func (t *Table) Query(ctx context.Context, r store.Range) (store.Page, error) {
	return t.page(ctx, r.Limit, func(r *reader) *sql.Stmt { return r.query }, r.Partition, r.From, cmp.Or(r.To, aboveAll))
}

// QueryIndex implements store.Table. The index never lags.
func (t *Table) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	page, err := t.page(ctx, r.Limit, func(r *reader) *sql.Stmt { return r.index }, r.Partition, r.From, cmp.Or(r.To, aboveAll))
	page.OfIndex = true
	return page, err
}

// Scan implements store.Table.
func (t *Table) Scan(ctx context.Context, after store.Key, limit int) (store.Page, error) {
	return t.page(ctx, limit, func(r *reader) *sql.Stmt { return r.scan }, after.Partition, after.Sort)
}

func (t *Table) page(ctx context.Context, limit int, statement func(*reader) *sql.Stmt, args ...any) (store.Page, error) {
	pager := limits.Pager{Limit: limit}
	if err := t.withReader(ctx, func(r *reader) error { return each(pager.Add, statement(r), args...) }); err != nil {
		return store.Page{}, fmt.Errorf("read from partition %q: %w", args[0], err)
	}
	return pager.Page, nil
}

// each gives a statement's items to take, until that returns false.
func each(take func(store.Item) bool, stmt *sql.Stmt, args ...any) error {
	// A read takes microseconds, less than the two goroutines that would watch a context.
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var item store.Item
		var rev, counts string
		if err := rows.Scan(&item.Key.Partition, &item.Key.Sort, &item.Index.Partition, &item.Index.Sort, &rev, &counts, &item.Body); err != nil {
			return err
		}
		item.Rev = store.Rev(rev)
		if item.Counts, err = decodeCounts(item.Key, counts); err != nil {
			return err
		}
		if !take(item) {
			break
		}
	}
	return rows.Err()
}

func decodeCounts(key store.Key, text string) (store.Counts, error) {
	if text == "" {
		return nil, nil
	}
	var counts store.Counts
	if err := json.Unmarshal([]byte(text), &counts); err != nil {
		return nil, fmt.Errorf("counts of item %q: %w: %w", key, store.ErrDamaged, err)
	}
	return counts, nil
}

func encodeCounts(counts store.Counts) string {
	if len(counts) == 0 {
		return ""
	}
	text, _ := json.Marshal(counts) // Integers always encode.
	return string(text)
}
