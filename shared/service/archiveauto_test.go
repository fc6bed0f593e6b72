package service_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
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
		events = append(events, event(run, seq, wire.NodeFinished, fmt.Sprintf(`{"nodeId":"secret of %s","output":"%x"}`, run, noise)))
	}
	return events
}

func newAutoWorld(t *testing.T, keep time.Duration) *world {
	w := newWorld(t)
	w.Retention = retention.Periods{Hot: 30 * day, Keep: keep, OnlyIfCheaper: true}
	return w
}

func TestAutoMovesLargeRunsAndLeavesSmallOnesUntilArchivingIsEnabled(t *testing.T) {
	w := newAutoWorld(t, 0)
	w.store(slices.Concat(steps("small", 1, 50), trace("large", 1, 10))...)
	before := w.everything()
	same(w, "slots archived early", w.wait(30*day-time.Second).Archived, 0)
	same(w, "slots archived", w.wait(2*time.Hour).Archived, 1)
	w.has(w.tableText("log|"), "secret of small")
	w.lacks(w.tableText("log|"), "secret of large")
	w.stillReads(before, "archiving")

	w.Retention.OnlyIfCheaper = false
	same(w, "slots archived once it is enabled", w.wait(time.Minute).Archived, 1)
	w.stillReads(before, "archiving the rest")
}

func TestARunThatAutoPassesOverIsLookedAtOnceAndStillExpires(t *testing.T) {
	w := newAutoWorld(t, 400*day)
	w.store(steps("small", 1, 3)...)
	w.wait(31 * day)

	sound := w.items("log|acme|small")[0]
	w.damage(sound) // A pass that read it would report it.
	w.wait(day)
	w.overwrite(sound)

	w.wait(401 * day)
	w.lacks(w.storedText(), "secret of small")
	w.usageIs(1, 3, 2)
}

func TestAutoJudgesARunThatArrivedInPartsAsAWhole(t *testing.T) {
	w := newAutoWorld(t, 0)
	for seq := 1; seq <= 10; seq += 2 {
		w.now = w.now.Add(5 * time.Minute)
		w.store(trace("slow", seq, seq)...)
	}
	w.now = began.Add(30 * day)
	archived := 0
	for range 24 {
		archived += w.wait(5 * time.Minute).Archived
	}
	same(w, "slots and objects", []int{archived, len(w.objects())}, []int{5, 1})
}

func TestAutoLeavesWhatExpiresBeforeItsMoveHasPaid(t *testing.T) {
	w := newAutoWorld(t, 20*day)
	w.store(trace("large", 1, 10)...)
	same(w, "slots archived", w.wait(31*day).Archived, 0)
}

func TestAMoveThatFailsUnderAutoIsTriedAgainAndHoldsUpNoOther(t *testing.T) {
	w := newAutoWorld(t, 0)
	w.store(trace("first", 1, 10)...)
	w.now = w.now.Add(day)
	w.store(trace("second", 1, 10)...)
	sound := w.items("log|acme|first")[0]
	w.wait(2 * day)

	w.damage(sound)
	w.now = began.Add(30*day + 2*time.Hour)
	same(w, "the run reported", w.task("").Report.Problems[0].RunID, "first")
	w.now = w.now.Add(day)
	report := w.task("").Report
	same(w, "problems and slots archived", []int{len(report.Problems), report.Archived}, []int{1, 1})

	w.overwrite(sound)
	same(w, "slots archived once it is mended", w.wait(time.Minute).Archived, 1)
	same(w, "failed moves left", len(w.items("archiving")), 0)
}

func TestAutoLooksAgainAfterAPassWhoseTimeWasAhead(t *testing.T) {
	w := newAutoWorld(t, 0)
	_, err := service.Janitor(w.Config).Pass(w.Context(), w.now.Add(365*day))
	w.must(err)
	w.store(trace("large", 1, 10)...)
	w.wait(time.Minute)
	same(w, "slots archived", w.wait(31*day).Archived, 1)
}
