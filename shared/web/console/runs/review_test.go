package runs_test

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

func TestOpenFlagsHaveACountAndADate(t *testing.T) {
	s := ct.New(t)
	s.Flag(ct.Numbered("run", 30)...)
	s.ColleagueConfirms("run07")
	auditor := s.As(auth.Auditor, "")
	for _, target := range []string{"/review", "/review?state=confirmed", ct.Link(auditor.Page(http.StatusOK, "/review"), "next")} {
		s.Has(auditor.Page(http.StatusOK, target), ">29 open flags<", `started <time datetime="2026-03-10T12:00:01`)
	}
}

func TestADecisionMadeMeanwhileIsReplacedOnlyAfterAWarning(t *testing.T) {
	s := ct.New(t)
	s.Flag("a")
	admin := s.As(auth.Admin, "acme")
	dismiss := func(shown string) (int, string) {
		version := regexp.MustCompile(`name="version" value="(.*?)"`).FindStringSubmatch(shown)[1]
		reply := admin.Do(ct.Form("/review/decide?id=a&rule=events_after_finish", "decision=dismissed&note=mine&key="+admin.FormKey()+"&version="+url.QueryEscape(version)))
		return reply.Code, reply.Body.String()
	}
	opened := admin.Page(http.StatusOK, "/review")
	s.ColleagueConfirms("a")
	status, warning := dismiss(opened)
	s.Has(warning, "Nothing was saved", "a colleague&#39;s", ">mine</textarea>")
	if status != http.StatusConflict {
		t.Errorf("the first try answers %d", status)
	}
	s.Lacks(s.API("acme", http.MethodGet, "/v1/review?state=all", ""), "mine")
	for range 2 { // The second is a double click.
		if status, _ := dismiss(warning); status != http.StatusSeeOther {
			t.Errorf("a try after the warning answers %d", status)
		}
	}
	s.Has(s.API("acme", http.MethodGet, "/v1/review?state=dismissed", ""), "mine")
}
