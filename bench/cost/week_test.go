package cost

import (
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/service"
)

func TestEachDevicesWholeBillIsPinned(t *testing.T) {
	online := Phone(t, "online", 20*time.Second)
	single := online.SendingAtOnce("single events")
	single.rows = single.rows[:200] // One day.
	for _, c := range []struct {
		habits   Habits
		requests int
		counts   string
		mostOfB  float64
	}{
		{online, 36, "442 calls, 385 trips, 264 writes, 349 reads", 0.35},
		{online.ConnectingDaily("offline"), 14, "276 calls, 195 trips, 221 writes, 255 reads", 0.25},
		{Phone(t, "long runs", 5*time.Minute), 92, "1113 calls, 945 trips, 572 writes, 852 reads", 0.6},
		{Till(t, "till", workload.NewShop(10*time.Minute, 10).Sales(100)), 110, "430 calls, 324 trips, 712 writes, 321 reads", 1.13}, // Unlike real receipts, none of these finds the catalog or the blocks cached.
		{single, 210, "947 calls, 929 trips, 507 writes, 525 reads", 1},
		{online.WithMeters("five meters"), 36, "442 calls, 385 trips, 266 writes, 349 reads", 0.5},
	} {
		w := MeasureWeek(t, c.habits)
		if got := counts(w.Ours.Total()); w.Requests != c.requests || got != c.counts {
			t.Errorf("%s takes %d requests and %q, want %d and %q", w.Name, w.Requests, got, c.requests, c.counts)
		}
		if share := w.Ours.Total().Dollars() / w.B.Total().Dollars(); share > c.mostOfB {
			t.Errorf("%s costs %.3f of B, and may cost %.2f", w.Name, share, c.mostOfB)
		}
	}
}

func TestAnIdleStackCostsUnderThreeDollars(t *testing.T) {
	total := 0.0
	for _, charge := range IdleStack(t, "../../template.yaml") {
		total += charge.Dollars
	}
	if total >= 3 {
		t.Errorf("it costs $%.2f a month", total)
	}
}

// The janitor's own estimate decides under Archive=auto. Near the threshold it may err, by a little.
func TestAutoArchivesWhatTheMeterSaysWouldPayWithinAYear(t *testing.T) {
	auto := design.With(func(cfg *service.Config) { cfg.Retention.OnlyIfCheaper = true })
	moved := map[bool]int{}
	for _, payloadBytes := range []int{0, 130, 200, 280, 400, 2000} {
		source := workload.NewSource(1)
		source.PayloadBytes = payloadBytes
		w := workload.Workload{Events: source.Runs(4, 50), PerRequest: 200}
		always := Measure(t, design.Counterfoil, w)
		payback := 12 * (always.Hot.DollarsAMonth() - always.Archived.DollarsAMonth()) / always.Retain.Dollars()

		var archived bool
		inBubble(t, func(t *testing.T) {
			d := deployOnFake(t, auto)
			d.upload(t, w.Bodies())
			d.now = d.now.Add(design.HotPeriod + day)
			_, report := d.runJanitor(t)
			archived = report.Archived > 0
		})
		moved[archived]++
		if t.Logf("%d bytes: %.2f, %v", payloadBytes, payback, archived); archived && payback < 0.9 || !archived && payback > 1.1 {
			t.Errorf("payloads of %d bytes save %.2f times their move in a year, and archived is %v", payloadBytes, payback, archived)
		}
	}
	if len(moved) != 2 {
		t.Errorf("the sizes are all on one side: %v", moved)
	}
}
