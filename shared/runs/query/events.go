package query

import (
	"context"
	"slices"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Event is an event as it is read back.
type Event struct {
	wire.Event
	Erased     bool   `json:"erased,omitempty"`
	Expired    bool   `json:"expired,omitempty"` // Its payload outlived the archive period.
	ReceivedAt string `json:"receivedAt,omitempty"`
}

// size bounds the event's bytes in a reply.
func (e *Event) size() int { return len(e.Payload) + len(e.RunID) + 6*len(e.Type) + 200 }

// EventList is a page of events.
type EventList struct {
	Events     []Event `json:"events"`
	NextCursor string  `json:"nextCursor,omitempty"`
}

// EventFilter narrows a list of events, or adds to it.
type EventFilter struct {
	FromSeq  int
	Arrivals bool // Fill in ReceivedAt.
}

// Events lists a run's events in seq order, straight from its log.
func (r Reader) Events(ctx context.Context, run store.Run, filter EventFilter, req paging.Request) (EventList, error) {
	page, err := paging.Start[Event]("events", req)
	if err != nil {
		return EventList{}, err
	}
	if page.After != "" {
		last, err := strconv.Atoi(page.After)
		if err != nil || last < 0 || last > wire.MaxSeq {
			return EventList{}, paging.ErrCursor
		}
		filter.FromSeq = max(filter.FromSeq, last+1)
	}
	log, err := runlog.Open(ctx, r.Table, r.Archive, run)
	if err != nil {
		return EventList{}, err
	}
	if log.Next == 0 {
		return EventList{}, apierr.NotFound("there is no run %q in this account", run.ID)
	}
	events, err := gather(ctx, log, log.Positions(filter.FromSeq, page.Limit), filter.Arrivals)
	if err != nil {
		return EventList{}, err
	}
	if n := len(events); n > 0 && events[n-1].Seq < log.Held.Highest() {
		page.CutAt(strconv.Itoa(events[n-1].Seq))
	}
	return EventList{events, page.NextCursor}, nil
}

// gather returns as many of the first wanted events as fit a page. They may lie
// in any slots, so it lets go of the highest seqs as soon as they cannot fit.
func gather(ctx context.Context, log *runlog.Log, wanted []runlog.Position, arrivals bool) ([]Event, error) {
	var numbers []int // In the order of their first wanted seq.
	places := make(map[int]int, len(wanted))
	for i, p := range wanted {
		if places[p.Seq] = i; !slices.Contains(numbers, p.Slot) {
			numbers = append(numbers, p.Slot)
		}
	}
	events := make([]Event, len(wanted))
	for slot, err := range log.At(ctx, numbers) {
		if err == nil {
			err = place(ctx, log, slot, arrivals, places, events)
		}
		if err != nil {
			return nil, err
		}
		fit, complete := fitting(events)
		clear(events[fit:])
		if events = events[:fit]; complete {
			break
		}
	}
	return events, nil
}

// place puts a slot's events where they belong among events.
func place(ctx context.Context, log *runlog.Log, slot runlog.Slot, arrivals bool, places map[int]int, events []Event) error {
	wanted := func(e event.Event) bool {
		i, ok := places[e.Seq]
		return ok && i < len(events)
	}
	held, kept := slot.Events, false
	if !log.Drop.Covers(slot.N) {
		var err error
		if held, kept, err = log.LoadOnly(ctx, slot, wanted); err != nil {
			return err
		}
	}
	for _, e := range held {
		if i := places[e.Seq]; wanted(e) {
			e.Payload = slices.Clone(e.Payload) // Or it would keep its whole slot in memory.
			events[i] = Event{Event: e.Wire(log.Run.ID), Erased: log.Drop.Erased, Expired: !kept && !log.Drop.Erased}
			if arrivals {
				events[i].ReceivedAt = wire.FormatTime(slot.Arrived)
			}
		}
	}
	return nil
}

// fitting returns how many events may still fit a page, and whether all of those have been found.
func fitting(events []Event) (n int, complete bool) {
	size, complete := 0, true
	for i := range events {
		if size += events[i].size(); size > paging.MaxBytes {
			return i, complete
		}
		complete = complete && events[i].ID != ""
	}
	return len(events), complete
}
