package cost

import (
	"fmt"
	"testing"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/workload"
)

func counts(u meter.Usage) string {
	return fmt.Sprintf("%g calls, %g trips, %g writes, %g reads", u[meter.Calls], u[meter.RoundTrips], u[meter.WriteUnits], u[meter.ReadUnits])
}

// A change to any of these changes the bill. Run `make bench`, and bring docs/performance.md up to date.
func TestCallsAndUnitsArePinned(t *testing.T) {
	runs := func(runs, eventsEach, perRequest int) workload.Workload {
		return workload.Workload{Events: workload.NewSource(1).Runs(runs, eventsEach), PerRequest: perRequest}
	}
	replay := runs(4, 50, 200)
	replay.Replay = true
	for _, c := range []struct {
		name                              string
		workload                          workload.Workload
		ingest, derive, reconcile, retain string
	}{
		{
			"one batch of 50-event runs", runs(4, 50, 200),
			"10 calls, 3 trips, 16 writes, 5 reads", "11 calls, 7 trips, 15 writes, 12 reads",
			"16 calls, 16 trips, 0 writes, 16 reads", "33 calls, 32 trips, 20 writes, 21 reads",
		},
		{
			"its replay", replay,
			"6 calls, 2 trips, 0 writes, 5 reads", "7 calls, 3 trips, 0 writes, 10 reads",
			"0 calls, 0 trips, 0 writes, 0 reads", "0 calls, 0 trips, 0 writes, 0 reads",
		},
		{
			"one batch of short runs", runs(25, 8, 200),
			"54 calls, 3 trips, 50 writes, 26 reads", "42 calls, 19 trips, 82 writes, 60 reads",
			"56 calls, 56 trips, 0 writes, 78 reads", "202 calls, 112 trips, 75 writes, 127 reads",
		},
		{
			"one event a request", runs(1, 50, 1),
			"195 calls, 194 trips, 103 writes, 92 reads", "72 calls, 67 trips, 54 writes, 58 reads",
			"4 calls, 4 trips, 0 writes, 5 reads", "58 calls, 57 trips, 150 writes, 9.5 reads",
		},
		{
			"a long run", runs(1, 10_000, 200),
			"200 calls, 199 trips, 492 writes, 942 reads", "72 calls, 67 trips, 82 writes, 145 reads",
			"4 calls, 4 trips, 0 writes, 5 reads", "65 calls, 64 trips, 500 writes, 136.5 reads",
		},
	} {
		bill := Measure(t, design.Counterfoil, c.workload)
		got := [4]string{counts(bill.Ingest), counts(bill.Derive), counts(bill.Reconcile), counts(bill.Retain)}
		if want := [4]string{c.ingest, c.derive, c.reconcile, c.retain}; got != want {
			t.Errorf("%s: ingest, derive, reconcile and retain take\n%q, want\n%q", c.name, got, want)
		}
	}
}

func TestFiftyEventRunsMeetTheirCostTargets(t *testing.T) {
	w := workload.Workload{Events: workload.NewSource(1).Runs(200, 50), PerRequest: 200}
	ours, a, b := Measure(t, design.Counterfoil, w).Dollars(), Measure(t, design.A, w).Dollars(), Measure(t, design.B, w).Dollars()
	if ours > 0.13 || 20*ours > a || 5*ours > b {
		t.Errorf("a million events cost $%.4f, beside $%.4f for A and $%.4f for B", ours, a, b)
	}
}
