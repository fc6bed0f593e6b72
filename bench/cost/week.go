package cost

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/janitor"
)

// WeekBill is all that one device's week causes under one design.
type WeekBill struct {
	Uploads meter.Usage // The requests that carry rows.
	Checks  meter.Usage // The others: device reports, and questions about a restore.
	Derive  meter.Usage
	Janitor meter.Usage // Its two looks, and archiving.
	// StorageYear is the dollars for keeping the week's rows for a year.
	StorageYear float64
}

// Total is everything but storage.
func (b WeekBill) Total() meter.Usage { return b.Uploads.Plus(b.Checks).Plus(b.Derive).Plus(b.Janitor) }

// Week is one device's week under each design. For a till, A and B are both design.TransactionEach.
type Week struct {
	Name           string
	Rows, Requests int
	Ours, A, B     WeekBill
	Metrics        int // The custom metrics that the product published.
}

// PerMillion turns dollars for this week into dollars for a million rows.
func (w Week) PerMillion(dollars float64) float64 { return dollars * 1e6 / float64(w.Rows) }

// MeasureWeek lets a real outbox live a week, and bills its requests under each design.
func MeasureWeek(t *testing.T, h Habits) Week {
	requests := h.requests(t)
	w := Week{Name: h.Name, Rows: len(h.rows), Requests: len(requests)}
	w.Ours, w.Metrics = billWeek(t, defaultStack, requests, h.meters...)
	w.A, _ = billWeek(t, func(*logGroup) design.Design { return design.A }, requests)
	w.B, _ = billWeek(t, func(*logGroup) design.Design { return design.B }, requests)
	return w
}

// replay bills a device's requests on a deployment of their own.
type replay struct {
	*deployment
	t      *testing.T
	logs   *logGroup
	bill   WeekBill
	passes []time.Time // The scheduled passes still to come.
}

// billWeek bills the requests. What they cause in the janitor is the difference
// between its passes with them, and the same passes on a stack that has had none.
func billWeek(t *testing.T, d func(*logGroup) design.Design, requests []request, meters ...workload.Declaration) (bill WeekBill, metrics int) {
	inBubble(t, func(t *testing.T) {
		used, unused := newReplay(t, d, requests), newReplay(t, d, requests)
		used.declare(t, meters...)
		unused.declare(t, meters...)
		used.live(requests)
		unused.live(nil)
		bill, metrics = used.bill, len(used.logs.metrics)
		bill.Janitor = bill.Janitor.Plus(unused.bill.Janitor.Times(-1))
		bill.StorageYear -= unused.bill.StorageYear
	})
	return bill, metrics
}

func newReplay(t *testing.T, d func(*logGroup) design.Design, requests []request) *replay {
	logs := newLogGroup()
	r := &replay{deployment: deployOnFake(t, d(logs)), t: t, logs: logs}
	if r.Janitor != nil {
		r.passes = append([]time.Time{r.now}, passesAfter(requests)...)
	}
	return r
}

// live serves the requests, and runs the janitor until their hot period has ended.
func (r *replay) live(requests []request) {
	began, events := r.now, 0
	for _, req := range requests {
		r.deriveUntil(req.at)
		r.passUntil(req.at)
		r.now = req.at
		events += r.serve(req)
	}
	r.deriveUntil(r.now.Add(queueDelay))
	r.checkUsage(r.t, events)
	r.passUntil(began.Add(design.HotPeriod))
	hot := r.meter.Stored()
	r.passUntil(began.Add(design.HotPeriod + 2*week))
	r.bill.StorageYear = hot.DollarsAMonth() + 11*r.meter.Stored().DollarsAMonth()
}

// passesAfter returns the scheduled passes that meet what the requests stored:
// the first look, the second, and the end of the hot period.
func passesAfter(requests []request) (passes []time.Time) {
	for _, req := range requests {
		nextHour := req.at.Truncate(time.Hour).Add(time.Hour)
		for _, due := range []time.Time{req.at.Add(janitor.CloudLag.Settle), req.at.Add(janitor.CloudLag.Recheck), nextHour.Add(design.HotPeriod)} {
			passes = append(passes, due.Truncate(JanitorEvery).Add(JanitorEvery))
		}
	}
	slices.SortFunc(passes, time.Time.Compare)
	return slices.CompactFunc(passes, time.Time.Equal)
}

// passUntil runs the passes that are due, and bills them.
func (r *replay) passUntil(until time.Time) {
	for ; len(r.passes) > 0 && !r.passes[0].After(until); r.passes = r.passes[1:] {
		r.now = r.passes[0]
		used, _ := r.runJanitor(r.t)
		r.bill.Janitor = r.bill.Janitor.Plus(r.logs.withLogs(used))
	}
}

// serve bills one request. It returns how many events the request carried.
func (r *replay) serve(req request) int {
	var body struct{ Events, Sales []json.RawMessage }
	process.Check(r.t, json.Unmarshal(req.plain, &body))
	r.meter.Request(len(req.sent), len(req.plain), func() {
		switch {
		case r.API != nil:
			r.call(r.API, req)
		case len(body.Events) > 0:
			process.Check(r.t, r.Upload(r.t.Context(), req.plain))
		case len(body.Sales) > 0:
			process.Check(r.t, design.TransactionEach(r.cloud)(r.t.Context(), req.URL.Path, req.plain))
		default: // The other designs borrow the product's answer.
			r.call(design.Counterfoil(r.cloud).API, req)
		}
	})
	used := r.logs.withLogs(r.take(r.t))
	used[meter.ReplyBytes] = float64(req.replyBytes + replyHeaderBytes)
	if len(body.Events)+len(body.Sales) > 0 {
		r.bill.Uploads = r.bill.Uploads.Plus(used)
	} else {
		r.bill.Checks = r.bill.Checks.Plus(used)
	}
	return len(body.Events)
}

func (r *replay) deriveUntil(until time.Time) {
	r.deriveDue(r.t, until)
	r.bill.Derive = r.bill.Derive.Plus(r.logs.withLogs(r.take(r.t)))
}

func (r *replay) call(api http.Handler, req request) {
	process.Check(r.t, device.Call(api, device.Request(r.t.Context(), req.Method, req.URL.RequestURI(), bytes.NewReader(req.plain))))
}
