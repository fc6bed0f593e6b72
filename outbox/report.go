package outbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// sendReport tells the service how the outbox stands.
func (p *pass) sendReport(ctx context.Context) error {
	owner, ex, err := p.identify(ctx)
	if err != nil {
		return err
	}
	report := p.device
	var said machine.Reported
	if owner != "" {
		err := p.box.write(ctx, func(db *database) (err error) {
			if said, err = db.describe(p.rules, p.box.now(), &report); err != nil {
				return err
			}
			return db.sign(&report)
		})
		if err != nil {
			return wrap(err, "prepare a device report")
		}
		ex = p.client.Post(ctx, wire.DeviceReportPath, owner, marshal(report))
	}
	if err := interrupted(ctx, ex); err != nil {
		return err
	}
	return p.box.write(context.WithoutCancel(ctx), func(db *database) error {
		return db.remember(p.rules, func(m *memory) error {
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

// DeviceID returns the id under which the file reports, unless the app has chosen one.
func (o *Outbox) DeviceID(ctx context.Context) (id string, err error) {
	err = o.read(ctx, func(db *database) error {
		_, err := db.First(`SELECT device_id FROM uploader`, nil, &id)
		return err
	})
	return id, wrap(err, "read the device's id")
}

// sign gives a report the file's device id, its next number and a nonce, unless
// the app has chosen an id. By these the service tells copies of one file apart.
func (db *database) sign(report *wire.DeviceReport) error {
	if report.DeviceID != "" {
		return nil
	}
	report.Nonce = rand.Text()
	_, err := db.First(`UPDATE uploader SET report_number = report_number + 1 RETURNING device_id, report_number`,
		nil, &report.DeviceID, &report.Number)
	return err
}

// renameIfTaken gives the file a new device id if a copy of it reports under the
// present one. The reply to any report but the file's latest shows only that
// another process has overtaken it.
func (p *pass) renameIfTaken(db *database, report wire.DeviceReport, ex client.Exchange) (bool, error) {
	if p.renamed || report.Number == 0 || ex.Status != http.StatusConflict || ex.Failure().Code != wire.CodeTaken {
		return false, nil
	}
	changed, err := db.Change(`UPDATE uploader SET device_id = ? WHERE report_number = ?`, uuid.NewString(), report.Number)
	p.renamed = changed > 0
	return p.renamed, err
}

// cutChars returns the first n characters of text.
func cutChars(text string, n int) string {
	chars := []rune(strings.TrimSpace(text))
	return string(chars[:min(n, len(chars))])
}
