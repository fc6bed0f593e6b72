package runs_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func shownSeqs(page string) (seqs []int) {
	for _, match := range regexp.MustCompile(`<b>(\d+) · `).FindAllStringSubmatch(page, -1) {
		seq, _ := strconv.Atoi(match[1])
		seqs = append(seqs, seq)
	}
	slices.Sort(seqs)
	return seqs
}

func TestPagingInEitherDirectionShowsEveryEventOnce(t *testing.T) {
	step := func(seq int) (string, string) {
		return []string{wire.NodeStarted, wire.NodeFinished}[seq%2], fmt.Sprintf(`{"nodeId":"n%d"}`, seq/2)
	}
	// Each shape gives the type and payload of a seq, or no type for one that is missing.
	for name, shape := range map[string]func(seq int) (kind, payload string){
		"steps in turn": step,
		"steps side by side": func(seq int) (string, string) {
			return []string{wire.NodeStarted, wire.NodeFailed}[seq/12%2], fmt.Sprintf(`{"nodeId":"n%d"}`, seq%12)
		},
		"gaps": func(seq int) (string, string) {
			if seq > 200 && seq <= 450 || seq%97 == 0 {
				return "", ""
			}
			return step(seq)
		},
		"large payloads": func(seq int) (string, string) {
			if seq > 680 && seq < 710 {
				return "Note", `{"text":"` + strings.Repeat("x", 100_000) + `"}`
			}
			return step(seq)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := ct.New(t)
			events, want := []string{ct.Event("a", 1, wire.RunStarted, "{}")}, []int{1}
			for seq := 2; seq <= 802; seq++ {
				if kind, payload := shape(seq); kind != "" {
					events, want = append(events, ct.Event("a", seq, kind, payload)), append(want, seq)
				}
			}
			for batch := range slices.Chunk(events, 15) {
				s.Upload("acme", batch...)
			}
			owner := s.As(auth.Owner, "acme")
			end := ct.Link(owner.Page(http.StatusOK, "/run?id=a"), "last")
			for button, target := range map[string]string{"next": "/run?id=a", "previous": end} {
				var got []int
				for target != "" {
					page := owner.Page(http.StatusOK, target)
					shown := shownSeqs(page)
					if len(shown) > 101 {
						t.Errorf("%s shows %d events", target, len(shown))
					}
					got, target = append(got, shown...), ct.Link(page, button)
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Errorf("following %q shows the events %v", button, got)
				}
			}
		})
	}
}

func stackTrace() string {
	trace := "java.lang.IllegalStateException: card declined"
	for line := range 60 {
		trace += fmt.Sprintf("\n\tat com.example.checkout.Payment.charge(Payment.kt:%d)", line)
	}
	return trace
}

func TestAStackTraceIsCutAtALineWithAMarkAndIsWholeOnRequest(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", ct.Event("a", 1, wire.NodeFailed, fmt.Sprintf(`{"nodeId":"pay","error":%q}`, stackTrace())), ct.Event("a", 2, wire.RunFinished, `{"status":"failed"}`))
	owner := s.As(auth.Owner, "acme")
	page := owner.Page(http.StatusOK, "/run?id=a")
	s.Has(page, "card declined …</bdi>", "declined\n\tat com.example", ")\n…</bdi>", ")\n…</pre>")
	if whole := owner.Page(http.StatusOK, ct.Link(page, "whole-error")); whole != stackTrace() {
		t.Errorf("the whole error is %q", whole)
	}
	s.Has(owner.Page(http.StatusOK, "/"), "card declined …</bdi>")
}

func TestEvidenceOpensWhereTheRepeatsOrFailuresAre(t *testing.T) {
	for name, distinctNodes := range map[string]int{"few nodes": 80, "more nodes than a summary tells apart": 600} {
		t.Run(name, func(t *testing.T) {
			s := ct.New(t)
			events := []string{ct.Event("a", 1, wire.NodeFinished, `{"nodeId":"retry"}`)}
			for i := range distinctNodes {
				events = append(events, ct.Event("a", len(events)+1, wire.NodeFinished, fmt.Sprintf(`{"nodeId":"n%d"}`, i)))
			}
			first := len(events) + 1
			for range distinctNodes + 30 {
				events = append(events, ct.Event("a", len(events)+1, wire.NodeFailed, `{"nodeId":"retry"}`))
			}
			s.Upload("acme", events...)
			auditor := s.As(auth.Auditor, "")
			links := regexp.MustCompile(`evidence" href="\.(.*?rule=.*?)"`).FindAllStringSubmatch(auditor.Page(http.StatusOK, "/review"), -1)
			if len(links) != 2 {
				t.Fatalf("the links are %q, want one for the repeats and one for the failures", links)
			}
			for _, match := range links {
				reply := auditor.Do(httptest.NewRequest(http.MethodGet, html.UnescapeString(match[1]), nil))
				s.Has(reply.Header().Get("Location"), fmt.Sprintf("../run?account=acme&at=%d&id=a#here", first))
			}
		})
	}
}

func TestSecondsSentAsMillisecondsGetANote(t *testing.T) {
	s := ct.New(t)
	for run, at := range map[string]int{"seconds": 1772357400, "reset": 5000} {
		s.Upload("acme", fmt.Sprintf(`{"id":%q,"runId":%q,"seq":1,"type":"RunStarted","occurredAt":%d}`, uuid.NewString(), run, at))
	}
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/"), "Clock reset, or seconds sent")
	s.Has(owner.Page(http.StatusOK, "/run?id=seconds"), "Event 1 is dated 1970", "sent seconds", "As seconds, the time is 1 Mar 2026 09:30:00.")
	s.Lacks(owner.Page(http.StatusOK, "/run?id=reset"), "As seconds")
}

func TestADevicesOwnStatusAndARunsOwnErrorAreShown(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", ct.Event("a", 1, wire.RunFinished, `{"status":"timed_out","error":{"message":"no answer in 30 s"}}`))
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/"), ">Failed<", ">timed_out<", "no answer in 30 s")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/run?id=a")), "Status Failed timed_out", "Run failed timed_outno answer in 30 s")
}
