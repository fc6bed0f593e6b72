package review_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/summary"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// nodes is n node events from seq 2 on, a given time apart.
func nodes(n int, apart time.Duration, kind string, nodeID func(i int) string) (events []string) {
	for i := range n {
		events = append(events, st.EventAt("a", i+2, kind, st.Began.Add(time.Duration(i)*apart), fmt.Sprintf(`{"nodeId":%q}`, nodeID(i))))
	}
	return events
}

func TestEachRuleFiresJustPastItsDefaultThreshold(t *testing.T) {
	distinct := func(i int) string { return fmt.Sprint("n", i) }
	for rule, run := range map[summary.Rule]func(past int) []string{
		summary.TooManySteps: func(past int) []string { return nodes(1000+past, time.Second, wire.NodeStarted, distinct) },
		summary.RepeatedNode: func(past int) []string {
			return nodes(100+past, time.Second, wire.NodeFinished, func(int) string { return "poll" })
		},
		summary.InhumanPace: func(past int) []string { return nodes(199+past, time.Millisecond, wire.NodeFinished, distinct) },
		summary.HighFailure: func(past int) []string {
			return append(nodes(5+past, time.Second, wire.NodeFailed, distinct), st.Steps("a", 20, 24)...)
		},
		summary.DeniedTarget: func(past int) []string {
			return []string{st.Event("a", 2, wire.NodeStarted, []string{`{"target":"good.example"}`, `{"target":"https://EVIL.example/x"}`}[past])}
		},
		summary.AfterFinish: func(past int) []string {
			return append(st.Steps("a", 2+2*past, 2+2*past), st.Event("a", 3, wire.RunFinished, "{}"))
		},
		summary.ClockBackwards: func(past int) []string {
			return nodes(2, -time.Duration(60+past)*time.Second, wire.NodeStarted, distinct)
		},
	} {
		for past, want := range []string{"", string(rule)} {
			w := st.New(t)
			w.Rules.DenyTargets = []string{"evil.example"}
			w.Store(run(past)...) // No run has its start, so each also shows that a gap hides no flag.
			w.Store(run(past)...)
			st.Same(w, "the flags", st.Values("rule", w.Get("/v1/review")), want)

			w.Rules.Off = []summary.Rule{rule}
			w.SoundTask("rebuild")
			w.Reads("/v1/review", `{"flags":[]}`)
		}
	}
}

func TestManyOtherNodesDoNotHideARepeatedOne(t *testing.T) {
	w := st.New(t)
	events := nodes(606, time.Second, wire.NodeFinished, func(i int) string { return fmt.Sprint("n", i*min(i%6, 1)) })
	slices.Reverse(events)
	w.Store(events...)
	st.Same(w, "the flags", st.Values("rule", w.Get("/v1/review")), string(summary.RepeatedNode))
}

func TestADecisionIsRecordedAndSurvivesReplayAndRebuild(t *testing.T) {
	w := st.New(t)
	w.Rules.MaxSteps = 1
	events := slices.Concat(st.Steps("a", 1, 3), st.Steps("b", 1, 3), []string{st.Event("b", 0, wire.RunFinished, "{}")})
	w.Store(events...)
	st.Same(w, "the feed", st.Values("(?:runId|rule)", w.Pages("/v1/review?limit=1")...), "a too_many_steps b events_after_finish b too_many_steps")

	decide := func(status int, rule, decision, note string) string {
		return w.Expect(status, st.Admin, "POST /v1/review:decide", fmt.Sprintf(`{"account":"acme","runId":"b","rule":%q,"decision":%q,"note":%q}`, rule, decision, note))
	}
	w.Has(decide(http.StatusBadRequest, "too_many_steps", "dismissed", " "), "note must say why")
	w.Has(decide(http.StatusBadRequest, "too_many_steps", "maybe", "x"), "dismissed or confirmed")
	w.Has(decide(http.StatusNotFound, "inhuman_pace", "dismissed", "x"), "has no flag")
	decide(http.StatusOK, "too_many_steps", "dismissed", "a load test")
	w.Clock = w.Clock.Add(time.Hour)
	decide(http.StatusOK, "too_many_steps", "dismissed", "a load test")

	w.Store(events...)
	w.SoundTask("rebuild")
	st.Same(w, "the open flags", st.Values("(?:runId|rule)", w.Get("/v1/review")), "a too_many_steps b events_after_finish")
	w.Has(w.Get("/v1/review?state=dismissed"), `"decisions":[{"decision":"dismissed","note":"a load test","by":"the admin","at":"2026-03-10T12:00:00.000Z"}]`)
}

func TestADamagedDecisionReopensItsFlagAndHidesNoOther(t *testing.T) {
	w := st.New(t)
	w.Rules.MaxSteps = 1
	w.Store(slices.Concat(st.Steps("a", 1, 3), st.Steps("b", 1, 3))...)
	dismiss := func(status int) string {
		return w.Expect(status, st.Admin, "POST /v1/review:decide", `{"account":"acme","runId":"a","rule":"too_many_steps","decision":"dismissed","note":"a load test"}`)
	}
	dismiss(http.StatusOK)
	sound := w.Items("decision|")[0]

	w.Damage(sound)
	st.Same(w, "the open flags", st.Values("runId", w.Get("/v1/review")), "a b")
	w.Has(w.Get("/v1/review"), "its earlier decisions cannot be read", "fails its checksum")
	w.Lacks(dismiss(http.StatusOK), "cannot be read")
	st.Same(w, "the open flags once it is decided again", st.Values("runId", w.Get("/v1/review")), "b")

	newer := sound
	newer.Body = append([]byte{2}, sound.Body[1:]...)
	w.Overwrite(newer)
	w.Has(w.Get("/v1/review"), "format version 2")
	w.Has(dismiss(http.StatusServiceUnavailable), "version 2")
	st.Same(w, "a newer version's decisions", w.Items("decision|")[0].Body, newer.Body)
}
