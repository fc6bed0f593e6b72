package summary

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// This file finds the reason why a run failed. A node that failed and later
// finished is not the reason, and the two events may arrive in either order.
// So the state keeps the latest failures and the latest finishes, each by node.
// Both are the highest so many by seq, which does not depend on order.
const (
	// maxFailedNodes keeps the text of failures to 40 KB.
	maxFailedNodes = 20
	// maxFinishedNodes keeps the finishes to 4 KB. A failure after which this
	// many different nodes have finished did not end the run.
	maxFinishedNodes = 500
)

// failures returns the latest failure of each node that is remembered, latest first.
func (t *Text) failures() []quote {
	if t.Failure == nil {
		return nil
	}
	return append([]quote{*t.Failure}, t.EarlierFailures...)
}

func (t *Text) addFailure(failure quote) {
	all := t.failures()
	i := slices.IndexFunc(all, func(q quote) bool { return q.NodeID == failure.NodeID })
	switch {
	case i < 0:
		all = append(all, failure)
	case failure.Seq > all[i].Seq:
		all[i] = failure
	}
	slices.SortFunc(all, func(a, b quote) int { return cmp.Compare(b.Seq, a.Seq) })
	t.Failure = &all[0]
	if len(all) > 1 {
		t.EarlierFailures = all[1:min(len(all), maxFailedNodes)]
	}
}

func (t *Text) addFinish(node uint32, seq int) {
	if t.Finishes == nil {
		t.Finishes = map[uint32]int{}
	}
	t.Finishes[node] = max(t.Finishes[node], seq)
}

// Trim drops the finishes that cannot matter: those that come before every
// failure, held or still missing. A whole run with no failure so keeps none.
// Call it before a state is stored or compared. It changes no summary.
func (s *State) Trim() {
	finishes := s.Text.Finishes
	if len(finishes) == 0 {
		return
	}
	keepFrom := s.Held.FirstMissing()
	for _, failure := range s.Text.failures() {
		if failure.Seq > 0 {
			keepFrom = min(keepFrom, failure.Seq)
		}
	}
	if extra := len(finishes) - maxFinishedNodes; extra > 0 {
		keepFrom = max(keepFrom, slices.Sorted(maps.Values(finishes))[extra])
	}
	maps.DeleteFunc(finishes, func(_ uint32, seq int) bool { return seq < keepFrom })
	if len(finishes) == 0 {
		s.Text.Finishes = nil
	}
}

// recovered reports whether the run got past a failure.
func (t *Text) recovered(failure quote) bool {
	// Seq 0 may arrive after any other, even in a run that has no gap. Trim does
	// not keep every finish for its sake, so a failure there is never judged by them.
	if failure.Seq == 0 {
		return false
	}
	later := 0
	for _, seq := range t.Finishes {
		if seq > failure.Seq {
			later++
		}
	}
	return later >= maxFinishedNodes || t.Finishes[nodeHash(failure.NodeID)] > failure.Seq
}

// ending returns the text of the RunFinished that gives the run its outcome, if that text is still held.
func (s *State) ending() *ending {
	if ending := s.Text.Ending; ending != nil && s.LastEnd != nil && ending.Seq == s.LastEnd.Seq {
		return ending
	}
	return nil
}

// lastError returns the error of the RunFinished, if it has one. Otherwise it
// returns the latest failure of a node; for a run that ended without success,
// the latest that the run did not get past.
func (s *State) lastError() *quote {
	failures := s.Text.failures()
	if s.LastEnd != nil && s.LastEnd.Outcome != wire.Succeeded {
		failures = slices.DeleteFunc(failures, s.Text.recovered)
	}
	var failure *quote
	if len(failures) > 0 {
		failure = &failures[0]
	}
	ending := s.ending()
	if ending == nil || ending.Error == "" {
		return failure
	}
	reason := &quote{ending.Seq, ending.Error, ending.NodeID}
	// An engine often repeats or wraps the error of the node that ended the run.
	if reason.NodeID == "" && failure != nil && strings.Contains(reason.Text, failure.Text) {
		reason.NodeID = failure.NodeID
	}
	return reason
}
