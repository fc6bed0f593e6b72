package upload

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// End takes in a pass's error. If that is damage, it sends the report that is
// due, if enough of the file can be read.
func (p *Pass) End(ctx context.Context, passErr error) {
	metBefore := p.metDamage
	if p.metDamage = errors.Is(passErr, queue.ErrDamaged); !p.metDamage {
		return
	}
	m, err := p.recall(ctx)
	if err != nil || p.isOffline() {
		return
	}
	if !metBefore {
		m.Leave(false) // The first try does not wait, as there may be no other pass before a salvage.
	}
	standing, err := queue.Get(ctx, p.Queue, (*queue.DB).Standing)
	if err == nil && m.Next(p.now(), machine.View{Standing: standing}).Verb == machine.Report {
		_ = p.sendReport(ctx) // The damage is the pass's error.
	}
}

// sendReport tells the service how the outbox stands.
func (p *Pass) sendReport(ctx context.Context) error {
	owner, ex, err := p.identify(ctx)
	if err != nil {
		return err
	}
	report := p.Device
	var said machine.Reported
	if owner != "" {
		err := p.Queue.Write(ctx, func(db *queue.DB) (err error) {
			if said, err = db.Describe(p.Rules, p.Queue.Now(), &report); err != nil {
				return err
			}
			return db.Sign(&report)
		})
		if err != nil {
			return fmt.Errorf("prepare a device report: %w", err)
		}
		ex = p.Client.Post(ctx, wire.DeviceReportPath, owner, entry.Marshal(report))
	}
	if err := interrupted(ctx, ex); err != nil {
		return err
	}
	return p.Queue.Write(context.WithoutCancel(ctx), func(db *queue.DB) error {
		return db.Remember(p.Rules, func(m *queue.Memory) error {
			if renamed, err := p.renameIfTaken(db, report, ex); err != nil || renamed {
				m.ReportAfresh(p.now())
				return err
			}
			delivered := owner != "" && ex.Status == http.StatusNoContent
			if m.SettleReport(p.now(), said, delivered); !delivered {
				p.choreFailure = fmt.Errorf("report this device's state: %s", ex.Failure().Message)
			}
			return nil
		})
	})
}

// renameIfTaken gives the file a new device id if a copy of it reports under the
// present one. The reply to any report but the file's latest shows only that
// another process has overtaken it.
func (p *Pass) renameIfTaken(db *queue.DB, report wire.DeviceReport, ex client.Exchange) (bool, error) {
	if p.renamed || report.Number == 0 || ex.Status != http.StatusConflict || ex.Failure().Code != wire.CodeTaken {
		return false, nil
	}
	var err error
	p.renamed, err = db.RenameDevice(report.Number)
	return p.renamed, err
}
