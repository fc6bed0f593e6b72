// Package summary folds a run's events into its summary, usage and flags. It
// does no I/O. Each step of the fold keeps a count, a minimum or a maximum, so
// any order of events gives what seq order gives, in a state of bounded size.
package summary

import (
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// State is all that is remembered of the events folded so far.
type State struct {
	Held     event.Held `cbor:"1,keyasint"`
	Events   int        `cbor:"2,keyasint"`
	Nodes    Nodes      `cbor:"3,keyasint"`
	Start    *mark      `cbor:"4,keyasint,omitempty"` // The RunStarted with the lowest seq.
	FirstEnd *mark      `cbor:"5,keyasint,omitempty"` // The RunFinished with the lowest seq,
	LastEnd  *mark      `cbor:"6,keyasint,omitempty"` // and that with the highest.
	Earliest int64      `cbor:"7,keyasint"`
	Latest   int64      `cbor:"8,keyasint"`
	Clock    clock      `cbor:"9,keyasint"`
	Text     Text       `cbor:"10,keyasint"`
	Erased   bool       `cbor:"11,keyasint,omitempty"`
	// TextVersion is the textVersion by which every event was folded, or else 0. The
	// first release does not know this field, so it drops it when it rewrites a state.
	TextVersion int `cbor:"12,keyasint,omitempty"`
}

// textVersion goes up when Text is taken from payloads by new rules.
const textVersion = 1

// AdoptOlderText takes stored's text if older rules made it, as far as the rules
// have changed. It is for comparing stored with s, which is a fresh fold of the same events.
func (s *State) AdoptOlderText(stored State) {
	if stored.TextVersion == textVersion {
		return
	}
	s.TextVersion = stored.TextVersion
	if !s.Erased {
		denied := s.Text.Denied
		s.Text = stored.Text
		s.Text.Denied = denied
	}
}

// Nodes counts node events.
type Nodes struct {
	Started  int `json:"started"  cbor:"1,keyasint,omitempty"`
	Finished int `json:"finished" cbor:"2,keyasint,omitempty"`
	Failed   int `json:"failed"   cbor:"3,keyasint,omitempty"`
}

type mark struct {
	Seq     int         `cbor:"1,keyasint"`
	Millis  int64       `cbor:"2,keyasint"`
	Outcome wire.Status `cbor:"3,keyasint,omitempty"`
}

// Apply folds in an event that was not folded before, and adds what it changes
// in usage to delta. received is the month in which the service stored it. An
// imported event counts in no such month.
func (s *State) Apply(e event.Event, received usage.Cell, rules Rules, delta usage.Tally) {
	if s.Events++; s.Events == 1 {
		s.Earliest, s.Latest, s.TextVersion = e.Millis, e.Millis, textVersion
	}
	s.Earliest, s.Latest = min(s.Earliest, e.Millis), max(s.Latest, e.Millis)
	s.Held.Add(e)
	s.Clock.add(e)
	if !s.Erased {
		s.Text.Apply(e, rules)
	}

	counted := usage.Totals{Events: 1}
	switch e.Type {
	case wire.RunStarted:
		s.start(e, received, delta)
	case wire.NodeStarted:
		s.Nodes.Started++
	case wire.NodeFinished:
		s.Nodes.Finished++
		counted.Steps = 1
	case wire.NodeFailed:
		s.Nodes.Failed++
		counted.Steps = 1
	case wire.RunFinished:
		s.finish(e)
	}
	delta.Add(usage.At(usage.Occurred, e.Millis), counted)
	if !e.Imported {
		delta.Add(received, counted)
	}
}

// start counts the run once. A lower RunStarted that comes late moves it to its
// own month by the device's clock, but never by the service's.
func (s *State) start(e event.Event, received usage.Cell, delta usage.Tally) {
	switch {
	case s.Start == nil:
		if !e.Imported {
			delta.Add(received, usage.Totals{Runs: 1})
		}
	case e.Seq < s.Start.Seq:
		delta.Add(usage.At(usage.Occurred, s.Start.Millis), usage.Totals{Runs: -1})
	default:
		return
	}
	delta.Add(usage.At(usage.Occurred, e.Millis), usage.Totals{Runs: 1})
	s.Start = &mark{Seq: e.Seq, Millis: e.Millis}
}

func (s *State) finish(e event.Event) {
	end := &mark{e.Seq, e.Millis, e.Outcome}
	if s.FirstEnd == nil || e.Seq < s.FirstEnd.Seq {
		s.FirstEnd = end
	}
	if s.LastEnd == nil || e.Seq > s.LastEnd.Seq {
		s.LastEnd = end
	}
}

// StartedMillis is when the run began, by the device's clock.
func (s *State) StartedMillis() int64 {
	if s.Start != nil {
		return s.Start.Millis
	}
	return s.Earliest
}
