package runs_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// uploadLongRun stores the run "a", of 902 events a second apart. special has the type and payload of those that are no notes.
func uploadLongRun(s *ct.Site, special map[int][2]string) {
	events := []string{ct.Event("a", 1, wire.RunStarted, "{}")}
	for seq := 2; seq <= 902; seq++ {
		e, isSpecial := special[seq]
		if !isSpecial {
			e = [2]string{"Note", "{}"}
		}
		events = append(events, ct.Event("a", seq, e[0], e[1]))
	}
	s.Upload("acme", events...)
}

// stepsIn returns the state and the duration of each step on a page.
func stepsIn(page string) (steps []string) {
	for _, match := range regexp.MustCompile(`(?s)<li class="step (\w+)".*?class="took">(.*?)</summary>`).FindAllStringSubmatch(page, -1) {
		steps = append(steps, match[1]+": "+ct.TextOf(match[2]))
	}
	return steps
}

func TestARunWithItsOwnErrorStillLeadsToTheStepThatFailed(t *testing.T) {
	s := ct.New(t)
	uploadLongRun(s, map[int][2]string{650: {wire.NodeFailed, `{"nodeId":"pay"}`}, 902: {wire.RunFinished, `{"status":"failed","error":"a step failed"}`}})
	owner := s.As(auth.Owner, "acme")
	target := ct.Link(owner.Page(http.StatusOK, "/run?id=a"), "failed-step")
	if target == "" {
		t.Fatal("no link leads to the step")
	}
	s.Has(owner.Do(httptest.NewRequest(http.MethodGet, target, nil)).Header().Get("Location"), "/run?account=acme&at=650&id=a#here")
}

func TestOfTwoStartsAndOneEndTheLastAttemptSucceeded(t *testing.T) {
	s := ct.New(t)
	const pay = `{"nodeId":"pay"}`
	s.Upload("acme", ct.Event("a", 1, wire.NodeStarted, pay), ct.EventAt("a", 2, 30, wire.NodeStarted, pay), ct.EventAt("a", 3, 32, wire.NodeFinished, pay))
	if got := fmt.Sprint(stepsIn(s.As(auth.Owner, "acme").Page(http.StatusOK, "/run?id=a"))); got != "[started: started succeeded: 2.0 s]" {
		t.Errorf("the steps are %s", got)
	}
}

func TestAStepThatSpansPagesHasItsOutcomeAndDurationOnBoth(t *testing.T) {
	s := ct.New(t)
	uploadLongRun(s, map[int][2]string{10: {wire.NodeStarted, `{"nodeId":"pay"}`}, 610: {wire.NodeFailed, `{"nodeId":"pay"}`}})
	for _, target := range []string{"/run?id=a", "/run?id=a&at=610"} {
		if got := fmt.Sprint(stepsIn(s.As(auth.Owner, "acme").Page(http.StatusOK, target))); got != "[failed: 10 min]" {
			t.Errorf("%s has the steps %s", target, got)
		}
	}
}

func TestAnErrorWithNoMessageIsShownAsItWasSent(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", ct.Event("a", 1, wire.NodeFailed, `{"nodeId":"pay","error":{"code":402}}`))
	text := ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, "/run?id=a"))
	s.Has(text, `Last error, in pay: {"code":402}`, `pay{"code":402}`)
}

func TestAnEventPastTheEndOpensTheLastPage(t *testing.T) {
	s := ct.New(t)
	uploadLongRun(s, nil)
	for _, param := range []string{"at", "from", "until"} {
		s.Has(ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, "/run?id=a&"+param+"=5000")), "Events 803 to 902", "This run has no event 5000")
	}
}

func TestARunThatEndsWithAnUnknownWordHasFinishedAndNotSucceeded(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", ct.Event("a", 1, wire.RunFinished, `{"status":"insufficient_funds"}`))
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/?status=finished"), `<tr id="run a"`, ">insufficient_funds<")
	s.Lacks(owner.Page(http.StatusOK, "/?status=succeeded"), `<tr id="run a"`)
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/run?id=a")), "Status Finished insufficient_funds", "does not know whether this word means success")
}
