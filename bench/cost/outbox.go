package cost

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

const (
	day = 24 * time.Hour
	// roundTrip is the time of a request on a good link. Rows that are added meanwhile share the next.
	roundTrip = 150 * time.Millisecond
)

// timedRow is a row, and how long after the start the app adds it.
type timedRow struct {
	at   time.Duration
	kind outbox.Kind
	body []byte
}

// upload is a request on its way, with its body before and after gzip.
type upload struct {
	*http.Request
	plain, sent []byte
}

// billedDevice is a real outbox in front of a metered deployment, on the deployment's clock.
type billedDevice struct {
	*deployment
	t        *testing.T
	began    time.Time
	box      *outbox.Outbox
	uploader *outbox.Uploader
	link     func(upload) (*http.Response, error)

	requests map[string]int // By path, whether or not they arrived.
	bill     meter.Usage    // For ingest, derive, asks and reports.
}

func newBilledDevice(t *testing.T, limits policy.Limits) *billedDevice {
	d := &billedDevice{t: t, deployment: deployOnFake(t, design.Counterfoil), requests: map[string]int{}}
	d.began, d.link = d.now, d.deliver
	owner, err := outbox.OwnerOfToken(device.Token)
	process.Check(t, err)
	d.box, err = outbox.Open(filepath.Join(t.TempDir(), "outbox.db"), outbox.Options{Owner: owner, Limits: limits, Now: d.cloud.Now})
	process.Check(t, err)
	t.Cleanup(func() { process.Check(t, d.box.Close()) })
	d.uploader, err = outbox.NewUploader(d.box, outbox.UploaderOptions{
		URL: "https://service.test", Token: outbox.StaticToken(device.Token), Transport: d, Random: rand.New(rand.NewPCG(1, 1)).Float64,
	})
	process.Check(t, err)
	return d
}

// RoundTrip implements http.RoundTripper.
func (d *billedDevice) RoundTrip(req *http.Request) (*http.Response, error) {
	u := upload{Request: req.Clone(req.Context())}
	var err error
	u.sent, err = io.ReadAll(req.Body)
	process.Check(d.t, err)
	inflater, err := gzip.NewReader(bytes.NewReader(u.sent))
	process.Check(d.t, err)
	u.plain, err = io.ReadAll(inflater)
	process.Check(d.t, err)
	u.Body = io.NopCloser(bytes.NewReader(u.sent))
	d.requests[req.URL.Path]++
	d.now = d.now.Add(roundTrip)
	return d.link(u)
}

// deliver is a good link.
func (d *billedDevice) deliver(u upload) (*http.Response, error) { return d.answer(u).Result(), nil }

// answer hands a request to the service, derives what it brought, and bills both.
func (d *billedDevice) answer(u upload) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	d.meter.Request(len(u.sent), len(u.plain), func() { d.API.ServeHTTP(reply, u.Request) })
	d.deriveDue(d.t, d.now.Add(queueDelay))
	d.bill = d.bill.Plus(d.take(d.t))
	return reply
}

// live adds rows, one at a time, and runs the uploader as Run would, until so long after the start.
func (d *billedDevice) live(rows []timedRow, until time.Duration) (left []timedRow) {
	for d.now.Sub(d.began) < until {
		for ; len(rows) > 0 && rows[0].at <= d.now.Sub(d.began); rows = rows[1:] {
			process.Check(d.t, d.box.Add(d.t.Context(), rows[0].kind, rows[0].body))
		}
		report, err := d.uploader.Step(d.t.Context())
		process.Check(d.t, err)
		wait := min(report.Next, until-d.now.Sub(d.began))
		if len(rows) > 0 {
			wait = min(wait, rows[0].at-d.now.Sub(d.began))
		}
		d.now = d.now.Add(max(wait, 0))
	}
	return rows
}

func (d *billedDevice) wantDrained() {
	counts, err := d.box.Counts(d.t.Context())
	if err != nil || counts.Pending+counts.Stuck > 0 {
		d.t.Fatalf("counts = %+v, %v", counts, err)
	}
}

// runsEvery spaces out runs of some length, and the events within each.
func runsEvery(t *testing.T, every time.Duration, runs, length int, gap time.Duration) (rows []timedRow) {
	for i, e := range workload.NewSource(1).Runs(runs, length) {
		body, err := json.Marshal(e)
		process.Check(t, err)
		rows = append(rows, timedRow{time.Duration(i/length)*every + time.Duration(i%length)*gap, outbox.Event, body})
	}
	return rows
}
