package cost

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// ReportBill is what one device's reports come to.
type ReportBill struct {
	Routine meter.Usage // A report that replaces the one of the day before.
	// Stuck is a report that makes the device stuck, with webhooks on. It covers
	// storing the notice, and not sending it.
	Stuck  meter.Usage
	Stored meter.Stored // Of one device.
}

// MeasureReports bills the reports of a till that sends every optional field.
func MeasureReports(t *testing.T) (bill ReportBill) {
	inBubble(t, func(t *testing.T) {
		d := deployOnFake(t, design.Counterfoil)
		api := service.Reads(service.Config{
			Table: d.cloud.Table, Now: d.cloud.Now, Verifier: device.Verifier(),
			Webhooks: webhooks.Settings{Types: notice.Types{notice.DeviceStuck}}, NoticeWaker: notice.NoSender{},
		})
		report := wire.DeviceReport{
			DeviceID: "6f1c2a0e-7f0a-4c57-9d0e-5a2f3c9b8e11", Name: "till-2", App: "pos/3.1.0", Kinds: []string{"sale", "stock-movement"},
		}
		d.reportNextDay(t, api, report)
		bill.Routine, bill.Stored = d.reportNextDay(t, api, report), d.meter.Stored()

		report.Stuck, report.OldestUnsentAt = 2, wire.FormatTime(d.now)
		report.Reasons = []wire.StuckReason{{Code: "unknown_product", Count: 2}}
		bill.Stuck = d.reportNextDay(t, api, report)
	})
	return bill
}

func (d *deployment) reportNextDay(t *testing.T, api http.Handler, report wire.DeviceReport) meter.Usage {
	d.now = d.now.Add(24 * time.Hour)
	report.Clock = wire.FormatTime(d.now)
	body, err := json.Marshal(report)
	process.Check(t, err)
	reply := httptest.NewRecorder()
	d.meter.Request(len(body), len(body), func() {
		api.ServeHTTP(reply, device.Request(t.Context(), http.MethodPost, wire.DeviceReportPath, bytes.NewReader(body)))
	})
	if reply.Code != http.StatusNoContent {
		t.Fatalf("the report was answered with %d: %s", reply.Code, reply.Body)
	}
	return d.take(t)
}
