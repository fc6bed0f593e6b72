package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// passOnce moves the service's clock on, and makes one pass of the janitor. It reports whether more is due.
func (s *site) passOnce(now time.Time) bool {
	s.Helper()
	s.config.Now, s.config.Lag = func() time.Time { return now }, janitor.LocalLag
	s.handler = service.Handler(s.config)
	report, err := service.Janitor(s.config).Pass(s.Context(), now)
	s.must(err)
	return report.More
}

// passUntil lets the janitor do all that is due by some time.
func (s *site) passUntil(now time.Time) {
	s.Helper()
	for more := true; more; {
		more = s.passOnce(now)
	}
}

func TestAMonthTurnsFinalOnItsPagesAndInTheirFilesAndThenNeverChanges(t *testing.T) {
	s := newSite(t)
	s.upload("acme", event("a", 1, wire.RunStarted, "{}"), event("a", 2, wire.NodeFinished, "{}"))
	marchIs := func(badge, final string) {
		t.Helper()
		auditor := s.as(auth.Auditor, "acme")
		s.has(textOf(auditor.page(http.StatusOK, "/usage?basis=received&to=2026-03")), "March 2026 "+badge+"1 2 1")
		s.has(auditor.page(http.StatusOK, "/usage.csv?basis=received"), "\n2026-03,1,2,1,"+final+"\n")
		s.has(textOf(auditor.page(http.StatusOK, "/accounts?month=2026-03")), "March 2026 UTC"+badge)
		s.has(auditor.page(http.StatusOK, "/accounts.csv?month=2026-03"), "\nacme,1,2,1,"+final+"\n")
	}
	april := time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC)
	s.passUntil(april.Add(-time.Minute))
	marchIs("Not final", "false")
	s.passUntil(april.Add(10 * time.Minute))
	marchIs("Final", "true")

	s.upload("acme", event("a", 3, wire.NodeFinished, "{}")) // It occurred in March.
	marchIs("Final", "true")
	s.has(s.as(auth.Owner, "acme").page(http.StatusOK, "/usage.csv?basis=received"), "\n2026-04,0,1,1,false\n")
}
