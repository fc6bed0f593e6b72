package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// uploadLongRun stores the run "a", of 902 events a second apart. special has the type and payload of those that are no notes.
func (s *site) uploadLongRun(special map[int][2]string) {
	events := []string{event("a", 1, wire.RunStarted, "{}")}
	for seq := 2; seq <= 902; seq++ {
		e, isSpecial := special[seq]
		if !isSpecial {
			e = [2]string{"Note", "{}"}
		}
		events = append(events, event("a", seq, e[0], e[1]))
	}
	s.upload("acme", events...)
}

// stepsIn returns the state and the duration of each step on a page.
func stepsIn(page string) (steps []string) {
	for _, match := range regexp.MustCompile(`(?s)<li class="step (\w+)".*?class="took">(.*?)</summary>`).FindAllStringSubmatch(page, -1) {
		steps = append(steps, match[1]+": "+textOf(match[2]))
	}
	return steps
}

func TestARunWithItsOwnErrorStillLeadsToTheStepThatFailed(t *testing.T) {
	s := newSite(t)
	s.uploadLongRun(map[int][2]string{650: {wire.NodeFailed, `{"nodeId":"pay"}`}, 902: {wire.RunFinished, `{"status":"failed","error":"a step failed"}`}})
	owner := s.as(auth.Owner, "acme")
	target := link(owner.page(http.StatusOK, "/run?id=a"), "failed-step")
	if target == "" {
		t.Fatal("no link leads to the step")
	}
	s.has(owner.do(httptest.NewRequest(http.MethodGet, target, nil)).Header().Get("Location"), "/run?account=acme&at=650&id=a#here")
}

func TestOfTwoStartsAndOneEndTheLastAttemptSucceeded(t *testing.T) {
	s := newSite(t)
	const pay = `{"nodeId":"pay"}`
	s.upload("acme", event("a", 1, wire.NodeStarted, pay), eventAt("a", 2, 30, wire.NodeStarted, pay), eventAt("a", 3, 32, wire.NodeFinished, pay))
	if got := fmt.Sprint(stepsIn(s.as(auth.Owner, "acme").page(http.StatusOK, "/run?id=a"))); got != "[started: started succeeded: 2.0 s]" {
		t.Errorf("the steps are %s", got)
	}
}

func TestAStepThatSpansPagesHasItsOutcomeAndDurationOnBoth(t *testing.T) {
	s := newSite(t)
	s.uploadLongRun(map[int][2]string{10: {wire.NodeStarted, `{"nodeId":"pay"}`}, 610: {wire.NodeFailed, `{"nodeId":"pay"}`}})
	for _, target := range []string{"/run?id=a", "/run?id=a&at=610"} {
		if got := fmt.Sprint(stepsIn(s.as(auth.Owner, "acme").page(http.StatusOK, target))); got != "[failed: 10 min]" {
			t.Errorf("%s has the steps %s", target, got)
		}
	}
}

func TestAnErrorWithNoMessageIsShownAsItWasSent(t *testing.T) {
	s := newSite(t)
	s.upload("acme", event("a", 1, wire.NodeFailed, `{"nodeId":"pay","error":{"code":402}}`))
	text := textOf(s.as(auth.Owner, "acme").page(http.StatusOK, "/run?id=a"))
	s.has(text, `Last error, in pay: {"code":402}`, `pay{"code":402}`)
}

func TestAnEventPastTheEndOpensTheLastPage(t *testing.T) {
	s := newSite(t)
	s.uploadLongRun(nil)
	for _, param := range []string{"at", "from", "until"} {
		s.has(textOf(s.as(auth.Owner, "acme").page(http.StatusOK, "/run?id=a&"+param+"=5000")), "Events 803 to 902", "This run has no event 5000")
	}
}

func TestARunThatEndsWithAnUnknownWordHasFinishedAndNotSucceeded(t *testing.T) {
	s := newSite(t)
	s.upload("acme", event("a", 1, wire.RunFinished, `{"status":"insufficient_funds"}`))
	owner := s.as(auth.Owner, "acme")
	s.has(owner.page(http.StatusOK, "/?status=finished"), `<tr id="run a"`, ">insufficient_funds<")
	s.lacks(owner.page(http.StatusOK, "/?status=succeeded"), `<tr id="run a"`)
	s.has(textOf(owner.page(http.StatusOK, "/run?id=a")), "Status Finished insufficient_funds", "does not know whether this word means success")
}
