package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAMonthTurnsFinalOnItsPagesAndInTheirFilesAndThenNeverChanges(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", ct.Event("a", 1, wire.RunStarted, "{}"), ct.Event("a", 2, wire.NodeFinished, "{}"))
	marchIs := func(badge, final string) {
		t.Helper()
		auditor := s.As(auth.Auditor, "acme")
		s.Has(ct.TextOf(auditor.Page(http.StatusOK, "/usage?basis=received&to=2026-03")), "March 2026 "+badge+"1 2 1")
		s.Has(auditor.Page(http.StatusOK, "/usage.csv?basis=received"), "\n2026-03,1,2,1,"+final+"\n")
		s.Has(ct.TextOf(auditor.Page(http.StatusOK, "/accounts?month=2026-03")), "March 2026 UTC"+badge)
		s.Has(auditor.Page(http.StatusOK, "/accounts.csv?month=2026-03"), "\nacme,1,2,1,"+final+"\n")
	}
	april := time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC)
	s.PassUntil(april.Add(-time.Minute))
	marchIs("Not final", "false")
	s.PassUntil(april.Add(10 * time.Minute))
	marchIs("Final", "true")

	s.Upload("acme", ct.Event("a", 3, wire.NodeFinished, "{}")) // It occurred in March.
	marchIs("Final", "true")
	s.Has(s.As(auth.Owner, "acme").Page(http.StatusOK, "/usage.csv?basis=received"), "\n2026-04,0,1,1,false\n")
}
