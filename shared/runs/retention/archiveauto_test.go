package retention_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// trace is part of a run whose payloads take about 1 KB each after compression.
func trace(run string, first, last int) (events []string) {
	for seq := first; seq <= last; seq++ {
		var noise []byte
		for i := range 30 {
			sum := sha256.Sum256(fmt.Append(nil, run, seq, i))
			noise = append(noise, sum[:]...)
		}
		events = append(events, st.Event(run, seq, wire.NodeFinished, fmt.Sprintf(`{"nodeId":"secret of %s","output":"%x"}`, run, noise)))
	}
	return events
}

func newAutoWorld(t *testing.T, keep time.Duration) *st.World {
	w := st.New(t)
	w.Retention = retention.Periods{Hot: 30 * st.Day, Keep: keep, OnlyIfCheaper: true}
	return w
}

func TestAutoMovesLargeRunsAndLeavesSmallOnesUntilArchivingIsEnabled(t *testing.T) {
	w := newAutoWorld(t, 0)
	w.Store(slices.Concat(st.Steps("small", 1, 50), trace("large", 1, 10))...)
	before := w.Everything()
	st.Same(w, "slots archived early", w.Wait(30*st.Day-time.Second).Archived, 0)
	st.Same(w, "slots archived", w.Wait(2*time.Hour).Archived, 1)
	w.Has(w.TableText("log|"), "secret of small")
	w.Lacks(w.TableText("log|"), "secret of large")
	w.StillReads(before, "archiving")

	w.Retention.OnlyIfCheaper = false
	st.Same(w, "slots archived once it is enabled", w.Wait(time.Minute).Archived, 1)
	w.StillReads(before, "archiving the rest")
}

func TestARunThatAutoPassesOverIsLookedAtOnceAndStillExpires(t *testing.T) {
	w := newAutoWorld(t, 400*st.Day)
	w.Store(st.Steps("small", 1, 3)...)
	w.Wait(31 * st.Day)

	sound := w.Items("log|acme|small")[0]
	w.Damage(sound) // A pass that read it would report it.
	w.Wait(st.Day)
	w.Overwrite(sound)

	w.Wait(401 * st.Day)
	w.Lacks(w.StoredText(), "secret of small")
	w.UsageIs(1, 3, 2)
}

func TestAutoJudgesARunThatArrivedInPartsAsAWhole(t *testing.T) {
	w := newAutoWorld(t, 0)
	for seq := 1; seq <= 10; seq += 2 {
		w.Clock = w.Clock.Add(5 * time.Minute)
		w.Store(trace("slow", seq, seq)...)
	}
	w.Clock = st.Began.Add(30 * st.Day)
	archived := 0
	for range 24 {
		archived += w.Wait(5 * time.Minute).Archived
	}
	st.Same(w, "slots and objects", []int{archived, len(w.Objects())}, []int{5, 1})
}

func TestAutoLeavesWhatExpiresBeforeItsMoveHasPaid(t *testing.T) {
	w := newAutoWorld(t, 20*st.Day)
	w.Store(trace("large", 1, 10)...)
	st.Same(w, "slots archived", w.Wait(31*st.Day).Archived, 0)
}

func TestAMoveThatFailsUnderAutoIsTriedAgainAndHoldsUpNoOther(t *testing.T) {
	w := newAutoWorld(t, 0)
	w.Store(trace("first", 1, 10)...)
	w.Clock = w.Clock.Add(st.Day)
	w.Store(trace("second", 1, 10)...)
	sound := w.Items("log|acme|first")[0]
	w.Wait(2 * st.Day)

	w.Damage(sound)
	w.Clock = st.Began.Add(30*st.Day + 2*time.Hour)
	st.Same(w, "the run reported", w.Task("").Report.Problems[0].RunID, "first")
	w.Clock = w.Clock.Add(st.Day)
	report := w.Task("").Report
	st.Same(w, "problems and slots archived", []int{len(report.Problems), report.Archived}, []int{1, 1})

	w.Overwrite(sound)
	st.Same(w, "slots archived once it is mended", w.Wait(time.Minute).Archived, 1)
	st.Same(w, "failed moves left", len(w.Items("archiving")), 0)
}

func TestAutoLooksAgainAfterAPassWhoseTimeWasAhead(t *testing.T) {
	w := newAutoWorld(t, 0)
	_, err := service.Janitor(w.Config).Pass(w.Context(), w.Clock.Add(365*st.Day))
	w.Must(err)
	w.Store(trace("large", 1, 10)...)
	w.Wait(time.Minute)
	st.Same(w, "slots archived", w.Wait(31*st.Day).Archived, 1)
}
