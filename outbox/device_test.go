package outbox_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// device is an outbox, the real service, and a network and clock between them
// that a test controls.
type device struct {
	*testing.T
	box      *outbox.Outbox
	up       *outbox.Uploader
	path     string
	url      string
	owner    string // What it opens its outbox with, unless the options say.
	name     string // In its reports.
	now      time.Time
	token    string
	refresh  func() (string, error) // Called after a 401, if set.
	service  http.Handler
	network  network // Nil for a perfect one.
	requests []request
	random   func() float64
	reports  bool // Whether the uploader sends device reports, from its next start.
}

// network decides what becomes of a request.
type network func(request) (*http.Response, error)

type request struct {
	*http.Request
	text    string // Inflated.
	service http.Handler
}

// deliver hands the request to the service.
func (r request) deliver() (*http.Response, error) {
	w := httptest.NewRecorder()
	r.service.ServeHTTP(w, r.Request)
	return w.Result(), nil
}

func answer(status int, body string, header ...string) network {
	return func(request) (*http.Response, error) {
		w := httptest.NewRecorder()
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return w.Result(), nil
	}
}

func unreachable(request) (*http.Response, error) { return nil, errors.New("no route to host") }

func (d *device) RoundTrip(req *http.Request) (*http.Response, error) {
	r := request{req.Clone(req.Context()), "{}", d.service}
	if req.Method == http.MethodPost {
		gzipped := must(io.ReadAll(req.Body))
		r.text = string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(gzipped))))))
		r.Body = io.NopCloser(bytes.NewReader(gzipped))
	}
	d.requests = append(d.requests, r)
	if d.network != nil {
		return d.network(r)
	}
	return r.deliver()
}

// ofAcme opens an outbox for the account and branch of a new device's token.
var ofAcme = outbox.Options{Owner: outbox.Owner("acme", "north")}

func newDevice(t *testing.T) *device { return newDeviceOf(t, ofAcme.Owner) }

func newDeviceOf(t *testing.T, owner string) *device {
	d := &device{
		T: t, owner: owner, path: filepath.Join(t.TempDir(), "outbox.db"), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC),
		url: "https://service.test", token: tokenOf("acme", "north"), random: func() float64 { return 0.5 },
	}
	d.serve(emptyTable.Copy())
	d.start(outbox.Options{})
	return d
}

// start opens the file, as an app does each time that it is launched.
func (d *device) start(opts outbox.Options) {
	if opts.Now == nil {
		opts.Now = func() time.Time { return d.now }
	}
	opts.Owner = cmp.Or(opts.Owner, d.owner)
	box := must(outbox.Open(d.path, opts))
	d.Cleanup(func() { box.Close() })
	d.box = box
	d.up = must(outbox.NewUploader(box, outbox.UploaderOptions{
		URL: d.url, DeviceName: d.name, App: "pos/3.1.0", Transport: d, NoReports: !d.reports, Random: func() float64 { return d.random() },
		Token: func(_ context.Context, refused string) (string, error) {
			if refused != "" && d.refresh != nil {
				return d.refresh()
			}
			return d.token, nil
		},
	}))
}

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func sale(id string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"2026-03-01T09:00:00Z","total":12.50}`, id)
}

func invalidSale(id string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"yesterday","total":12.50}`, id)
}

func sales(n int) (rows []string) {
	for i := range n {
		rows = append(rows, sale(fmt.Sprint("s", i+1)))
	}
	return rows
}

func eventID(n int) string { return fmt.Sprintf("abcdef00-0000-4000-8000-%012d", n) }

func event(runID string, seq int, payload string) string {
	eventType := wire.NodeStarted
	if seq == 1 {
		eventType = wire.RunStarted
	}
	return fmt.Sprintf(`{"id":%q,"runId":%q,"seq":%d,"type":%q,"occurredAt":"2026-03-01T09:00:00Z","payload":%s}`,
		eventID(seq), runID, seq, eventType, payload)
}

func addAll(ctx context.Context, box *outbox.Outbox, kind outbox.Kind, rows []string) (int, error) {
	return box.AddAll(ctx, kind, func(yield func(json.RawMessage, error) bool) {
		for _, row := range rows {
			if !yield([]byte(row), nil) {
				return
			}
		}
	})
}

func (d *device) add(kind outbox.Kind, rows ...string) { must(addAll(d.Context(), d.box, kind, rows)) }

func (d *device) sync() outbox.Report { return must(d.up.Sync(d.Context())) }

func (d *device) step() outbox.Report { return must(d.up.Step(d.Context())) }

// live follows the uploader's own schedule for a while.
func (d *device) live(span time.Duration) {
	for end := d.now.Add(span); d.now.Before(end); {
		d.now = d.now.Add(d.step().Next)
	}
}

func (d *device) row(id string) outbox.Row { return must(d.box.Find(d.Context(), id))[0] }

func (d *device) wantCounts(pending, stuck, sent int) {
	d.Helper()
	if got, want := must(d.box.Counts(d.Context())), (outbox.Counts{Pending: pending, Stuck: stuck, Sent: sent}); got != want {
		d.Fatalf("counts = %+v, want %+v", got, want)
	}
}

func (d *device) wantRequests(n int) {
	d.Helper()
	if len(d.requests) != n {
		d.Fatalf("%d requests, want %d", len(d.requests), n)
	}
}

func (d *device) wantHistory(id string, want ...outbox.Action) {
	d.Helper()
	var got []outbox.Action
	for _, note := range must(d.box.History(d.Context(), d.row(id).Key)) {
		got = append(got, note.Action)
	}
	if !slices.Equal(got, want) {
		d.Fatalf("history of %s = %v, want %v", id, got, want)
	}
}

// held returns the rows of a read route, as the service spells them.
func held(service http.Handler, token, path string) (rows []json.RawMessage) {
	for cursor := ""; ; {
		w, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path+"?limit=1000"+cursor, nil)
		req.Header.Set("Authorization", "Bearer "+token)
		service.ServeHTTP(w, req)
		var page struct {
			Sales, Events, Movements, Records []json.RawMessage
			NextCursor                        string
		}
		ok(json.Unmarshal(w.Body.Bytes(), &page))
		rows = slices.Concat(rows, page.Sales, page.Events, page.Movements, page.Records)
		if page.NextCursor == "" {
			return rows
		}
		cursor = "&cursor=" + page.NextCursor
	}
}

func (d *device) wantHeld(path string, n int) {
	d.Helper()
	if got := len(held(d.service, d.token, path)); got != n {
		d.Fatalf("the service holds %d rows at %s, want %d", got, path, n)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}
