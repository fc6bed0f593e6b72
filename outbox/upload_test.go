package outbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestCaptivePortalMarksNothingSent(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(3)...)
	for _, body := range []string{
		"<html>Sign in</html>", "{}",
		`{"received":["other"],"accepted":["other"],"duplicates":[],"rejected":[],"retry":[],"gaps":[]}`,
	} {
		d.network = answer(200, body, wire.OwnerHeader, "the portal")
		if report := d.sync(); report.Failure == nil || !strings.Contains(report.Failure.Error(), "login page") {
			t.Errorf("%s: failure = %v", body, report.Failure)
		}
		d.wantCounts(3, 0, 0)
	}
	d.network = nil
	d.sync()
	d.wantCounts(0, 0, 3)
}

func TestARedirectIsNotFollowed(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sale("a"))
	d.network = answer(307, "", "Location", "https://service.test/login")
	d.sync()
	d.wantRequests(1)
	d.wantCounts(1, 0, 0)
}

func TestALostReplyDoublesNothing(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(3)...)
	d.network = func(r request) (*http.Response, error) {
		must(r.deliver()).Body.Close()
		return unreachable(r)
	}
	d.sync()
	d.wantCounts(3, 0, 0)
	d.network = nil
	d.sync()
	d.wantCounts(0, 0, 3)
	d.wantHeld("/v1/sales", 3)
}

func TestOneInvalidReceiptIsStuckAndTheRestAreSent(t *testing.T) {
	d := newDevice(t)
	rows := sales(6)
	rows[1] = invalidSale("s2")
	d.add(outbox.Sale, rows...)
	if report := d.sync(); report.Sent != 5 || report.Parked != 1 {
		t.Errorf("report = %+v", report)
	}
	d.sync()
	d.wantRequests(1)
	d.wantCounts(0, 1, 5)
	if row := d.row("s2"); row.Detail != policy.Rejected || row.Attempts != 1 || !strings.Contains(row.Error, "yesterday") {
		t.Errorf("row = %+v", row)
	}
}

func TestADamagedRowIsStuckAndTheOthersArrive(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(4)...)
	ok(d.box.Exec(`UPDATE queued_events SET body = substr(body, 1, 20) WHERE id = 's2'`))
	ok(d.box.Exec(`UPDATE queued_events SET body = replace(body, '12.50', '92.50') WHERE id = 's3'`))
	d.sync()
	d.wantCounts(0, 2, 2)
	d.wantHeld("/v1/sales", 2)
	if row := d.row("s3"); row.Code != "damaged_row" {
		t.Errorf("row = %+v", row)
	}
	ok(d.box.Amend(t.Context(), d.row("s2").Key, []byte(sale("s2")), "from the paper copy"))
	d.sync()
	d.wantCounts(0, 1, 3)
}

func TestAnOverDeepOrOverLargeRowFailsAlone(t *testing.T) {
	d := newDevice(t)
	nested := func(depth int) string { return `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}" }
	long := func(bytes int) string { return `{"a":"` + strings.Repeat("x", bytes) + `"}` }
	for i, payload := range []string{"{}", nested(101), nested(9998), long(wire.MaxEntryBytes), "{}", long(wire.MaxBodyBytes), "{}"} {
		d.add(outbox.Event, event("r", i+1, payload))
	}
	d.sync()
	d.wantCounts(0, 4, 3)
}

func TestBatchesAreCutByRowsAndByBytes(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(401)...)
	d.sync()
	d.wantRequests(3)

	thai := fmt.Sprintf(`{"note":%q}`, strings.Repeat("ก", 7500)) // 1.5 million characters in all, and 4.5 MB.
	var rows []string
	for seq := range 200 {
		rows = append(rows, event("r", seq+1, thai))
	}
	d.add(outbox.Event, rows...)
	d.sync()
	d.wantCounts(0, 0, 601)
	for _, r := range d.requests {
		if len(r.text) > policy.Default().BatchBytes {
			t.Errorf("a request of %d bytes", len(r.text))
		}
	}
}

func TestPayloadBytesArriveAsWritten(t *testing.T) {
	const payload = `{"z":9007199254740995,"a":12.50,"a":"<&>\u0000\ud800` + "\u2028" + `"}`
	d := newDevice(t)
	d.add(outbox.Event, event("added", 1, payload))
	run := must(d.box.StartRun(t.Context(), "recorded", "w"))
	ok(run.Record(t.Context(), "Note", []byte(payload)))
	d.sync()
	for _, runID := range []string{"added", "recorded"} {
		if got := fmt.Sprintf("%s", held(d.service, d.token, "/v1/runs/"+runID+"/events")); !strings.Contains(got, payload) {
			t.Errorf("%s: %s", runID, got)
		}
	}
}

func TestTwinIDsNeverShareABatch(t *testing.T) {
	d := newDevice(t)
	upper := strings.Replace(event("c", 1, "{}"), "abcdef", "ABCDEF", 1)
	d.add(outbox.Event, event("a", 1, "{}"), event("b", 1, `"not an object"`), upper)
	d.sync()
	d.wantRequests(3)
	d.wantCounts(0, 1, 2)
}

func TestARowWithAnIDOfTheWrongTypeIsStuck(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Event, `{"id":7}`, `{"id":"é"}`, `{"id":"`+strings.Repeat("x", 1000)+`"}`, event("r", 1, "{}"))
	d.sync()
	d.wantCounts(0, 3, 1)
}

func TestA413SplitsTheBatchDownToTheRowAtFault(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(9)...)
	d.network = func(r request) (*http.Response, error) {
		if len(r.text) > 300 || strings.Contains(r.text, `"s4"`) {
			return answer(413, "<html>")(r)
		}
		return r.deliver()
	}
	d.sync()
	d.wantCounts(0, 1, 8)
	d.wantHistory("s4", outbox.ActionRejected)
	d.wantHistory("s5", outbox.ActionSent)
}

func TestCountsAreRightEachTimeTheQueueIsFilled(t *testing.T) {
	d := newDevice(t)
	for range 3 {
		d.add(outbox.Sale, sales(250)...)
		d.wantCounts(250, 0, 0)
		d.sync()
		d.wantCounts(0, 0, 250)
		must(d.box.Prune(t.Context(), d.now.AddDate(0, 0, 4)))
		d.wantCounts(0, 0, 0)
	}
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	d := newDevice(t)
	for url, want := range map[string]bool{
		"https://service.test/prod": true, "http://127.0.0.1:1": true, "http://[::1]:1": true, "http://localhost": true,
		"http://service.test": false, "http://localhost.service.test": false, "service.test": false, "https://service.test?x": false,
	} {
		if _, err := outbox.NewUploader(d.box, outbox.UploaderOptions{URL: url, Token: outbox.StaticToken("t")}); (err == nil) != want {
			t.Errorf("%s: %v", url, err)
		}
	}
	must(outbox.NewUploader(d.box, outbox.UploaderOptions{URL: "http://service.test", Token: outbox.StaticToken("t"), AllowHTTP: true}))
}
