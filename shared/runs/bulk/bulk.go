// Package bulk reads the events that arrived in a window of time, a page at a
// time, for an export. It goes through the index of arrivals shard by shard, so
// its cost follows what all accounts stored in that window.
package bulk

import (
	"cmp"
	"context"
	"slices"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// A page ends early, and may be empty, when it has done this much work.
	maxEntriesListed = 20_000
	maxSlotsRead     = 2_000
	maxObjectBytes   = 32 << 20 // Of archive objects in memory.

	// A slot holds 1 to 200 events, so reads begin small and grow as they need to.
	firstListing, maxListing = 64, 2048
	firstRead, maxRead       = 5, 32
)

// Selection says which events to read.
type Selection struct {
	Account      string // Empty is all accounts.
	Since, Until int64  // Of arrival, in milliseconds. Until is not included.
}

// Event is an event with what a flat table needs beside it.
type Event struct {
	Account string `json:"account"`
	wire.Event
	ReceivedAt string      `json:"receivedAt"`
	WorkflowID string      `json:"workflowId,omitempty"` // The run's.
	Status     wire.Status `json:"status,omitempty"`     // Of a RunFinished.
	Imported   bool        `json:"imported,omitempty"`
	// RunSince is when the run's first event arrived. It is set on a RunStarted
	// that came later, which has given those earlier events their WorkflowID.
	RunSince string `json:"runSince,omitempty"`
}

// size bounds the event's bytes in a reply.
func (e Event) size() int {
	return len(e.Payload) + len(e.RunID) + 6*(len(e.Account)+len(e.Type)+len(e.WorkflowID)) + 300
}

// List is a page of events.
type List struct {
	Events     []Event  `json:"events"`
	Damaged    []string `json:"damaged,omitempty"` // What had to be left out, and why.
	Percent    int      `json:"percent"`           // About how much of the selection has been read.
	NextCursor string   `json:"nextCursor,omitempty"`
}

// Events returns one page, of up to 1,000 events by default. Erased and expired events are left out.
func Events(ctx context.Context, d deps.Deps, sel Selection, req paging.Request) (list List, err error) {
	req.Limit = cmp.Or(req.Limit, paging.MaxLimit)
	err = d.RetryIfStale(ctx, func() (err error) {
		list, err = readPage(ctx, d, sel, req)
		return err
	})
	return list, err
}

// filler is the work on one page.
type filler struct {
	*loader
	sel   Selection
	page  *paging.Page[Event]
	start position

	listings                        []runlog.Listing
	damaged                         []string
	entriesListed, slotsRead, bytes int
}

func readPage(ctx context.Context, d deps.Deps, sel Selection, req paging.Request) (List, error) {
	page, err := paging.Start[Event]("export-events", req)
	if err != nil {
		return List{}, err
	}
	f := &filler{sel: sel, page: page}
	if f.start, err = parsePosition(page.After); err != nil {
		return List{}, err
	}
	if f.loader, err = newLoader(ctx, d); err != nil {
		return List{}, err
	}
	shard := f.start.shard
	for ; shard < runlog.Shards; shard++ {
		if err := f.addShard(ctx, shard); err != nil {
			return List{}, err
		}
		if f.ended() {
			break
		}
	}
	err = cmp.Or(d.Each(len(f.listings), func(i int) error { return f.listings[i].Confirm(ctx, d.Table) })...)
	return List{page.Items, f.damaged, 100 * shard / runlog.Shards, page.NextCursor}, err
}

func (f *filler) ended() bool { return f.page.NextCursor != "" }

func (f *filler) endBefore(next position) { f.page.CutAt(next.String()) }

// addShard adds a shard's events until it has no more or the page ends.
func (f *filler) addShard(ctx context.Context, shard int) error {
	rest := runlog.SpanBetween(shard, f.sel.Since, f.sel.Until)
	if shard == f.start.shard {
		rest.From = max(rest.From, f.start.sort)
	}
	for limit := firstListing; ; limit = min(2*limit, maxListing) {
		listing, err := runlog.List(ctx, f.Table, rest, limit)
		if err != nil {
			return err
		}
		f.listings = append(f.listings, listing)
		f.entriesListed += len(listing.Entries)
		if err := f.addEntries(ctx, shard, f.selected(listing.Entries)); err != nil || f.ended() || listing.To == rest.To {
			return err
		}
		if f.entriesListed >= maxEntriesListed {
			f.endBefore(position{shard, listing.To, wire.MaxEntries})
			return nil
		}
		rest = rest.After(listing.To)
	}
}

// selected returns the entries of the selection's account, less a slot that earlier pages finished.
func (f *filler) selected(entries []store.Item) []store.Item {
	return slices.DeleteFunc(slices.Clone(entries), func(entry store.Item) bool {
		run, _, isSlot := runlog.ParseKey(entry.Key)
		return !isSlot || f.sel.Account != "" && run.Account != f.sel.Account || f.given(entry.Index.Sort) == wire.MaxEntries
	})
}

// given returns how many of a slot's events were on earlier pages.
func (f *filler) given(sort string) int {
	if sort == f.start.sort {
		return f.start.event
	}
	return 0
}

func (f *filler) addEntries(ctx context.Context, shard int, entries []store.Item) error {
	for len(entries) > 0 && !f.ended() {
		if len(f.page.Items) == f.page.Limit || f.slotsRead >= maxSlotsRead || f.objectBytes >= maxObjectBytes {
			f.endBefore(position{shard, entries[0].Index.Sort, 0})
			return nil
		}
		n := min(f.slotsLikelyToFit(), len(entries))
		slots, err := f.load(ctx, entries[:n])
		if err != nil {
			return err
		}
		f.slotsRead += n
		entries = entries[n:]
		for i := 0; i < n && !f.ended(); i++ {
			f.addSlot(shard, slots[i])
		}
	}
	return nil
}

// slotsLikelyToFit judges by the slots read so far. Those that do not fit are read again for the next page.
func (f *filler) slotsLikelyToFit() int {
	if f.slotsRead == 0 {
		return min(firstRead, f.page.Limit)
	}
	events := len(f.page.Items)
	byCount := (f.page.Limit - events) * f.slotsRead / max(events, 1)
	byBytes := (paging.MaxBytes - f.bytes) / max(f.bytes/f.slotsRead, 1)
	return min(byCount+1, byBytes+1, maxRead)
}

func (f *filler) addSlot(shard int, slot loaded) {
	if slot.Err != nil {
		f.damaged = append(f.damaged, slot.Err.Error())
		return
	}
	receivedAt := wire.FormatTime(slot.Arrived)
	for i := f.given(slot.Sort); i < len(slot.events); i++ {
		e := slot.events[i]
		row := Event{slot.Run.Account, e.Wire(slot.Run.ID), receivedAt, slot.workflowID, e.Outcome, e.Imported, ""}
		if e.Type == wire.RunStarted {
			row.RunSince = slot.runSince
		}
		if !f.page.AddSized(row, "", row.size()) {
			f.endBefore(position{shard, slot.Sort, i})
			return
		}
		f.bytes = min(f.bytes+row.size(), paging.MaxBytes)
	}
}
