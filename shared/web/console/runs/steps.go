package runs

import (
	"cmp"
	"slices"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// stepReach is how many events beyond a page the other end of a step is looked for.
	stepReach = 2000
	// maxStepReads bounds that search if payloads are large.
	maxStepReads = 5
	// maxFailureReads bounds the search for a failed step. It covers the longest run, unless its payloads are large.
	maxFailureReads = wire.MaxSeq/paging.MaxLimit + 1
)

// otherEnds has, by seq, the end of each step's start and the start of each step's end.
type otherEnds map[int]query.Event

// pairSteps gives each end the latest open start of its node: a step that starts again has given up its earlier attempt.
func pairSteps(events []query.Event) otherEnds {
	ends, open := otherEnds{}, map[string][]query.Event{}
	for i, e := range events {
		if i > 0 && e.Seq != events[i-1].Seq+1 {
			clear(open) // The gap may hold these steps' ends, and the starts of others like them.
		}
		node := field(e, "nodeId")
		if started := open[node]; e.Type == wire.NodeStarted {
			open[node] = append(started, e)
		} else if last := len(started) - 1; endsStep(e) && last >= 0 {
			ends[e.Seq], ends[started[last].Seq], open[node] = started[last], e, started[:last]
		}
	}
	return ends
}

// findOtherEnds pairs the steps of a page, and reads round it if some have only one end there.
func (v Visit) findOtherEnds(run store.Run, w window) (ends otherEnds, err error) {
	ends = pairSteps(w.events)
	lacks := func(is func(query.Event) bool) bool {
		return slices.ContainsFunc(w.events, func(e query.Event) bool { _, paired := ends[e.Seq]; return is(e) && !paired })
	}
	var earlier, later []query.Event
	if w.hasEarlier() && lacks(endsStep) {
		earlier, err = v.readBetween(run, max(w.from-stepReach, 0), w.from-1)
	}
	if err == nil && w.more && lacks(func(e query.Event) bool { return e.Type == wire.NodeStarted }) {
		later, err = v.readBetween(run, w.last()+1, w.last()+stepReach)
	}
	if store.Unreadable(err) { // The page itself can be read.
		return ends, nil
	}
	return pairSteps(slices.Concat(earlier, w.events, later)), err
}

// readBetween returns the events from one seq to another, or as many of the first as maxStepReads gives.
func (v Visit) readBetween(run store.Run, from, to int) (events []query.Event, err error) {
	err = v.scanEvents(run, from, maxStepReads, func(e query.Event) bool {
		if e.Seq <= to {
			events = append(events, e)
		}
		return e.Seq < to
	})
	return events, err
}

// scanEvents calls see for each event from a seq on, until it returns false or the reads are used up.
func (v Visit) scanEvents(run store.Run, from, reads int, see func(query.Event) bool) error {
	return ui.EachPage(func(req paging.Request) (string, error) {
		list, err := v.RunReader().Events(v.Ctx(), run, query.EventFilter{FromSeq: from}, req)
		for _, e := range list.Events {
			if !see(e) {
				return "", err
			}
		}
		if reads--; reads == 0 {
			return "", err
		}
		return list.NextCursor, err
	})
}

// LastFailure redirects to a run's last failed step, whose place a summary does not keep.
func (v Visit) LastFailure() error {
	run, err := v.run()
	if err != nil {
		return err
	}
	s, summaryErr := v.RunReader().Run(v.Ctx(), run)
	seq, left := -1, s.Nodes.Failed
	err = v.scanEvents(run, 0, maxFailureReads, func(e query.Event) bool {
		if e.Type == wire.NodeFailed {
			seq, left = e.Seq, left-1
		}
		return left > 0
	})
	if err = cmp.Or(summaryErr, err); err != nil {
		return err
	}
	if seq < 0 {
		return apierr.NotFound("no failed step was found in run %q", run.ID)
	}
	v.Redirect(v.eventLink(run, seq, "back", v.Back("")))
	return nil
}
