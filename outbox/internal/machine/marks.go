package machine

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// marksToName returns the marks that a request names. Kept rows with no mark,
// as in an upgraded file, may have been lost at any time.
func (m *Machine) marksToName(kept bool) []string {
	if len(m.Marks) == 0 && kept {
		return []string{wire.NoMark}
	}
	return slices.Clone(m.Marks)
}

// noteAnswer takes in the service's answer about the marks that a request
// named, and reports whether every kept row must be queued again.
func (m *Machine) noteAnswer(now int64, named []string, answer wire.History) (restored bool) {
	// A mark that another process has added since the request left must still be asked about.
	m.Marks = slices.DeleteFunc(m.Marks, func(mark string) bool { return slices.Contains(named, mark) })
	m.addMark(answer.Mark)
	m.CheckedAt, m.AskSoon = now, false
	if answer.History == wire.HistoryLost {
		m.Reported = nil // The restore may have taken the last report too.
		return true
	}
	m.VouchedAt = answer.Time
	return false
}

// freeLosses is how many restores may interrupt one resending before it is slowed down.
const freeLosses = 2

// paceResending follows an upload that passed. Without its pause, a service that
// answered "lost" every time would be sent the same rows without end.
func (m *Machine) paceResending(now int64, sent Action, lost bool, random int64) {
	if lost {
		m.Losses++
	} else if !sent.Full {
		m.Losses = 0
	}
	if lost && m.Losses > freeLosses {
		m.changeLane(sent.Rows[0].Kind, func(lane *Lane) { lane.Pause = &Pause{At: now, Wait: m.Rules.backoff(m.Losses-freeLosses, random)} })
	}
}

func (m *Machine) addMark(mark string) {
	if !slices.Contains(m.Marks, mark) {
		m.Marks = append(m.Marks, mark)
	}
	if len(m.Marks) > wire.MaxMarks {
		m.Marks = []string{wire.NoMark} // Sending every row again is safe, and forgetting a mark is not.
	}
}
