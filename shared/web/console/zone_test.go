package console_test

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

func runStartedAt(run, at string) string {
	return fmt.Sprintf(`{"id":%q,"runId":%q,"seq":1,"type":"RunStarted","occurredAt":%q}`, uuid.NewString(), run, at)
}

func TestTimesAreInTheBrowsersZoneUntilAnotherIsChosen(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", runStartedAt("evening", "2026-03-01T19:30:00-06:00"))
	owner := s.As(auth.Owner, "acme")
	for _, target := range []string{"/", "/run?id=evening"} {
		s.Has(owner.PageIn("America/Chicago", target), "1 Mar 2026", "19:30:00", "<b>America/Chicago</b>")
		s.Has(owner.PageIn("Nowhere/Known", target), "2 Mar 2026", "01:30:00", "<b>UTC</b>")
	}
	s.Has(ct.TextOf(owner.PageIn("America/Chicago", "/run?id=evening")), "RunStarted 1 Mar 2026 19:30:00.000", "Received 10 Mar 2026 07:00:00.000")
	chosen := owner.Do(ct.Form("/zone?back=%2Fusage", "zone=+America/New+York+&key="+owner.FormKey()))
	s.Has(chosen.Header().Get("Location"), "./usage")
	s.Has(owner.PageIn("America/Chicago", "/", chosen.Result().Cookies()...), "20:30:00", "<b>America/New_York</b>")
	for _, unknown := range []string{"Mars/Olympus", "Local"} {
		s.Has(owner.Do(ct.Form("/zone", "zone="+unknown+"&key="+owner.FormKey())).Body.String(), "is not a time zone")
	}
}

func TestADayBeginsAndEndsInTheViewersZoneEvenIfItHasNoMidnight(t *testing.T) {
	s := ct.New(t)
	// Santiago's clocks went from 00:00 to 01:00 on 7 September 2025.
	s.Upload("acme", runStartedAt("before", "2025-09-06T23:59:59.999-04:00"), runStartedAt("first", "2025-09-07T01:00:00-03:00"),
		runStartedAt("last", "2025-09-07T23:59:59.999-03:00"), runStartedAt("after", "2025-09-08T00:00:00-03:00"))
	page := s.As(auth.Owner, "acme").PageIn("America/Santiago", "/?from=2025-09-07&to=2025-09-07")
	s.Has(page, "run first", "run last")
	s.Lacks(page, "run before", "run after")
}
