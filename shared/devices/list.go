package devices

import (
	"context"
	"fmt"
	"iter"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
)

// maxExamined bounds the devices that one filtered page reads.
const maxExamined = 5000

// Filter selects some of an account's devices. The zero value selects all.
type Filter struct {
	Branch string
	State  State
}

func (f Filter) matches(d Device) bool {
	return (f.Branch == "" || f.Branch == d.Branch) && (f.State == "" || f.State == d.State)
}

// List is one page of devices.
type List struct {
	Devices []Device `json:"devices"`
	// Unreadable has the ids of devices whose stored report is damaged, or in a newer format.
	Unreadable []string `json:"unreadable,omitempty"`
	NextCursor string   `json:"nextCursor,omitempty"`
}

// Get returns one device, or false if the account does not have it.
func (s Store) Get(ctx context.Context, account, deviceID string) (Device, bool, error) {
	key, now := deviceKey(account, deviceID), s.Now()
	held, rev, err := recordFormat.Get(ctx, s.Table, key)
	if err != nil {
		return Device{}, false, fmt.Errorf("read device %q of account %q: %w", deviceID, account, err)
	}
	if rev == store.Absent || held.forgotten(now) {
		return Device{}, false, nil
	}
	return held.device(key, now), true, nil
}

// HasAny reports whether an account has a device, without reading its report.
func (s Store) HasAny(ctx context.Context, account string) (bool, error) {
	page, err := s.Table.Query(ctx, store.Range{Partition: accountPartition(account), Limit: 1})
	if err != nil {
		return false, fmt.Errorf("look for a device of account %q: %w", account, err)
	}
	return len(page.Items) > 0, nil
}

// List returns a page of an account's devices, in order of their ids.
func (s Store) List(ctx context.Context, account string, filter Filter, req paging.Request) (List, error) {
	page, err := paging.Start[Device]("devices", req)
	if err != nil {
		return List{}, err
	}
	within := store.Range{Partition: accountPartition(account), Limit: paging.MaxLimit}.After(page.After)
	if filter == (Filter{}) {
		within.Limit = page.Limit + 1 // One more shows whether the list goes on.
	}
	var unreadable []string
	now, examined := s.Now(), 0
	for item, err := range oneByOne(store.Items(ctx, s.Table, within)) {
		if err != nil {
			return List{}, fmt.Errorf("list the devices of account %q: %w", account, err)
		}
		held, err := recordFormat.Open(item)
		if err != nil {
			unreadable = append(unreadable, deviceIDOf(item.Key))
		} else if d := held.device(item.Key, now); !held.forgotten(now) && filter.matches(d) && !page.Add(d, item.Key.Sort) {
			break
		}
		if examined++; examined == maxExamined {
			page.CutAt(item.Key.Sort)
			break
		}
	}
	return List{page.Items, unreadable, page.NextCursor}, nil
}

// ListStuck returns a page of the stuck devices of all accounts, those heard
// from longest ago first. It reads no other device. One that reports again
// while a caller is paging moves to the end, and so may be listed twice.
func (s Store) ListStuck(ctx context.Context, req paging.Request) (List, error) {
	page, err := paging.Start[Device]("stuck-devices", req)
	if err != nil {
		return List{}, err
	}
	now := s.Now()
	entries, err := s.Table.QueryIndex(ctx, store.Range{Partition: stuckPartition, Limit: page.Limit + 1}.After(page.After))
	if err != nil {
		return List{}, fmt.Errorf("list the stuck devices: %w", err)
	}
	if entries.More {
		page.CutAt(entries.Next()) // Add cuts earlier if the page fills.
	}
	items, err := s.currentItems(ctx, entries.Items)
	if err != nil {
		return List{}, fmt.Errorf("read the stuck devices: %w", err)
	}
	var unreadable []string
	for _, item := range items {
		held, err := recordFormat.Open(item)
		if err != nil {
			unreadable = append(unreadable, deviceIDOf(item.Key))
		} else if !page.Add(held.device(item.Key, now), item.Index.Sort) {
			break
		}
	}
	return List{page.Items, unreadable, page.NextCursor}, nil
}

// currentItems reads the items that index entries point to, in their order.
// The index may lag, so it leaves out an item that has since moved in it.
func (s Store) currentItems(ctx context.Context, entries []store.Item) ([]store.Item, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	var keys []store.Key
	asked := map[store.Key]bool{}
	for _, entry := range entries {
		if !asked[entry.Key] {
			asked[entry.Key] = true
			keys = append(keys, entry.Key)
		}
	}
	items, err := s.Table.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	byIndexKey := make(map[store.Key]store.Item, len(items))
	for _, item := range items {
		byIndexKey[item.Index] = item
	}
	var current []store.Item
	for _, entry := range entries {
		if item, ok := byIndexKey[entry.Index]; ok {
			current = append(current, item)
		}
	}
	return current, nil
}

// oneByOne yields the items of each page in turn, and ends after an error.
func oneByOne(pages iter.Seq2[[]store.Item, error]) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		for items, err := range pages {
			if err != nil {
				yield(store.Item{}, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
