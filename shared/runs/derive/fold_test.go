package derive_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestASummaryIsWhatSeqOrderGives(t *testing.T) {
	w := st.New(t)
	w.Store(
		st.Event("a", 8, wire.RunFinished, `{"status":"failed"}`),
		st.Event("a", 7, wire.NodeFailed, `{"nodeId":"pay","error":"card declined"}`),
		st.Event("a", 3, wire.NodeFailed, `{"nodeId":"scan","error":7}`),
		st.Event("a", 2, wire.NodeStarted, `{"nodeId":"scan"}`),
	)
	w.Has(w.Get("/v1/runs/a"), `"startedAt":"2026-03-10T12:00:02.000Z"`, `"completeThrough":null,"missing":[[1,1],[4,6]]`)
	w.UsageIs(0, 4, 2)
	w.Store(st.Event("a", 1, wire.RunStarted, `{"workflowId":"restock"}`), st.Event("a", 4, "FromANewerApp", "null"))
	w.Reads("/v1/runs/a", `{"runId":"a","workflowId":"restock","status":"failed","startedAt":"2026-03-10T12:00:01.000Z",`+
		`"finishedAt":"2026-03-10T12:00:08.000Z","eventCount":6,"completeThrough":4,"missing":[[5,6]],`+
		`"nodes":{"started":1,"finished":0,"failed":2},"lastError":{"nodeId":"pay","error":"card declined"}}`)
	w.UsageIs(1, 6, 2)
}

func randomEvents(random *rand.Rand) (events []string) {
	kinds := []string{wire.RunStarted, wire.NodeStarted, wire.NodeFinished, wire.NodeFailed, wire.RunFinished, "Other"}
	for run := range 1 + random.IntN(4) {
		for _, seq := range random.Perm(90)[:1+random.IntN(40)] {
			payload := fmt.Sprintf(`{"workflowId":"w%d","nodeId":"n%d","error":"e%d","target":"host%d","status":%q}`,
				seq, random.IntN(4), seq, random.IntN(9), []string{"failed", "cancelled", "succeeded"}[random.IntN(3)])
			at := st.Began.Add(time.Duration(random.IntN(5)) * 20 * st.Day)
			events = append(events, st.EventAt(fmt.Sprint("run-", run), seq, kinds[random.IntN(len(kinds))], at, payload))
		}
	}
	return events
}

func TestAnyOrderBatchingAndRepetitionReadTheSame(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		clean, w, events := st.New(t), st.New(t), randomEvents(random)
		clean.Rules = summary.Rules{MaxSteps: 12, MaxNodeRepeats: 3, FailedShareMinSteps: 4, DenyTargets: []string{"host3"}}
		w.Rules = clean.Rules
		clean.Store(events...)

		events = slices.Concat(events, events[random.IntN(len(events)):], events[:random.IntN(len(events))])
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		for batch := range slices.Chunk(events, 1+random.IntN(30)) {
			first := w.Upload(http.StatusOK, batch...)
			st.Same(w, "received on a replay", w.Upload(http.StatusOK, batch...).Received, first.Received)
			if random.IntN(3) == 0 {
				w.Derive()
			}
		}
		w.Derive()
		w.StillReads(clean.Everything(), fmt.Sprint("the shuffle of seed ", seed))
		w.SoundTask("check")
	}
}

func TestOneBatchOf200MonthsDerives(t *testing.T) {
	w := st.New(t)
	var events []string
	for i := range 200 {
		events = append(events, st.EventAt("a", i+1, wire.NodeFinished, st.Began.AddDate(0, 13*i, 0), "{}"))
	}
	w.Store(events...)
	months := st.Decode[query.UsageList](w, w.Get("/v1/usage")).Months
	st.Same(w, "the number of months", len(months), 200)
	st.Same(w, "months with another count than 1", slices.IndexFunc(months, func(m query.Month) bool { return m.Events != 1 || m.Steps != 1 }), -1)
}

func TestEverySecondSeqMissingDerivesToABoundedSummary(t *testing.T) {
	w := st.New(t)
	var events []string
	for seq := 2; seq <= wire.MaxSeq; seq += 2 {
		events = append(events, st.Steps("a", seq, seq)...)
	}
	w.Store(events...)
	got := st.Decode[summary.Summary](w, w.Get("/v1/runs/a"))
	st.Same(w, "events and gaps", [2]int{got.EventCount, len(got.Missing)}, [2]int{50_000, 100})
	if size := len(w.Items("sum|")[0].Body); size > 8<<10 {
		t.Errorf("the summary takes %d bytes", size)
	}
}

func TestALateLowerStartMovesTheRunToItsMonth(t *testing.T) {
	w := st.New(t)
	w.Store(st.Event("a", 1, wire.RunStarted, `{"workflowId":"second"}`))
	w.Clock = w.Clock.AddDate(0, 1, 0)
	w.Store(st.EventAt("a", 0, wire.RunStarted, st.Began.AddDate(0, -2, 0), `{"workflowId":"first"}`))
	w.Reads("/v1/usage", `{"months":[{"month":"2026-01","runs":1,"events":1,"steps":0},{"month":"2026-03","runs":0,"events":1,"steps":0}]}`)
	w.Has(w.Get("/v1/usage?basis=received"), `"2026-03","runs":1,"events":1`, `"2026-04","runs":0,"events":1`)
	w.Has(w.Get("/v1/runs"), `{"runs":[{"runId":"a","workflowId":"first"`)
}

func TestStringsFromPayloadsAreCutBetweenCharacters(t *testing.T) {
	w := st.New(t)
	w.Store(st.Event("a", 1, wire.RunStarted, `{"workflowId":"`+strings.Repeat("ก", 400)+`"}`))
	st.Same(w, "workflowId", st.Decode[summary.Summary](w, w.Get("/v1/runs/a")).WorkflowID, strings.Repeat("ก", 341))
}

func TestATransactionThatCommitsAndThenFailsCountsOnce(t *testing.T) {
	w := st.New(t)
	w.Failing("transact", 1, true)
	w.Store(st.Steps("a", 1, 3)...)
	w.UsageIs(1, 3, 2)
}
