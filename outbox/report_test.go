package outbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// deliveredReports returns a list that grows with each report that the service takes.
func (d *device) deliveredReports() *[]wire.DeviceReport {
	reports := &[]wire.DeviceReport{}
	d.network = func(r request) (*http.Response, error) {
		resp, err := r.deliver()
		if r.URL.Path == wire.DeviceReportPath && resp.StatusCode == http.StatusNoContent {
			var report wire.DeviceReport
			ok(json.Unmarshal([]byte(r.text), &report))
			*reports = append(*reports, report)
		}
		return resp, err
	}
	return reports
}

func TestAReportHoldsCountsAndCodesAndNoRowsContent(t *testing.T) {
	d := newDevice(t)
	d.reports, d.name = true, strings.Repeat("ก", 200)
	d.start(outbox.Options{})
	reports := d.deliveredReports()
	d.now = d.now.Add(time.Hour)
	d.add(outbox.Sale, sale("a"), invalidSale("b"), invalidSale("c"), `{"local_id":"d","occurred_at":"2026-02-27T18:02:11+07:00","total":"x"}`)
	d.sync()
	if len(*reports) != 1 {
		t.Fatalf("reports = %+v", *reports)
	}
	got := (*reports)[0]
	want := wire.DeviceReport{
		DeviceID: got.DeviceID, Number: 1, Nonce: got.Nonce, Name: strings.Repeat("ก", 128), App: "pos/3.1.0", Clock: "2026-03-01T10:00:00.000Z",
		Stuck: 3, Kinds: []string{"sale"}, Unsent: []wire.UnsentRows{{Kind: "sale", Count: 3}},
		Reasons: []wire.StuckReason{{Code: "invalid_time", Count: 2}, {Code: d.row("d").Code, Count: 1}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("report = %+v, want %+v", got, want)
	}
}

func TestADeviceKeepsItsIDAndKindsThroughRestartsAndPruning(t *testing.T) {
	d := newReportingDevice(t, 1, outbox.Options{})
	reports := d.deliveredReports()
	d.add(outbox.Sale, sale("a"))
	for range 6 {
		d.start(outbox.Options{})
		d.step()
		d.now = d.now.Add(24 * time.Hour)
	}
	d.wantCounts(0, 0, 0)
	first, last := (*reports)[0], (*reports)[len(*reports)-1]
	if len(*reports) != 6 || first.DeviceID != last.DeviceID || !reflect.DeepEqual(last.Kinds, []string{"sale"}) {
		t.Errorf("reports = %+v", *reports)
	}
}

func TestAReportThatFailsIsOnlyAWarningAtTheEnd(t *testing.T) {
	d := newReportingDevice(t, 1, outbox.Options{})
	d.add(outbox.Sale, sale("a"))
	d.network = func(r request) (*http.Response, error) {
		if r.URL.Path == wire.DeviceReportPath {
			return unreachable(r)
		}
		return r.deliver()
	}
	if report := d.sync(); report.Failure != nil || report.Sent != 1 {
		t.Errorf("sync = %+v", report)
	}
	if report := must(d.up.Finish(t.Context())); report.Failure == nil || !strings.Contains(report.Failure.Error(), "no route") {
		t.Errorf("finish = %+v", report)
	}
	d.wantCounts(0, 0, 1)
}

func TestTheFirstUploadAfterTheDevicesOwnMidnightBringsAReport(t *testing.T) {
	d := newDevice(t)
	d.reports, d.now = true, d.now.In(time.FixedZone("Bangkok", 7*60*60)) // 16:00 there.
	d.start(outbox.Options{})
	reports := d.deliveredReports()
	for i, wantReports := range []int{1, 1, 2, 2, 2} {
		d.add(outbox.Sale, fmt.Sprintf(`{"local_id":"s%d","occurred_at":%d,"total":1}`, i, d.now.UnixMilli()))
		if d.step(); len(*reports) != wantReports {
			t.Errorf("at %v there are %d reports", d.now, len(*reports))
		}
		d.now = d.now.Add(4 * time.Hour)
	}
}

func TestADamagedFileIsReportedUntilItIsSalvaged(t *testing.T) {
	d := newDevice(t)
	ok(d.box.Close())
	d.reports = true
	d.start(outbox.Options{})
	reports := d.deliveredReports()
	d.add(outbox.Sale, `{"local_id":"a","occurred_at":"2026-03-01T09:00:00Z","total":"x"}`)
	ok(d.box.Exec(`INSERT INTO open_steps VALUES ('r', 'on the damaged page', 0)`))
	want := func(stuck int, dated bool, reasons ...wire.StuckReason) {
		t.Helper()
		*reports, d.now = nil, d.now.Add(time.Hour)
		d.step()
		if got := *reports; len(got) != 1 || got[0].Stuck != stuck || (got[0].OldestUnsentAt != "") != dated || !reflect.DeepEqual(got[0].Reasons, reasons) {
			t.Fatalf("reports = %+v", got)
		}
	}
	rejected := wire.StuckReason{Code: "invalid_total", Count: 1}
	want(1, true, rejected)

	d.spoil(zeroPageWith("on the damaged page"))
	d.start(outbox.Options{})
	wantError(t, d.box.Check(t.Context()), outbox.ErrDamaged)
	want(2, false, wire.StuckReason{Code: "damaged_file", Count: 1}, rejected)

	must(d.box.Salvage(t.Context()))
	want(1, true, rejected)
}

func TestDamageThatStopsTheUploadsIsReportedOnce(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(300)...)
	d.spoil(zeroPageWith(sale("s150")))
	d.reports = true
	d.start(outbox.Options{})
	reports := d.deliveredReports()
	for range 2 {
		_, err := d.up.Step(t.Context())
		wantError(t, err, outbox.ErrDamaged)
	}
	if got := *reports; len(got) != 1 || got[0].Pending != 300 || !reflect.DeepEqual(got[0].Reasons, []wire.StuckReason{{Code: "damaged_file", Count: 1}}) {
		t.Errorf("reports = %+v", got)
	}
}

func TestAReportOfDamageThatFailsWaitsLikeAnyOther(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(300)...)
	d.spoil(zeroPageWith(sale("s150")))
	d.reports, d.network = true, unreachable
	d.start(outbox.Options{})
	for i := range 31 { // The first failure is followed by a wait of five minutes.
		_, err := d.up.Step(t.Context())
		wantError(t, err, outbox.ErrDamaged)
		d.wantRequests(1 + i/30)
		d.now = d.now.Add(10 * time.Second)
	}
}

func TestDamageThatStopsEveryAddIsReported(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sale("waiting"))
	d.spoil(zeroPageWith("waitingsale")) // An entry of the index of ids.
	d.reports = true
	d.start(outbox.Options{})
	reports := d.deliveredReports()
	wantError(t, d.box.Add(t.Context(), outbox.Sale, []byte(sale("next"))), outbox.ErrDamaged)
	_, err := d.up.Step(t.Context())
	if got := *reports; len(got) != 1 || got[0].Stuck != 1 || !reflect.DeepEqual(got[0].Kinds, []string{"sale"}) {
		t.Errorf("reports = %+v, error = %v", got, err)
	}
}
