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

func (m *Machine) addMark(mark string) {
	if !slices.Contains(m.Marks, mark) {
		m.Marks = append(m.Marks, mark)
	}
	if len(m.Marks) > wire.MaxMarks {
		m.Marks = []string{wire.NoMark} // Sending every row again is safe, and forgetting a mark is not.
	}
}
