package machine

import "github.com/counterfoil/counterfoil/shared/wire"

// Leave prepares the last pass of a command that is about to exit. That pass
// reports a change at once and, if ask is true, looks for a restore.
func (m *Machine) Leave(ask bool) {
	m.Report.Wait = 0
	if ask {
		m.AskSoon, m.Ask.Wait = true, 0
	}
}

// nextChore returns the ask or the report that is due, or the wait until one
// is. held is true if the hold is keeping rows back.
func (m *Machine) nextChore(now int64, view View, held bool) Action {
	news := m.Rules.ReportEvery > 0 && m.hasNews(view.Standing)
	// A refused token would fail a chore too, and so would most outages. Once
	// rows are stuck it is worth trying, since the fault may be in those rows.
	if held && (m.Hold.Locked || len(view.Standing.Reasons) == 0 && !news) {
		return Action{Verb: Wait, Wait: day}
	}
	pause := m.Pause(now)
	askWait, reportWait := int64(day), int64(day)
	if m.Rules.AskEvery > 0 && view.Kept {
		askWait = max(pause, m.Ask.left(now))
		if !m.AskSoon {
			askWait = max(askWait, remaining(m.CheckedAt, min(m.Rules.AskEvery, m.Rules.KeepSent), now))
		}
	}
	if m.Rules.ReportEvery > 0 {
		reportWait = max(pause, m.Report.left(now))
		if m.Reported != nil && !news {
			reportWait = max(reportWait, remaining(m.Reported.At, m.Rules.ReportEvery, now))
		}
	}
	switch {
	case askWait == 0:
		return Action{Verb: Ask, Marks: m.marksToName(view.Kept)}
	case reportWait == 0:
		return Action{Verb: Report}
	}
	return Action{Verb: Wait, Wait: min(askWait, reportWait)}
}

// SettleAsk takes in the answer to an Ask, or nil if none came, and reports
// whether every kept row must be queued again.
func (m *Machine) SettleAsk(now int64, asked Action, answer *wire.History) (restored bool) {
	m.Ask.done(now, answer != nil)
	return answer != nil && m.noteAnswer(now, asked.Marks, *answer)
}

func (c *Chore) left(now int64) int64 { return remaining(c.At, c.Wait, now) }

func (c *Chore) done(now int64, succeeded bool) {
	if succeeded {
		*c = Chore{At: now, Wait: choreGap}
		return
	}
	c.Failures++
	c.At, c.Wait = now, min(int64(c.Failures)*choreRetry, maxChoreRetry)
}

// forgive drops the wait that failures have added, once the service works again.
func (c *Chore) forgive() { c.Wait, c.Failures = min(c.Wait, choreGap), 0 }
