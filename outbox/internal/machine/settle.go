package machine

import (
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	statusBadRequest = 400
	statusTimeout    = 408
	statusTooLarge   = 413
	statusTooMany    = 429
)

// Reply is what came of an upload.
type Reply struct {
	// Outcome is [policy.Judge]'s reading of the reply.
	policy.Outcome
	// Status is 0 if no reply came.
	Status int
	// TimedOut is true if the client gave up waiting.
	TimedOut bool
	// Took is the time from the start of the request to its end.
	Took int64
	// RetryAfter is the wait that the reply asked for, or 0.
	RetryAfter int64
	// Waiting lists the kinds that have waiting rows.
	Waiting []string
	// Zone is the device's time zone.
	Zone *time.Location
}

// Update is a row as an upload leaves it.
type Update struct {
	Row
	Fate policy.Fate
	// State is Sent, Rejected, Pending, or Stalled for a row that is stuck by itself.
	State policy.State
	// SetAside is the wait before the row is due again, or 0 if it stays due.
	SetAside int64
}

// Result is what the caller stores after an upload, in one transaction with the state.
type Result struct {
	// Restored is true if every kept row must be queued again. Do that before applying Updates.
	Restored bool
	// Updates has an entry for each row of the upload.
	Updates []Update
	// Passed is true if the upload showed that the service works.
	Passed bool
	// Failure is why the upload failed, or nil if it passed or was too large.
	Failure *policy.Fate
	// Blamed is true if the failure was put down to the rows, and so does not hold the queue.
	Blamed bool
}

// Settle takes in the reply to a Send. random is a fresh draw, below RandomRange.
func (m *Machine) Settle(now int64, sent Action, reply Reply, random int64) Result {
	kind := sent.Rows[0].Kind
	m.Turn = kind
	result := Result{Passed: passed(reply.Outcome)}
	if reply.Answer != nil {
		result.Restored = m.noteAnswer(now, sent.Marks, *reply.Answer)
	} else if confirmsAny(reply.Outcome) {
		m.addMark(wire.NoMark)
	}
	pause := m.Rules.retryAfter(reply.RetryAfter, random)
	switch {
	case result.Passed:
		m.pass(now, sent, reply)
		m.paceResending(now, sent, result.Restored, random)
	case reply.Status == statusTooLarge && !reply.Acknowledged:
		m.shrink(sent.Rows)
	default:
		result.Failure, result.Blamed = m.fail(now, sent, reply, random)
	}
	// Even a reply that holds the queue for no other reason may ask for a pause.
	if pause > 0 && (result.Failure == nil || result.Blamed) {
		m.Hold = &Hold{
			At: now, Random: random, RetryAfter: pause, Woken: true,
			Status: reply.Status, Code: policy.CodeBusy, Message: "the last reply asked for a pause",
		}
	}
	for i, row := range sent.Rows {
		update := m.update(row, reply.Fates[i], reply, len(sent.Rows))
		if update.State == policy.Pending && update.Fate.Verdict != policy.Split {
			m.suspect(&update, len(sent.Rows), reply.Acknowledged, result.Passed || result.Blamed, random)
		}
		result.Updates = append(result.Updates, update)
	}
	return result
}

// passed reports whether an acknowledgment confirmed a row, or rejected them all.
func passed(outcome policy.Outcome) bool {
	undecided := slices.ContainsFunc(outcome.Fates, func(f policy.Fate) bool { return f.Verdict != policy.Park })
	return outcome.Acknowledged && (confirmsAny(outcome) || !undecided)
}

func confirmsAny(outcome policy.Outcome) bool {
	return slices.ContainsFunc(outcome.Fates, func(f policy.Fate) bool { return f.Verdict == policy.Confirmed })
}

func refusal(failure policy.Fate) bool {
	return failure.Verdict == policy.Refused || failure.Verdict == policy.AwaitToken
}

// rowsCanCause reports whether a failure could be due to what a batch holds.
func rowsCanCause(failure policy.Fate, status int) bool {
	return status != statusTooMany && (!refusal(failure) || status == statusBadRequest)
}

func timedOut(reply Reply) bool { return reply.TimedOut || reply.Status == statusTimeout }

// pass ends the hold, and lets the batch size grow.
func (m *Machine) pass(now int64, sent Action, reply Reply) {
	kind := sent.Rows[0].Kind
	if kind != wire.KindEvent && reply.Answer != nil {
		m.noteDay(now, reply.Answer.Time, reply.Zone)
	}
	if m.Hold != nil && m.Hold.Refused {
		clear(m.Lanes) // The refusal was counted against every lane.
	}
	if m.Hold != nil {
		m.Ask.forgive()
		m.Report.forgive()
	}
	m.changeLane(kind, func(lane *Lane) { *lane = Lane{Proven: true} })
	m.Hold, m.Grace = nil, sent.Full
	// A batch that took under a third of the timeout would fit it at twice the size.
	if m.BatchBytes > 0 && sent.Full && 3*reply.Took < m.Rules.RequestTimeout {
		m.QuickBatches++
	}
	if m.QuickBatches >= growAfter {
		m.BatchBytes, m.QuickBatches = 2*m.BatchBytes, 0
		if m.BatchBytes >= m.Rules.BatchBytes {
			m.BatchBytes = 0
		}
	}
}

// shrink sets the batch size to half that of a batch that was too large for the
// link. Halved rows teach nothing, because one of them may be the cause.
func (m *Machine) shrink(rows []Row) {
	if size := totalBytes(rows); size >= minShrinkBytes && len(rows) > 1 && rows[0].Halvings == 0 {
		m.BatchBytes, m.QuickBatches = size/2, 0
	}
}

// fail puts a failed upload down to its kind, its rows or the whole queue.
func (m *Machine) fail(now int64, sent Action, reply Reply, random int64) (cause *policy.Fate, blamed bool) {
	head, last := sent.Rows[0], sent.Rows[len(sent.Rows)-1]
	failure := reply.Fates[slices.IndexFunc(reply.Fates, func(f policy.Fate) bool { return f.Verdict != policy.Park })]
	proven := m.Lanes[head.Kind].Proven
	m.changeLane(head.Kind, func(lane *Lane) { lane.Proven, lane.AfterKey, lane.AfterRun = false, last.Key, last.RunID })
	switch {
	case failure.Verdict == policy.Refused && failure.Code == wire.CodeUnknownKind:
		m.pauseLane(now, head.Kind, failure, reply, random)
	case proven && !sent.Probe && head.Attempts+1 >= m.Rules.SplitAfter && rowsCanCause(failure, reply.Status):
		blamed = true
		if timedOut(reply) {
			m.shrink(sent.Rows)
		}
	default:
		m.holdQueue(now, head.Kind, failure, reply, random)
	}
	return &failure, blamed
}

// pauseLane handles a refusal that concerns one kind alone.
func (m *Machine) pauseLane(now int64, kind string, failure policy.Fate, reply Reply, random int64) {
	m.changeLane(kind, func(lane *Lane) {
		lane.Failures++
		lane.Stuck = &Stuck{Through: m.Admitted, State: policy.Stalled, Code: failure.Code, Message: failure.Message}
		lane.Pause = &Pause{At: now, Wait: max(m.Rules.backoff(lane.Failures, random), m.Rules.retryAfter(reply.RetryAfter, random))}
	})
}

// holdQueue handles a failure that is not blamed on the rows.
func (m *Machine) holdQueue(now int64, failed string, failure policy.Fate, reply Reply, random int64) {
	refused := refusal(failure)
	forgiven := m.Grace && !refused && !timedOut(reply)
	m.Grace = false
	m.Hold = &Hold{
		At: now, Random: random, RetryAfter: m.Rules.retryAfter(reply.RetryAfter, random),
		Probe: !forgiven, Refused: refused, Locked: failure.Verdict == policy.AwaitToken,
		Status: reply.Status, Code: failure.Code, Message: failure.Message,
	}
	stuck := Stuck{Through: m.Admitted, State: policy.Stalled, Code: failure.Code, Message: failure.Message}
	if m.Hold.Locked {
		stuck.State = policy.Locked
	}
	for kind := range m.Lanes {
		m.changeLane(kind, func(lane *Lane) { lane.Fresh = false })
	}
	count := func(lane *Lane) {
		lane.Failures++
		if refused || lane.Stuck != nil || lane.Failures >= m.Rules.StuckAfter {
			lane.Stuck = &stuck
		}
	}
	if refused {
		for _, kind := range reply.Waiting {
			m.changeLane(kind, count)
		}
	} else if !forgiven {
		m.changeLane(failed, count)
	}
}

// update applies a row's fate, in an upload of so many rows.
func (m *Machine) update(row Row, fate policy.Fate, reply Reply, rows int) Update {
	u := Update{Row: row, Fate: fate, State: policy.Pending}
	if fate.Verdict == policy.Split {
		u.Halvings = m.Rules.halve(rows)
		return u
	}
	u.Attempts++
	switch fate.Verdict {
	case policy.Confirmed:
		u.State = policy.Sent
	case policy.Park:
		u.State = policy.Rejected
	}
	// A refusal of the whole request stores nothing, and says nothing of earlier requests.
	if reply.Acknowledged || fate.Verdict == policy.TryAgain {
		u.MayBeHeld = fate.Verdict != policy.Park
	}
	return u
}

// suspect decides how a row that failed is sent next. atFault is true if the
// service was working when it failed, and named if an acknowledgment said so.
func (m *Machine) suspect(u *Update, rows int, named, atFault bool, random int64) {
	alone := rows == 1
	switch {
	case !atFault && (!alone || u.Halvings < m.Rules.halve(1)):
		return // The hold paces it.
	case alone:
		u.Halvings = m.Rules.halve(1)
	case !named:
		u.Halvings = m.Rules.halve(rows)
		return // The halves go at once, and the sound one shows that the service still works.
	case u.Attempts >= m.Rules.SplitAfter:
		// The service answers for each row, so halving would find nothing out. One halving puts it behind the others.
		u.Halvings = max(u.Halvings, 1)
	}
	u.SetAside = m.Rules.backoff(u.Attempts, random)
	if u.Attempts >= m.Rules.StuckAfter {
		u.State = policy.Stalled
	}
}
