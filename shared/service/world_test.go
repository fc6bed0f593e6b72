package service_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Tokens are spelled role/account/branch.
const (
	device  = "device/acme/north"
	owner   = "owner/acme/north"
	auditor = "auditor//"
	admin   = "admin/acme/"

	day = 24 * time.Hour
)

var began = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

// world is the whole service in memory, on a clock that only tests move.
type world struct {
	*testing.T
	service.Config
	table   *memstore.Table
	archive *memstore.Archive
	now     time.Time
	// intercept, if set, stands round every storage call and wake-up.
	intercept func(operation string, call func() error) error

	mu    sync.Mutex
	woken []store.Run
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, table: memstore.NewTable(), archive: memstore.NewArchive(), now: began}
	w.Config = service.Config{
		Table: table{w}, Archive: archive{w}, Waker: w, Verifier: w, Concurrency: 1,
		Retention: retention.Periods{Hot: 30 * day}, Lag: janitor.CloudLag,
		Now: func() time.Time { return w.now }, Sleep: func(ctx context.Context, _ time.Duration) error { return ctx.Err() },
	}
	return w
}

func (w *world) Verify(_ context.Context, token string) (auth.Principal, error) {
	parts := strings.SplitN(token, "/", 3)
	switch {
	case token == "keys-down":
		return auth.Principal{}, auth.ErrUnavailable
	case len(parts) != 3:
		return auth.Principal{}, errors.New("not a token")
	}
	return auth.Principal{Subject: "the " + parts[0], Role: auth.Role(parts[0]), Account: parts[1], Branch: parts[2]}, nil
}

func (w *world) Wake(_ context.Context, runs []store.Run) error {
	return w.through("wake", func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, run := range runs {
			if !slices.Contains(w.woken, run) {
				w.woken = append(w.woken, run)
			}
		}
		return nil
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// derive delivers the wake-ups that are waiting.
func (w *world) derive() {
	w.Helper()
	w.must(w.tryDerive())
}

func (w *world) tryDerive() error {
	w.mu.Lock()
	runs := w.woken
	w.woken = nil
	w.mu.Unlock()
	return errors.Join(service.Deriver(w.Config).Derive(w.Context(), runs)...)
}

// task runs one of the janitor's tasks to its end.
func (w *world) task(name string) upkeep.Task {
	w.Helper()
	task, err := service.Janitor(w.Config).Run(w.Context(), upkeep.Task{Task: name})
	w.must(err)
	return task
}

func (w *world) soundTask(name string) janitor.Report {
	w.Helper()
	task := w.task(name)
	if !task.OK {
		w.Fatalf("task %q reports %+v and %+v", name, task.Report, task.Check)
	}
	return task.Report
}

// wait moves the clock, and then the janitor does what is due.
func (w *world) wait(d time.Duration) janitor.Report {
	w.Helper()
	w.now = w.now.Add(d)
	return w.soundTask("")
}

func request(token, method, target, body string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return r
}

func (w *world) serve(r *http.Request) *httptest.ResponseRecorder {
	w.Helper()
	reply := httptest.NewRecorder()
	service.Uploads(w.Config).ServeHTTP(reply, r)
	w.conform(r, reply)
	return reply
}

// expect makes a request such as "GET /v1/runs", and returns the body of its reply.
func (w *world) expect(status int, token, line, body string) string {
	w.Helper()
	method, target, _ := strings.Cut(line, " ")
	reply := w.serve(request(token, method, target, body))
	if reply.Code != status {
		w.Fatalf("%s as %s: %d, want %d: %.500s", line, token, reply.Code, status, reply.Body)
	}
	return strings.TrimSpace(reply.Body.String())
}

func (w *world) get(target string) string {
	w.Helper()
	return w.expect(http.StatusOK, admin, "GET "+target, "")
}

func (w *world) reads(target, want string) {
	w.Helper()
	if got := w.get(target); got != want {
		w.Errorf("GET %s\n got %.2000s\nwant %.2000s", target, got, want)
	}
}

func (w *world) has(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%s is not in %.2000s", part, text)
		}
	}
}

func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%s is in %.2000s", part, text)
		}
	}
}

func decode[T any](w *world, text string) (value T) {
	w.Helper()
	w.must(json.Unmarshal([]byte(text), &value))
	return value
}

func list(name string, entries ...string) string {
	return `{"` + name + `":[` + strings.Join(entries, ",") + `]}`
}

func (w *world) upload(status int, entries ...string) wire.Ack {
	w.Helper()
	return decode[wire.Ack](w, w.expect(status, device, "POST "+wire.EventsPath, list("events", entries...)))
}

// store uploads in full batches, and derives.
func (w *world) store(entries ...string) {
	w.Helper()
	for batch := range slices.Chunk(entries, wire.MaxEntries) {
		w.upload(http.StatusOK, batch...)
	}
	w.derive()
}

// pages follows a list to its end.
func (w *world) pages(target string) (pages []string) {
	w.Helper()
	for cursor := ""; ; {
		pages = append(pages, w.get(target+cursor))
		next := decode[struct{ NextCursor string }](w, pages[len(pages)-1]).NextCursor
		if cursor = "&cursor=" + next; next == "" {
			return pages
		}
	}
}

// everything is every read of the account that must depend only on what is held.
func (w *world) everything() string {
	w.Helper()
	all := []string{w.get("/v1/usage"), w.get("/v1/review"), w.get("/v1/sales?branch=north"), w.get("/v1/stock-movements?branch=north")}
	for _, page := range w.pages("/v1/runs?limit=1000") {
		all = append(all, page)
		for _, run := range decode[struct{ Runs []struct{ RunID string } }](w, page).Runs {
			all = append(append(all, w.get("/v1/runs/"+run.RunID)), w.pages("/v1/runs/"+run.RunID+"/events?limit=1000")...)
		}
	}
	return strings.Join(all, "\n")
}

func (w *world) stillReads(want, after string) {
	w.Helper()
	w.sameText(w.everything(), want, after)
}

func (w *world) sameText(got, want, after string) {
	w.Helper()
	if got != want {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		w.Fatalf("after %s, reads differ:\n got …%.400s\nwant …%.400s", after, got[max(0, same-150):], want[max(0, same-150):])
	}
}

func idOf(run string, seq int) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, run, "/", seq)).String()
}

func eventAt(run string, seq int, kind string, at time.Time, payload string) string {
	return fmt.Sprintf(`{"id":%q,"runId":%q,"seq":%d,"type":%q,"occurredAt":%q,"payload":%s}`, idOf(run, seq), run, seq, kind, wire.FormatTime(at), payload)
}

func event(run string, seq int, kind, payload string) string {
	return eventAt(run, seq, kind, began.Add(time.Duration(seq)*time.Second), payload)
}

// steps is a run that has started and goes on, with text that is its own in every payload.
func steps(run string, first, last int) (events []string) {
	for seq := first; seq <= last; seq++ {
		kind, payload := wire.NodeFinished, fmt.Sprintf(`{"nodeId":"secret of %s, %d"}`, run, seq)
		if seq == 1 {
			kind, payload = wire.RunStarted, fmt.Sprintf(`{"workflowId":"secret of %s"}`, run)
		}
		events = append(events, event(run, seq, kind, payload))
	}
	return events
}

func sale(id, total string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"2026-03-10T12:00:00Z","total":%s}`, id, total)
}

func movement(id, product, reason string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"2026-03-10T12:00:00Z","product_id":%s,"quantity":-6,"reason":%q}`, id, product, reason)
}
