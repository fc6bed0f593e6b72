package store

import (
	"context"
	"errors"
	"iter"
)

// Items yields a range of the table page by page, up to r.Limit items at a time.
func Items(ctx context.Context, t Table, r Range) iter.Seq2[[]Item, error] {
	return pages(ctx, t.Query, r)
}

// Entries yields a range of the index page by page, up to r.Limit entries at a time.
func Entries(ctx context.Context, t Table, r Range) iter.Seq2[[]Item, error] {
	return pages(ctx, t.QueryIndex, r)
}

func pages(ctx context.Context, query func(context.Context, Range) (Page, error), r Range) iter.Seq2[[]Item, error] {
	return func(yield func([]Item, error) bool) {
		for rest := r; ; {
			page, err := query(ctx, rest)
			if err != nil {
				yield(nil, err)
				return
			}
			rest = rest.After(page.Next())
			if len(page.Items) == 0 || !yield(page.Items, nil) || !page.More {
				return
			}
		}
	}
}

// Keys lists the keys of items.
func Keys(items []Item) []Key {
	keys := make([]Key, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	return keys
}

// Unreadable reports whether err is about stored data that no retry will read.
func Unreadable(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat)
}

// IgnoreStale turns a lost race into success. It is for a write that the winner has made needless.
func IgnoreStale(err error) error {
	if errors.Is(err, ErrStale) {
		return nil
	}
	return err
}
