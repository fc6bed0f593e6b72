package outbox

import (
	"database/sql"
	"errors"
	"maps"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// maxErrorBytes bounds what a reply can make each row and note store.
const maxErrorBytes = 2 << 10

// settle hands an upload's outcome to the machine, and stores what it decides.
func (p *pass) settle(db *database, b *batch, outcome policy.Outcome, ex client.Exchange) error {
	waiting, err := db.waitingKinds()
	if err != nil {
		return err
	}
	for i, fate := range outcome.Fates {
		outcome.Fates[i].Code, outcome.Fates[i].Message = clip(fate.Code), clip(fate.Message)
	}
	reply := machine.Reply{
		Outcome: outcome, Status: ex.Status, TimedOut: ex.TimedOut,
		Took: ex.Took.Milliseconds(), RetryAfter: ex.RetryAfter.Milliseconds(),
		Waiting: waiting, Zone: p.box.now().Location(),
	}
	return db.remember(p.rules, func(m *memory) error {
		m.noteKinds(waiting...) // Their rows may be pruned before the next report.
		before := maps.Clone(m.Lanes)
		result := m.Settle(p.now(), b.Action, reply, min(int64(p.random()*machine.RandomRange), machine.RandomRange-1))
		if result.Restored {
			if err := p.repairAll(db); err != nil {
				return err
			}
		}
		for i, update := range result.Updates {
			if err := p.updateRow(db, b, i, update, outcome); err != nil {
				return err
			}
		}
		p.noteResult(m, result, ex)
		p.vouchedFor = p.vouchedFor || outcome.Answer != nil
		if err := p.showStuck(db, waiting, before, m.Lanes); err != nil {
			return err
		}
		return p.repair(db, b, outcome.Gaps)
	})
}

// noteResult updates the pass's Failure, and the part of the memory that is not the machine's.
func (p *pass) noteResult(m *memory, result machine.Result, ex client.Exchange) {
	switch {
	case result.Passed:
		p.report.Failure, m.TokenWakes = nil, 0
	case result.Failure != nil:
		m.Address, m.Token = hashSetting(p.client.Base), hashSetting(ex.Token)
		if !result.Blamed && result.Failure.Verdict == policy.TryAgain {
			p.report.Failure = errors.New(result.Failure.Message)
		}
	}
}

// updateRow stores what an upload has made of its ith row.
func (p *pass) updateRow(db *database, b *batch, i int, u machine.Update, outcome policy.Outcome) error {
	if u.State == policy.Sent {
		var confirmedAt sql.NullInt64
		if outcome.Answer != nil {
			confirmedAt = sql.NullInt64{Int64: outcome.Answer.Time, Valid: true}
		}
		return p.confirm(db, Key(u.Key), b.loaded[i].revision, confirmedAt)
	}
	if !b.left {
		u.MayBeHeld = b.Rows[i].MayBeHeld
	}
	return p.failRow(db, u, b.loaded[i], b.Rows[i].Attempts)
}

// failRow stores an attempt that did not confirm a row. attempts is the row's
// count before it. A row that a person or another process has changed since is left alone.
func (p *pass) failRow(db *database, u machine.Update, loaded loadedRow, attempts int) error {
	key, now := Key(u.Key), p.now()
	dueAt := sql.NullInt64{Int64: now + u.SetAside, Valid: u.SetAside > 0}
	changed, err := db.Change(`UPDATE queued_events SET state = ?, attempts = ?, halvings = ?, tried_at = ?, due_at = ?, code = ?, error = ?
		WHERE key = ? AND revision = ? AND attempts = ? AND `+isWaiting,
		u.State, u.Attempts, u.Halvings, now, dueAt, u.Fate.Code, u.Fate.Message, key, loaded.revision, attempts)
	if err != nil || changed == 0 {
		return err
	}
	requests, err := db.recordDelivery(key, u.MayBeHeld, 0)
	// Another process's request, which left after ours, may have stored the row.
	if overtaken := requests > loaded.requests; err == nil && overtaken && u.State != policy.Rejected {
		_, err = db.recordDelivery(key, true, 0)
	}
	if err != nil || u.Fate.Verdict == policy.Split {
		return err
	}
	note := Note{Action: ActionFailed, Code: u.Fate.Code, Detail: u.Fate.Message}
	if u.Fate.Verdict != policy.TryAgain {
		note.Action = ActionRejected
		p.report.Parked++
	}
	return p.box.note(db, key, note)
}

// confirm records that the service holds a revision of a row. If a person has
// decided the row meanwhile, the decision stands and the confirmation is noted beside it.
func (p *pass) confirm(db *database, key Key, revision int, confirmedAt sql.NullInt64) error {
	action := ActionSent
	changed, err := db.Change(`UPDATE queued_events SET state = 'sent', attempts = attempts + 1, tried_at = ?1, sent_at = ?1,
		confirmed_at = ?4, due_at = NULL, code = '', error = ''
		WHERE key = ?2 AND revision = ?3 AND (state = 'rejected' OR `+isWaiting+`)`, p.now(), key, revision, confirmedAt)
	p.report.Sent += changed
	if err == nil && changed == 0 {
		action = ActionConfirmedLate
		changed, err = db.Change(`UPDATE queued_events SET tried_at = ?1, sent_at = ?1
			WHERE key = ?2 AND revision = ?3 AND state IN ('discarded', 'marked') AND sent_at IS NULL`, p.now(), key, revision)
	}
	if err != nil || changed == 0 {
		return err
	}
	if err := db.Exec(`DELETE FROM deliveries WHERE key = ?`, key); err != nil {
		return err
	}
	return p.box.note(db, key, Note{Action: action})
}

// showStuck writes each lane's trouble, or its end, into the states of the
// lane's rows, where counts and lists see it. A row that
// is stuck by itself keeps its own reason.
func (p *pass) showStuck(db *database, kinds []string, before, after map[string]machine.Lane) error {
	const laneRows = `INDEXED BY waiting WHERE ` + isWaiting + ` AND kind = ? AND NOT (state = 'stalled' AND due_at IS NOT NULL AND attempts >= ?)`
	for _, kind := range kinds {
		var err error
		switch stuck := after[kind].Stuck; stuck {
		case before[kind].Stuck:
		case nil:
			err = db.Move(`state = 'pending', code = '', error = ''`, laneRows+` AND state <> 'pending'`, kind, p.rules.StuckAfter)
		default:
			// The code is set without an attempt, so that even a row that has not left says why.
			err = db.Move(`state = ?, code = ?, error = ?`, laneRows+` AND key <= ? AND (state <> ?1 OR code <> ?2)`,
				stuck.State, stuck.Code, stuck.Message, kind, p.rules.StuckAfter, stuck.Through)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func clip(text string) string {
	if len(text) <= maxErrorBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxErrorBytes], "") + "…"
}
