package runs

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	eventsPerPage = 100
	// leadIn is how many events are shown before the one that a link points to.
	leadIn = 20
)

// position says which events of a run an address asks for. Each is a seq, or -1.
type position struct {
	from  int // The page begins here,
	until int // or ends here,
	at    int // or holds this event and points it out.
}

// window is the events of one page, and what is known of those round it. The
// page before ends at from-1 and the page after begins at last()+1, so paging
// in either direction meets every event once.
type window struct {
	events  []query.Event
	before  *query.Event // The event just before from, if it is held.
	from    int
	at      int // The seq to point out, or -1.
	more    bool
	missing gaps
	running bool
	ends    otherEnds
}

// gaps are the ranges of seqs that a run lacks. A summary lists only the first ones.
type gaps []wire.SeqRange

// start returns the first seq of the gap that holds seq, or seq+1 if none does.
func (g gaps) start(seq int) int {
	for _, gap := range g {
		if gap[0] <= seq && seq <= gap[1] {
			return gap[0]
		}
	}
	return seq + 1
}

// window reads one page of events.
func (v Visit) window(run store.Run, pos position, missing gaps) (w window, err error) {
	if pos.until >= 0 {
		w, err = v.readUntil(run, pos.until, missing)
	} else {
		w, err = v.readFrom(run, pos.from, pos.at)
	}
	if w.missing = missing; err == nil {
		w.ends, err = v.findOtherEnds(run, w)
	}
	return w, err
}

// readFrom reads the page that begins at from, or the one round the event at.
func (v Visit) readFrom(run store.Run, from, at int) (window, error) {
	if at >= eventsPerPage/2 {
		from = at - leadIn
	}
	w, err := v.readEvents(run, max(from, 0))
	if err == nil && w.more && w.last() < at { // Large payloads filled the page before it.
		w, err = v.readEvents(run, at)
	}
	w.at = at
	w.endBetweenSteps()
	return w, err
}

// readUntil reads the page that ends at until.
func (v Visit) readUntil(run store.Run, until int, missing gaps) (window, error) {
	lastHeld := missing.start(until) - 1
	w, err := v.readEvents(run, max(lastHeld-eventsPerPage+1, 0))
	for err == nil && w.more && w.last() < lastHeld { // Large payloads filled the page early, so it has to begin later.
		w, err = v.readEvents(run, max(lastHeld-len(w.events)+1, w.from+1))
	}
	beyond := slices.IndexFunc(w.events, func(e query.Event) bool { return e.Seq > until })
	if beyond > 0 {
		w.events, w.more = w.events[:beyond], true
	}
	w.beginBetweenSteps()
	return w, err
}

func (v Visit) readEvents(run store.Run, from int) (window, error) {
	// One event early, to tell whether the clock went back between two pages.
	filter := query.EventFilter{FromSeq: max(from-1, 0), Arrivals: true}
	list, err := v.RunReader().Events(v.Ctx(), run, filter, paging.Request{Limit: eventsPerPage + 1})
	w := window{events: list.Events, from: from, at: -1, more: list.NextCursor != ""}
	if len(w.events) > 0 && w.events[0].Seq < from {
		w.before, w.events = &w.events[0], w.events[1:]
	}
	return w, err
}

func (w *window) last() int {
	if len(w.events) == 0 {
		return w.from
	}
	return w.events[len(w.events)-1].Seq
}

func (w *window) hasEarlier() bool { return w.from > 1 || w.before != nil }

func field(e query.Event, name string) string { return summary.Field(rawjson.Value(e.Payload), name) }

// openSteps counts, by node, the steps of which only one end has been met.
type openSteps map[string]int

func (open openSteps) count(e query.Event, opens bool) {
	node := field(e, "nodeId")
	if opens {
		open[node]++
	} else if open[node]--; open[node] <= 0 {
		delete(open, node)
	}
}

func endsStep(e query.Event) bool { return e.Type == wire.NodeFinished || e.Type == wire.NodeFailed }

// endBetweenSteps leaves the last few events to the next page, if that keeps a
// step's start and its end together.
func (w *window) endBetweenSteps() {
	if !w.more {
		return
	}
	open, keep := openSteps{}, len(w.events)
	for i, e := range w.events {
		if e.Type == wire.NodeStarted || endsStep(e) {
			open.count(e, e.Type == wire.NodeStarted)
		}
		if len(open) == 0 && i >= len(w.events)*3/4 && e.Seq >= w.at {
			keep = i + 1
		}
	}
	w.events = w.events[:keep]
}

// beginBetweenSteps leaves the first few events to the page before, for the same reason.
func (w *window) beginBetweenSteps() {
	if !w.hasEarlier() {
		return
	}
	open, skip := openSteps{}, 0
	for i, e := range slices.Backward(w.events) {
		if e.Type == wire.NodeStarted || endsStep(e) {
			open.count(e, endsStep(e))
		}
		if len(open) == 0 && i <= len(w.events)/4 {
			skip = i
		}
	}
	if skip > 0 {
		w.before, w.events = &w.events[skip-1], w.events[skip:]
		w.from = w.before.Seq + 1
	}
}

// firstExpected is the seq with which the page would begin if nothing were missing.
func (w *window) firstExpected() int {
	switch {
	case w.before != nil:
		return w.from
	case w.from > 1:
		return w.missing.start(w.from - 1)
	case len(w.events) > 0 && w.events[0].Seq == 1 && w.events[0].Type != wire.RunStarted:
		return 0
	default:
		return 1
	}
}
