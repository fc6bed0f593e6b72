package upload

import (
	"errors"
	"maps"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// maxErrorBytes bounds what a reply can make each row and note store.
const maxErrorBytes = 2 << 10

// settle hands an upload's outcome to the machine, and stores what it decides.
func (p *Pass) settle(db *queue.DB, b *batch, outcome policy.Outcome, ex client.Exchange) error {
	waiting, err := db.WaitingKinds()
	if err != nil {
		return err
	}
	for i, fate := range outcome.Fates {
		outcome.Fates[i].Code, outcome.Fates[i].Message = clip(fate.Code), clip(fate.Message)
	}
	reply := machine.Reply{
		Outcome: outcome, Status: ex.Status, TimedOut: ex.TimedOut,
		Took: ex.Took.Milliseconds(), RetryAfter: ex.RetryAfter.Milliseconds(),
		Waiting: waiting, Zone: p.Queue.Now().Location(),
	}
	return db.Remember(p.Rules, func(m *queue.Memory) error {
		m.NoteKinds(waiting...) // Their rows may be pruned before the next report.
		before := maps.Clone(m.Lanes)
		result := m.Settle(p.now(), b.Action, reply, min(int64(p.Random()*machine.RandomRange), machine.RandomRange-1))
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
		if err := db.ShowStuck(waiting, before, m.Lanes); err != nil {
			return err
		}
		return p.repair(db, b, outcome.Gaps)
	})
}

// noteResult updates the pass's Failure, and the part of the memory that is not the machine's.
func (p *Pass) noteResult(m *queue.Memory, result machine.Result, ex client.Exchange) {
	switch {
	case result.Passed:
		p.Report.Failure, m.TokenWakes = nil, 0
	case result.Failure != nil:
		m.Address, m.Token = hashSetting(p.Client.Base), hashSetting(ex.Token)
		if !result.Blamed && result.Failure.Verdict == policy.TryAgain {
			p.Report.Failure = errors.New(result.Failure.Message)
		}
	}
}

// updateRow stores what an upload has made of its ith row.
func (p *Pass) updateRow(db *queue.DB, b *batch, i int, u machine.Update, outcome policy.Outcome) error {
	if u.State == policy.Sent {
		sent, err := db.Confirm(u.Key, b.loaded[i], outcome.Answer)
		if sent {
			p.Report.Sent++
		}
		return err
	}
	if !b.left {
		u.MayBeHeld = b.Rows[i].MayBeHeld
	}
	return p.failRow(db, u, b.loaded[i])
}

func (p *Pass) failRow(db *queue.DB, u machine.Update, loaded queue.Loaded) error {
	parked, err := db.Fail(u, loaded)
	if parked {
		p.Report.Parked++
	}
	return err
}

func clip(text string) string {
	if len(text) <= maxErrorBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxErrorBytes], "") + "…"
}
