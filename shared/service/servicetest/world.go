// Package servicetest runs the whole service in memory for the tests of each
// subject. They import it as st. Every reply is checked against docs/openapi.yaml.
package servicetest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// Tokens are spelled role/account/branch.
const (
	Device  = "device/acme/north"
	Owner   = "owner/acme/north"
	Auditor = "auditor//"
	Admin   = "admin/acme/"

	SouthDevice = "device/acme/south"
)

// Lengths of time.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

// Began is the time on a new world's clock.
var Began = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

// World is the whole service in memory, on a clock that only tests move.
type World struct {
	Asserter
	service.Config
	// MemTable and MemArchive are the storage itself, whose calls are not intercepted.
	MemTable   *memstore.Table
	MemArchive *memstore.Archive
	Clock      time.Time
	// Intercept, if set, stands round every storage call and wake-up.
	Intercept func(operation string, call func() error) error

	handler http.Handler // If nil, each request gets a new one, so that a change to Config holds at once.

	mu    sync.Mutex
	Woken []store.Run // The wake-ups that are waiting.
}

// New returns the service on empty storage.
func New(t *testing.T) *World {
	w := &World{Asserter: Asserter{t}, MemTable: memstore.NewTable(), MemArchive: memstore.NewArchive(), Clock: Began}
	w.Config = service.Config{
		Table: interceptedTable{w}, Archive: interceptedArchive{w}, Waker: w, Verifier: w, Concurrency: 1,
		Retention: retention.Periods{Hot: 30 * Day}, Lag: janitor.CloudLag,
		Now: func() time.Time { return w.Clock }, Sleep: func(ctx context.Context, _ time.Duration) error { return ctx.Err() },
	}
	return w
}

func (w *World) Verify(_ context.Context, token string) (auth.Principal, error) {
	parts := strings.SplitN(token, "/", 3)
	switch {
	case token == "keys-down":
		return auth.Principal{}, auth.ErrUnavailable
	case len(parts) != 3:
		return auth.Principal{}, errors.New("not a token")
	}
	return auth.Principal{Subject: "the " + parts[0], Role: auth.Role(parts[0]), Account: parts[1], Branch: parts[2]}, nil
}

func (w *World) Wake(_ context.Context, runs []store.Run) error {
	return w.through("wake", func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, run := range runs {
			if !slices.Contains(w.Woken, run) {
				w.Woken = append(w.Woken, run)
			}
		}
		return nil
	})
}

// Derive delivers the wake-ups that are waiting.
func (w *World) Derive() {
	w.Helper()
	w.Must(w.TryDerive())
}

func (w *World) TryDerive() error {
	w.mu.Lock()
	runs := w.Woken
	w.Woken = nil
	w.mu.Unlock()
	return errors.Join(service.Deriver(w.Config).Derive(w.Context(), runs)...)
}

// Task runs one of the janitor's tasks to its end.
func (w *World) Task(name string) upkeep.Task {
	w.Helper()
	task, err := service.Janitor(w.Config).Run(w.Context(), upkeep.Task{Task: name})
	w.Must(err)
	return task
}

// SoundTask runs a task, which must report no problem.
func (w *World) SoundTask(name string) janitor.Report {
	w.Helper()
	task := w.Task(name)
	if !task.OK {
		w.Fatalf("task %q reports %+v and %+v", name, task.Report, task.Check)
	}
	return task.Report
}

// Wait moves the clock, and then the janitor does what is due.
func (w *World) Wait(d time.Duration) janitor.Report {
	w.Helper()
	w.Clock = w.Clock.Add(d)
	return w.SoundTask("")
}

// PassFor runs a pass now, and then one every half hour. None may have a problem.
func (w *World) PassFor(d time.Duration) {
	w.Helper()
	w.Wait(0)
	for range d / (30 * time.Minute) {
		w.Wait(30 * time.Minute)
	}
}

// FinishErasures lets enough time pass for every erasure to end.
func (w *World) FinishErasures() {
	for _, d := range []time.Duration{6 * time.Minute, 6 * time.Minute, Day, time.Hour, Day} {
		w.Wait(d)
	}
	Same(w, "erasures still pending", len(w.Items("erasing"))+len(w.Items("dropping")), 0)
}

// Settle lets all that is owed happen, and returns what can be seen of the result.
func (w *World) Settle() string {
	w.Helper()
	w.Intercept = nil
	w.Derive()
	for _, d := range []time.Duration{6 * time.Minute, 6 * time.Minute, Day, time.Hour, Day} {
		w.Wait(d)
	}
	w.SoundTask("check")
	w.Lacks(w.StoredText(), "secret of expiring", "secret of left")
	pending := slices.Concat(w.Items("dropping"), w.Items("erasing"), w.Items("lagging"))
	return fmt.Sprintln(w.Everything(), w.Get("/v1/usage?basis=received"), w.Get("/v1/runs?account=leaver"), store.Keys(pending))
}
