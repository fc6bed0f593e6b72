package janitor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

var noon = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

func newPass(lag Lag) *Pass {
	d := deps.Deps{Table: memstore.NewTable(), Now: func() time.Time { return noon }}.WithDefaults()
	return &Pass{Janitor: &Janitor{Deps: d, Lag: lag}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// arrive stores one run for each millisecond from first up to, but not including, end.
func arrive(t *testing.T, p *Pass, first, end int64) {
	for millis := first; millis < end; millis++ {
		log, err := runlog.Open(t.Context(), p.Table, nil, store.Run{Account: "acme", ID: fmt.Sprint(millis)})
		must(t, err)
		must(t, log.Append(t.Context(), []event.Event{{Seq: 1, Type: "Note"}}, store.NewRev(), time.UnixMilli(millis)))
	}
}

// recordingWalk goes once over the arrivals, and adds the time of each to seen.
func recordingWalk(until int64, budget int, seen *[]int64) Walk {
	return Walk{
		Place: ControlKey("test"), Tier: runlog.Recent, Until: until, Once: true, Budget: budget,
		Visit: func(_ context.Context, entries []store.Item) (bool, error) {
			_, spans := SpansOf(entries)
			for _, s := range spans {
				*seen = append(*seen, s.Earliest)
			}
			return true, nil
		},
	}
}

func mustHaveSeen(t *testing.T, seen []int64, first, end int64) {
	t.Helper()
	var want []int64
	for millis := first; millis < end; millis++ {
		want = append(want, millis)
	}
	if slices.Sort(seen); !slices.Equal(seen, want) {
		t.Errorf("visited %v, want each of %d to %d once", seen, first, end-1)
	}
}

func TestAdvanceKeepsItsFirstEndWhileTheClockMovesOn(t *testing.T) {
	p := newPass(LocalLag)
	arrive(t, p, 1, 101)
	var seen []int64
	mark := views.Watermark{Through: 11}
	for until := int64(51); ; until += 10 {
		before := len(seen)
		ended, _, err := p.Advance(t.Context(), recordingWalk(until, 7, &seen), &mark)
		must(t, err)
		if ended {
			break
		}
		if len(seen)-before != 7 || mark.Through != 11 {
			t.Fatalf("with a budget of 7 it visited %d, and left the mark at %+v", len(seen)-before, mark)
		}
	}
	mustHaveSeen(t, seen, 11, 51)
	if mark != (views.Watermark{Through: 51}) {
		t.Errorf("the mark ended as %+v", mark)
	}
}

func TestAdvanceNeverMovesAWatermarkBack(t *testing.T) {
	mark := views.Watermark{Through: 50}
	_, _, err := newPass(LocalLag).Advance(t.Context(), recordingWalk(20, 7, nil), &mark)
	if must(t, err); mark.Through != 50 {
		t.Errorf("the mark became %+v", mark)
	}
}

func TestAdvanceDoesNotPassAPageThatWasNotFinished(t *testing.T) {
	for name, stop := range map[string]func(cancel func()) error{
		"the visit fails":   func(func()) error { return errors.New("no") },
		"the time runs out": func(cancel func()) error { cancel(); return nil },
	} {
		p := newPass(LocalLag)
		arrive(t, p, 1, 41)
		ctx, cancel := context.WithCancel(t.Context())
		var seen []int64
		var mark views.Watermark
		failing := recordingWalk(100, 100, nil)
		failing.Visit = func(context.Context, []store.Item) (bool, error) { return false, stop(cancel) }
		if ended, _, err := p.Advance(ctx, failing, &mark); ended || err == nil {
			t.Errorf("%s: ended %t with %v", name, ended, err)
		}
		_, _, err := p.Advance(t.Context(), recordingWalk(100, 100, &seen), &mark)
		must(t, err)
		mustHaveSeen(t, seen, 1, 41)
		cancel()
	}
}

func TestAWalkAsksForAnotherPassOnlyIfItChangedSomething(t *testing.T) {
	for _, changes := range []bool{false, true} {
		p := newPass(LocalLag)
		arrive(t, p, 1, 41)
		w := recordingWalk(100, 5, nil)
		w.Visit = func(context.Context, []store.Item) (bool, error) { return changes, nil }
		if must(t, p.Walk(t.Context(), w)); p.Report.More != changes {
			t.Errorf("a walk that changed something: %t; More: %t", changes, p.Report.More)
		}
	}
}

func TestAResumedWalkGoesOnToWhatHasArrivedSince(t *testing.T) {
	p := newPass(LocalLag)
	arrive(t, p, 1, 41)
	var seen []int64
	must(t, p.Walk(t.Context(), recordingWalk(21, 15, &seen)))
	must(t, p.Walk(t.Context(), recordingWalk(41, 100, &seen)))
	mustHaveSeen(t, seen, 1, 41)
}
