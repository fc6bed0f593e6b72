package machine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// Verb is what an [Action] does.
type Verb int

// The verbs.
const (
	Wait   Verb = iota // End the pass.
	Send               // Upload Rows, and name Marks.
	Ask                // Ask about Marks.
	Report             // Send a device report.
)

// Action is what to do next.
type Action struct {
	Verb Verb
	// Wait is how long until the next pass. A new row or a wake starts one sooner.
	Wait int64
	Rows []Row
	// Probe is true if the one row is sent to learn whether the service works.
	Probe bool
	// Full is true if a limit, and not a lack of rows, ended the batch.
	Full  bool
	Marks []string
}

// Admit begins a pass. If the arrivals have waited long enough for company, it
// lets every row up to the newest key be sent.
func (m *Machine) Admit(now int64, arrivals []Row, newest int64) {
	if len(arrivals) == 0 || m.companyWait(now, arrivals) > 0 {
		return
	}
	for _, row := range arrivals {
		// The next probe is a new row, since an old one may be what fails.
		m.changeLane(row.Kind, func(lane *Lane) { lane.Fresh, lane.AfterKey, lane.AfterRun = true, m.Admitted, "" })
	}
	m.Admitted = newest
}

// Wake admits every row up to the newest key, and ends the lanes' pauses and the
// hold's wait, except for a Retry-After. The caller makes the rows that were set aside due.
func (m *Machine) Wake(newest int64) {
	m.Admitted = newest
	if m.Hold != nil {
		m.Hold.Woken = true
	}
	for kind := range m.Lanes {
		m.changeLane(kind, func(lane *Lane) { lane.Pause = nil })
	}
}

// Force is Wake for a person's command, which overrides a Retry-After too.
func (m *Machine) Force(newest int64) {
	m.Wake(newest)
	if m.Hold != nil {
		m.Hold.RetryAfter = 0
	}
}

// companyWait returns how much longer arrivals wait for other rows to share their request.
func (m *Machine) companyWait(now int64, arrivals []Row) int64 {
	urgent := slices.ContainsFunc(arrivals, func(row Row) bool { return row.Kind != wire.KindEvent || row.Finishes })
	if urgent || len(arrivals) >= m.Rules.BatchRows || totalBytes(arrivals) >= m.batchBytes() {
		return 0
	}
	wait := int64(day)
	for _, row := range arrivals {
		wait = min(wait, remaining(row.QueuedAt, m.Rules.lingerOf(row), now))
	}
	return wait
}

// lingerOf returns how long an event may wait. A run's first makes the run known, and the later ones only add to it.
func (r Rules) lingerOf(event Row) int64 {
	const times, longest = 7, 168_000 // With the service's own delay, that is under three minutes.
	if event.Seq <= 1 {
		return r.Linger
	}
	return max(r.Linger, min(times*r.Linger, longest))
}

// Next returns what to do now. It changes nothing.
func (m *Machine) Next(now int64, view View) Action {
	if lane, due := m.nextLane(now, view); due {
		return m.upload(lane, view.Kept)
	}
	wait, held := int64(day), false
	for _, lane := range view.Lanes {
		if len(lane.Rows) > 0 {
			wait = min(wait, m.HoldWait(now, lane.Kind))
			held = held || m.queueWait(now, lane.Kind) > 0
		}
	}
	chore := m.nextChore(now, view, held)
	if chore.Verb != Wait {
		return chore
	}
	wait = min(wait, chore.Wait)
	if len(view.Arrivals) > 0 {
		wait = min(wait, m.companyWait(now, view.Arrivals))
	}
	if view.NextDue > 0 {
		wait = min(wait, view.NextDue)
	}
	return Action{Verb: Wait, Wait: wait}
}

// UploadDue reports whether the next action is an upload.
func (m *Machine) UploadDue(now int64, view View) bool {
	_, due := m.nextLane(now, view)
	return due
}

// nextLane returns the lane with the fewest failures among those that may
// upload now. Equals take turns by name.
func (m *Machine) nextLane(now int64, view View) (next LaneView, due bool) {
	first := max(0, slices.IndexFunc(view.Lanes, func(lane LaneView) bool { return lane.Kind > m.Turn }))
	for _, lane := range slices.Concat(view.Lanes[first:], view.Lanes[:first]) {
		ready := len(lane.Rows) > 0 && m.HoldWait(now, lane.Kind) == 0
		if ready && (!due || m.Lanes[lane.Kind].Failures < m.Lanes[next.Kind].Failures) {
			next, due = lane, true
		}
	}
	return next, due
}

// HoldWait returns how much longer the queue's hold, or its own pause, keeps a lane back.
func (m *Machine) HoldWait(now int64, lane string) int64 {
	wait := m.queueWait(now, lane)
	if pause := m.Lanes[lane].Pause; pause != nil {
		wait = max(wait, remaining(pause.At, pause.Wait, now))
	}
	return wait
}

// queueWait returns how much longer the queue's hold keeps a lane back.
func (m *Machine) queueWait(now int64, lane string) int64 {
	hold := m.Hold
	if hold == nil {
		return 0
	}
	wait := m.Rules.backoff(m.Lanes[lane].Failures, hold.Random)
	if hold.Woken {
		wait = 0
	} else if m.Lanes[lane].Fresh {
		wait = m.Rules.backoff(1, hold.Random)
	}
	return remaining(hold.At, max(wait, hold.RetryAfter), now)
}

// Pause returns how much longer a Retry-After forbids every request.
func (m *Machine) Pause(now int64) int64 {
	if m.Hold == nil {
		return 0
	}
	return remaining(m.Hold.At, m.Hold.RetryAfter, now)
}

// Probing reports whether a lane's next upload is a probe.
func (m *Machine) Probing(lane string) bool {
	return m.Lanes[lane].Failures > 0 || m.Hold != nil && m.Hold.Probe
}

func (m *Machine) upload(view LaneView, kept bool) Action {
	action := Action{Verb: Send, Probe: m.Probing(view.Kind), Marks: m.marksToName(kept)}
	switch {
	case !action.Probe:
		action.Rows = m.fill(view.Rows)
		action.Full = len(action.Rows) < len(view.Rows) || len(action.Rows) == m.Rules.BatchRows
	case view.Probe != nil:
		action.Rows = []Row{*view.Probe}
	default:
		action.Rows = []Row{slices.MinFunc(view.Rows, func(a, b Row) int { return cmp.Compare(a.Attempts, b.Attempts) })}
	}
	return action
}

// fill returns the longest start of rows that can be one batch. It has at least one row.
func (m *Machine) fill(rows []Row) []Row {
	limit := min(len(rows), m.Rules.rowsAfter(rows[0].Halvings))
	ids := make(map[string]bool, limit)
	var size int64
	for i, row := range rows[:limit] {
		size += row.Bytes
		// An acknowledgment names rows by id alone, so two with one id cannot share it.
		id := row.ID
		if row.Kind == wire.KindEvent {
			id = strings.ToLower(id)
		}
		if i > 0 && (size > m.batchBytes() || ids[id] || row.Halvings != rows[0].Halvings) {
			return rows[:i]
		}
		ids[id] = true
	}
	return rows[:limit]
}

func (m *Machine) batchBytes() int64 {
	return min(cmp.Or(m.BatchBytes, m.Rules.BatchBytes), m.Rules.BatchBytes)
}

func totalBytes(rows []Row) (size int64) {
	for _, row := range rows {
		size += row.Bytes
	}
	return size
}
