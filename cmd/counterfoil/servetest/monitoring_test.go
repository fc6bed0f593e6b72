package servetest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestNoTokenIsPrintedIntoALog(t *testing.T) {
	s := newSite(t).start()
	must(t, s.server.Process.Signal(syscall.SIGTERM))
	if rest, err := io.ReadAll(s.stdout); err != nil || len(rest) > 0 {
		t.Errorf("after its URL it printed %q, %v", rest, err)
	}
}

func TestMetricsHaveTheirOwnAddressAndHoldNoUsersText(t *testing.T) {
	address := freeAddress(t)
	s := newSite(t).start("--metrics-listen", address)
	s.upload(failedRun("private-run")...)
	s.upload(failedRun("private-run")[:1]...)
	s.call(http.StatusUnprocessableEntity, http.MethodPost, wire.EventsPath, batch(event("a", 5, wire.NodeFailed, `"text"`)))
	s.get("/v1/runs/private-run/events")
	s.call(http.StatusNotFound, "PRIVATE", "/v1/private", "")
	s.call(http.StatusNotFound, http.MethodGet, "/metrics", "")

	s.url = "http://" + address
	s.call(http.StatusNotFound, http.MethodGet, "/v1/runs", "")
	eventually(t, "true", func() string { return fmt.Sprint(strings.Contains(s.get("/metrics"), `route="none"`)) })
	text := s.get("/metrics")
	s.says(text, `entries_total{outcome="accepted"} 4`, `{outcome="duplicate"} 1`, `{outcome="rejected"} 1`, `{outcome="retry"} 0`,
		`counterfoil_rejected_entries_total{code=`, `seconds_count{route="GET /v1/runs/{runId}/events",status="200"} 1`, "counterfoil_can_store 1")
	if found := regexp.MustCompile("(?i).*(private|acme|north).*").FindString(text); found != "" {
		t.Errorf("the metrics hold %s", found)
	}
	for _, name := range regexp.MustCompile(`counterfoil_\w+`).FindAllString(s.fileText("../../../deploy/alerts.yml"), -1) {
		s.says(text, "\n"+name)
	}
}

// On a full disk no file can be made, so a start must need none.
func TestARestartMakesAndReplacesNoFile(t *testing.T) {
	s := newSite(t)
	s.env = []string{"COUNTERFOIL_WEBHOOK_URL=http://" + freeAddress(t), "COUNTERFOIL_WEBHOOK_SECRET=whsec_" + strings.Repeat("A", 44)}
	s.start().stop()
	before := map[string]os.FileInfo{}
	paths, err := os.ReadDir(s.dir)
	must(t, err)
	for _, entry := range paths {
		before[entry.Name()], err = entry.Info()
		must(t, err)
	}
	s.start()
	paths, err = os.ReadDir(s.dir)
	must(t, err)
	for _, entry := range paths {
		if now, err := os.Stat(filepath.Join(s.dir, entry.Name())); err != nil || !os.SameFile(before[entry.Name()], now) {
			t.Errorf("%s is new: %v", entry.Name(), err)
		}
	}
}
