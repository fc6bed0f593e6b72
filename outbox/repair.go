package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// A row gets these when the service lacks it yet again after its last repair.
const (
	codeLost    = "lost_by_service"
	messageLost = "the service confirmed this row, and then lacked it each time that it was sent again"
)

// repair queues again the confirmed rows that an acknowledgment's gaps name, and
// parks those that have used up their repairs. It revives nothing that is stuck
// or that a person settled.
func (p *pass) repair(db *database, b *batch, gaps []wire.Gap) error {
	const inGap = `INDEXED BY sent_by_run WHERE run_id = ? AND run_id <> '' AND seq BETWEEN ? AND ? AND state = 'sent'`
	const park = `state = 'rejected', sent_at = NULL, confirmed_at = NULL, code = '` + codeLost + `', error = '` + messageLost + `'`
	for _, gap := range gaps {
		if !b.hasRun(gap.RunID) {
			continue
		}
		for _, missing := range gap.Missing {
			repaired, err := p.box.changeRows(db, afresh+`, repairs = repairs + 1`, Note{Action: ActionRepair},
				inGap+` AND repairs < ?`, gap.RunID, missing[0], missing[1], p.box.limits.Repairs)
			if err != nil {
				return err
			}
			parked, err := p.box.changeRows(db, park, Note{Action: ActionRejected, Code: codeLost, Detail: messageLost},
				inGap, gap.RunID, missing[0], missing[1])
			if err != nil {
				return err
			}
			p.report.Repaired += repaired
			p.report.Parked += parked
		}
	}
	return nil
}

// repairAll queues again every confirmed row, because the service has been
// restored from a backup and may lack any of them.
func (p *pass) repairAll(db *database) error {
	n, err := p.box.requeue(db, ActionRepair, `WHERE state = 'sent'`)
	p.report.Repaired += n
	return err
}

// ask asks the service whether the marks are still part of its history.
func (p *pass) ask(ctx context.Context, action machine.Action) error {
	owner, ex, err := p.identify(ctx)
	if err != nil {
		return err
	}
	var answer *wire.History
	if owner != "" {
		ex = p.client.Post(ctx, wire.CheckPath, owner, marshal(wire.CheckRequest{Runs: []wire.RunTail{}, Marks: action.Marks}))
		var reply wire.CheckReply
		if ex.Status == http.StatusOK && json.Unmarshal(ex.Body, &reply) == nil {
			answer = policy.ReadAnswer(reply.History)
		}
	}
	if err := interrupted(ctx, ex); err != nil {
		return err
	}
	if answer == nil {
		p.choreFailure = errors.New("check for lost rows: " + ex.Failure().Message)
	}
	return p.record(context.WithoutCancel(ctx), func(db *database) error {
		return db.remember(p.rules, func(m *memory) error {
			if m.SettleAsk(p.now(), action, answer) {
				return p.repairAll(db)
			}
			return nil
		})
	})
}
