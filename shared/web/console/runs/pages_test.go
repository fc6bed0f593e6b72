package runs_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestRunsAreFiltered(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	for params, want := range map[string]string{
		"": "[bad good odd]", "status=failed": "[bad]", "workflow=+restock+": "[good]",
		"from=2026-03-10&to=2026-03-10": "[bad good odd]", "from=2026-03-11": "[]",
	} {
		var runs []string
		for _, match := range regexp.MustCompile(`<tr id="run (\w+)"`).FindAllStringSubmatch(s.As(auth.Owner, "acme").Page(http.StatusOK, "/?"+params), -1) {
			runs = append(runs, match[1])
		}
		if fmt.Sprint(runs) != want {
			t.Errorf("%s lists %v, want %s", params, runs, want)
		}
	}
	s.Has(s.As(auth.Owner, "acme").Page(http.StatusBadRequest, "/?from=03/10/2026"), "03/10/2026")
}

func TestTheEmptyPagesCommandSendsAFirstEvent(t *testing.T) {
	s := ct.New(t)
	owner := s.As(auth.Owner, "acme")
	command := regexp.MustCompile(`(?s)curl '<span data-origin>http://example.com</span>(.*?)'.* -d '(.*?)'`).FindStringSubmatch(html.UnescapeString(owner.Page(http.StatusOK, "/")))
	s.API("acme", http.MethodPost, command[1], command[2])
	s.Has(owner.Page(http.StatusOK, "/"), `<tr id="run `)
}

func TestTheTimelineDrawsGapsDurationsAndAnOddClockWhereTheyFall(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", ct.Event("a", 1, wire.RunStarted, "{}"), ct.EventAt("a", 2, 10, wire.NodeStarted, `{"nodeId":"scan"}`),
		ct.EventAt("a", 3, 52, wire.NodeFinished, `{"nodeId":"scan"}`), ct.EventAt("a", 7, 60, wire.NodeStarted, `{"nodeId":"pay"}`),
		ct.EventAt("a", 8, -600, wire.NodeFailed, `{"nodeId":"pay","error":"card declined"}`))
	_, timeline, _ := strings.Cut(s.As(auth.Owner, "acme").Page(http.StatusOK, "/run?id=a"), `<ol class="timeline">`)
	for _, part := range []string{"scan", "42", "Waiting for events 4 to 6", "pay", "card declined", "clock"} {
		s.Has(timeline, part)
		_, timeline, _ = strings.Cut(timeline, part)
	}
}

func TestPagesOfTheLargestPayloadsStaySmall(t *testing.T) {
	s := ct.New(t)
	for seq := 1; seq <= 120; seq++ {
		size := 20_000
		if seq > 105 {
			size = wire.MaxEntryBytes/2 - 200
		}
		s.Upload("acme", ct.Event("a", seq, wire.NodeFailed, `{"error":"`+strings.Repeat(`\"`, size/2)+`"}`))
	}
	for _, target := range []string{"/run?id=a", "/run?id=a&at=118"} {
		if size := len(s.As(auth.Owner, "acme").Page(http.StatusOK, target)); size > 2<<20 {
			t.Errorf("%s takes %d bytes", target, size)
		}
	}
}

func TestAnErasedRunSaysSo(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	s.API("acme", http.MethodDelete, "/v1/runs/bad", "")
	page := s.As(auth.Owner, "acme").Page(http.StatusOK, "/run?id=bad")
	s.Has(page, "This run was erased", "Failed")
	s.Lacks(page, "card declined")
}
