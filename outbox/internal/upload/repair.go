package upload

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// repair queues again the confirmed rows that an acknowledgment's gaps name.
func (p *Pass) repair(db *queue.DB, b *batch, gaps []wire.Gap) error {
	for _, gap := range gaps {
		if !b.hasRun(gap.RunID) {
			continue
		}
		for _, missing := range gap.Missing {
			repaired, parked, err := db.Repair(gap.RunID, missing)
			if err != nil {
				return err
			}
			p.Report.Repaired += repaired
			p.Report.Parked += parked
		}
	}
	return nil
}

func (p *Pass) repairAll(db *queue.DB) error {
	n, err := db.RepairAll()
	p.Report.Repaired += n
	return err
}

// ask asks the service whether the marks are still part of its history.
func (p *Pass) ask(ctx context.Context, action machine.Action) error {
	owner, ex, err := p.identify(ctx)
	if err != nil {
		return err
	}
	var answer *wire.History
	if owner != "" {
		ex = p.Client.Post(ctx, wire.CheckPath, owner, entry.Marshal(wire.CheckRequest{Runs: []wire.RunTail{}, Marks: action.Marks}))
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
	return p.record(context.WithoutCancel(ctx), func(db *queue.DB) error {
		return db.Remember(p.Rules, func(m *queue.Memory) error {
			if m.SettleAsk(p.now(), action, answer) {
				return p.repairAll(db)
			}
			return nil
		})
	})
}
