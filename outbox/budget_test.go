package outbox_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var fullBudgets = flag.Bool("full-budgets", false, "check the budgets with their full numbers of rows")

// ids returns the ids of a request's rows.
func (r request) ids() []string {
	var body struct {
		Events, Sales, Movements, Records []struct {
			ID      string
			LocalID string `json:"local_id"`
		}
	}
	ok(json.Unmarshal([]byte(r.text), &body))
	ids := []string{}
	for _, row := range slices.Concat(body.Events, body.Sales, body.Movements, body.Records) {
		ids = append(ids, row.ID+row.LocalID)
	}
	return ids
}

// acknowledgment is a reply that confirms some rows and asks for others again.
func acknowledgment(received, retry []string) network {
	return answer(200, string(must(json.Marshal(wire.Ack{
		Received: received, Accepted: received, Duplicates: []string{}, Rejected: []wire.Rejection{},
		Retry: retry, Gaps: []wire.Gap{}, History: wire.History{Mark: "m", History: wire.HistoryHeld, Time: scheduleStart.UnixMilli()},
	}))))
}

// acceptAll stands in for a healthy service, where only the requests matter.
func acceptAll(r request) (*http.Response, error) {
	if r.URL.Path == wire.DeviceReportPath {
		return answer(204, "")(r)
	}
	return acknowledgment(r.ids(), []string{})(r)
}

// newReportingDevice sends reports, and takes its jitter from a seed.
func newReportingDevice(t *testing.T, seed uint64, opts outbox.Options) *device {
	d := newDevice(t)
	d.reports, d.random = true, rand.New(rand.NewPCG(seed, 1)).Float64
	d.start(opts)
	ok(d.box.Exec(`PRAGMA synchronous = OFF`))
	return d
}

// drain follows the uploader's schedule until no row is left, and returns how long that took.
func (d *device) drain() time.Duration {
	d.Helper()
	for start := d.now; d.now.Sub(start) < 24*time.Hour; {
		next := d.step().Next
		if counts := must(d.box.Counts(d.Context())); counts.Pending+counts.Stuck == 0 {
			return d.now.Sub(start)
		}
		d.now = d.now.Add(next)
	}
	d.Fatal("the queue has not drained in a day")
	return 0
}

// pass follows the uploader's schedule for exactly so long.
func (d *device) pass(span time.Duration) {
	for end := d.now.Add(span); d.now.Before(end); {
		next := d.step().Next
		d.now = d.now.Add(max(0, min(next, end.Sub(d.now))))
	}
}

func (d *device) uploads() (n int) {
	for _, r := range d.requests {
		if r.URL.Path != wire.DeviceReportPath && r.URL.Path != wire.CheckPath {
			n++
		}
	}
	return n
}

func TestAnOnlineRunOfUpTo24SecondsIsOneUpload(t *testing.T) {
	d := newReportingDevice(t, 1, outbox.Options{})
	gaps := []time.Duration{0, 10 * time.Millisecond, 200 * time.Millisecond, 489 * time.Millisecond}
	for _, gap := range gaps {
		run := must(d.box.StartRun(t.Context(), "", "restock"))
		for range 48 {
			d.step()
			d.pass(gap)
			ok(run.NodeStarted(t.Context(), outbox.Node{ID: "pay"}))
		}
		d.pass(gap)
		ok(run.Finish(t.Context(), wire.Succeeded))
		d.step()
		d.wantHeld("/v1/runs/"+run.RunID()+"/events", 50)
	}
	if d.uploads() != len(gaps) {
		t.Errorf("%d uploads for %d runs", d.uploads(), len(gaps))
	}
}

// timeOut is a request that gets no reply until the client gives up.
func (d *device) timeOut(request) (*http.Response, error) {
	d.now = d.now.Add(policy.Default().RequestTimeout)
	return nil, context.DeadlineExceeded
}

func ownError(status int, code string) network {
	return answer(status, fmt.Sprintf(`{"error":{"code":%q,"message":"no"}}`, code))
}

func TestAnyOutageCostsFewRequestsAndIsFollowedByFullBatches(t *testing.T) {
	fill := func(d *device, rows int) {
		d.add(outbox.Sale, sales(rows)...)
		d.add(outbox.StockMovement, sales(rows/2)...)
		var events []string
		for i := range rows / 2 {
			events = append(events, event(fmt.Sprint("r", i/10), i+1, "{}"))
		}
		d.add(outbox.Event, events...)
	}
	small := batchesOf(10)
	for _, rows := range []int{1, 100} {
		healthy := newReportingDevice(t, 1, small)
		healthy.network = acceptAll
		fill(healthy, rows)
		healthy.drain()

		for name, outage := range map[string]func(*device) network{
			"no route":    func(*device) network { return unreachable },
			"half open":   func(d *device) network { return d.timeOut },
			"portal":      func(*device) network { return answer(200, "<html>") },
			"gateway":     func(*device) network { return answer(502, "", "Retry-After", "1") },
			"throttled":   func(*device) network { return answer(429, "") },
			"unavailable": func(*device) network { return ownError(503, wire.CodeUnavailable) },
			"wrong URL":   func(*device) network { return ownError(404, wire.CodeNotFound) },
			"full disk": func(*device) network {
				return func(r request) (*http.Response, error) { return acknowledgment([]string{}, r.ids())(r) }
			},
			"every new token refused": func(d *device) network {
				d.refresh = func() (string, error) {
					d.token += "+"
					return d.token, nil
				}
				return ownError(401, wire.CodeUnauthorized)
			},
		} {
			t.Run(fmt.Sprint(name, " ", rows), func(t *testing.T) {
				d := newReportingDevice(t, 1, small)
				d.random = func() float64 { return 0 } // The shortest waits.
				d.network = outage(d)
				fill(d, rows)
				d.pass(30 * time.Minute)
				during := len(d.requests)
				if counts := must(d.box.Counts(t.Context())); counts.Pending > 0 {
					t.Errorf("after half an hour, counts = %+v", counts)
				}
				d.requests, d.network = nil, acceptAll
				d.drain()
				t.Logf("%d requests during, %d after, %d when healthy", during, len(d.requests), len(healthy.requests))
				if during > 30 || len(d.requests) > len(healthy.requests)*3/2+5 {
					t.Error("too many requests")
				}
			})
		}
	}
}

// noisySales are rows of 2 KB in which so many bytes are random.
func noisySales(n, randomBytes int) (rows []string) {
	source, noise := rand.NewChaCha8([32]byte{}), make([]byte, randomBytes)
	for i := range n {
		must(source.Read(noise))
		rows = append(rows, fmt.Sprintf(`{"local_id":"s%05d","note":"%-2016s"}`, i, base64.StdEncoding.EncodeToString(noise)))
	}
	return rows
}

func TestASlowLinkIsKeptBusy(t *testing.T) {
	const bytesASecond, roundTrip = 6000, 300 * time.Millisecond
	rows := 1000 // The times are scaled to 16,000 rows, but for that of learning the size.
	if *fullBudgets {
		rows = 16_000
	}
	for _, randomBytes := range []int{300, 880, 1500} {
		d := newReportingDevice(t, 1, outbox.Options{})
		d.add(outbox.Sale, noisySales(rows, randomBytes)...)
		start := d.now
		var transfer, firstBatch, learning time.Duration
		d.network = func(r request) (*http.Response, error) {
			sending := time.Duration(r.ContentLength) * time.Second / bytesASecond
			if sending+roundTrip > policy.Default().RequestTimeout {
				return d.timeOut(r)
			}
			d.now, transfer = d.now.Add(sending+roundTrip), transfer+sending
			if firstBatch == 0 && len(r.ids()) > 1 {
				firstBatch = d.now.Sub(start)
				learning = firstBatch - transfer
			}
			return acceptAll(r)
		}
		took, scale := d.drain(), 16_000/float64(rows)
		ratio := (learning.Seconds() + (took-learning).Seconds()*scale) / (transfer.Seconds() * scale)
		t.Logf("%d random bytes a row: first batch after %v, %.2f times the transfer time", randomBytes, firstBatch, ratio)
		if firstBatch > 3*time.Minute || ratio > 1.3 {
			t.Error("too slow")
		}
	}
}

func TestTheBatchSizeIsLearnedOnceAndKeptInTheFile(t *testing.T) {
	d := newReportingDevice(t, 1, outbox.Options{})
	d.add(outbox.Sale, noisySales(1000, 0)...)
	timeouts := 0
	d.network = func(r request) (*http.Response, error) {
		rows := len(r.ids())
		if rows > 100 {
			timeouts++
			return d.timeOut(r)
		}
		d.now = d.now.Add(time.Duration(rows) * 200 * time.Millisecond)
		return acceptAll(r)
	}
	d.drain()
	d.start(outbox.Options{})
	d.add(outbox.StockMovement, noisySales(200, 0)...)
	d.drain()
	if timeouts != 2 {
		t.Errorf("%d timeouts", timeouts)
	}
}

func TestTheBatchSizeGrowsBackOnAFastLink(t *testing.T) {
	d := newReportingDevice(t, 1, batchesOf(10))
	d.add(outbox.Sale, noisySales(300, 0)...)
	d.network = func(r request) (*http.Response, error) {
		if d.uploads() <= 3 && len(r.ids()) > 1 {
			return d.timeOut(r)
		}
		return acceptAll(r)
	}
	d.drain()
	if early, later := len(d.requests[10].ids()), len(d.requests[40].ids()); early != 5 || later != 10 {
		t.Errorf("batches of %d rows, and later of %d", early, later)
	}
}

func batchesOf(rows int) outbox.Options {
	return outbox.Options{Limits: limitsWith(func(l *policy.Limits) { l.BatchRows = rows })}
}

func limitsWith(change func(*policy.Limits)) policy.Limits {
	limits := policy.Default()
	change(&limits)
	return limits
}

func TestALinkThatLosesAThirdOfTheRepliesDrainsInMinutes(t *testing.T) {
	batchRows := 16 // The time depends on the number of batches, which is 100 either way.
	if *fullBudgets {
		batchRows = wire.MaxEntries
	}
	var times []time.Duration
	for seed := range uint64(7) {
		d, losses := newReportingDevice(t, seed, batchesOf(batchRows)), rand.New(rand.NewPCG(seed, 2))
		d.add(outbox.Sale, sales(100*batchRows)...)
		d.network = func(r request) (*http.Response, error) {
			if d.now = d.now.Add(300 * time.Millisecond); losses.IntN(3) == 0 {
				return unreachable(r)
			}
			return acceptAll(r)
		}
		times = append(times, d.drain().Round(time.Second))
	}
	slices.Sort(times)
	if t.Log(times); times[len(times)/2] > 12*time.Minute {
		t.Error("the median is over 12 minutes")
	}
}
