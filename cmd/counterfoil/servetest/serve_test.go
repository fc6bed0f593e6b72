package servetest

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestThePrintedTokenAndCommandWork(t *testing.T) {
	s := newSite(t).start("--print-token")
	welcome := ""
	for !strings.Contains(welcome, `/v1/runs"`) {
		line, err := s.stdout.ReadString('\n')
		must(t, err)
		welcome += line
	}
	pasted := regexp.MustCompile(`(?s)COUNTERFOIL_TOKEN=(\S+).*URL(/v1\S+)".* -d '(.*)'`).FindStringSubmatch(welcome)
	s.admin = pasted[1]
	s.says(s.call(http.StatusOK, http.MethodPost, pasted[2], pasted[3]), `"duplicates":[]`)
	s.says(s.call(http.StatusOK, http.MethodPost, pasted[2], pasted[3]), `"accepted":[]`)
	s.awaitEvents(1)
}

func TestAllThatWasAcknowledgedOutlivesAKill(t *testing.T) {
	s := newSite(t).start()
	acknowledged := make(chan string, 1<<16)
	var clients sync.WaitGroup
	for client := range 4 {
		clients.Go(func() {
			for n := 0; ; n++ {
				var runs, events []string
				for i := range 20 {
					runs = append(runs, fmt.Sprintf("run-%d-%d-%d", client, n, i))
					events = append(events, failedRun(runs[i])...)
				}
				if status, _, err := s.request(http.MethodPost, wire.EventsPath, batch(events...)); err != nil || status != http.StatusOK {
					return
				}
				for _, run := range runs {
					acknowledged <- run
				}
			}
		})
	}
	eventually(t, "true", func() string { return fmt.Sprint(len(acknowledged) >= 400) })
	must(t, s.server.Process.Kill())
	_ = s.server.Wait() // It reports the signal.
	clients.Wait()
	close(acknowledged)

	earlierToken := s.admin
	s.start("--janitor-every", "1h")
	s.admin = earlierToken
	for run := range acknowledged {
		eventually(t, "true", func() string {
			_, reply, _ := s.request(http.MethodGet, "/v1/runs/"+run, "")
			return fmt.Sprint(strings.Contains(reply, `"eventCount":4,`))
		})
	}
	s.run("rebuild", "--check", "--data", s.dir)
	var list query.RunList
	must(t, json.Unmarshal([]byte(s.run("runs", "list", "--limit", "0", "--json")), &list))
	if len(list.Runs) < 400 {
		t.Errorf("%d runs are listed", len(list.Runs))
	}
}

func TestLogsAreJSONAndHoldNoTokenOrPayload(t *testing.T) {
	s := newSite(t).start("--quiet")
	s.upload(failedRun("a")...)
	s.call(http.StatusConflict, http.MethodPost, wire.EventsPath, batch(event("a", 3, wire.NodeFailed, `{"error":"private twin"}`)))
	s.call(http.StatusUnprocessableEntity, http.MethodPost, wire.EventsPath, batch(event("a", 5, wire.NodeFailed, `"private text"`)))
	s.call(http.StatusBadRequest, http.MethodPost, wire.EventsPath, `{"events":[{"payload":private}]}`)
	s.pushTill()
	s.awaitEvents(eventsPerRun)
	s.reads()
	signature := s.admin[strings.LastIndex(s.admin, ".")+1:]
	s.admin = "x" + s.admin
	s.call(http.StatusUnauthorized, http.MethodGet, "/v1/runs?token="+s.admin, "")
	s.stop()

	secret, err := os.ReadFile(filepath.Join(s.dir, "secret"))
	must(t, err)
	s.says(s.log.String(), `"requestId"`, wire.EventsPath)
	for line := range strings.Lines(s.log.String()) {
		if !json.Valid([]byte(line)) || regexp.MustCompile("private|eyJ|"+signature+"|"+strings.TrimSpace(string(secret))).MatchString(line) {
			t.Errorf("logged: %s", line)
		}
	}
}

// begin sends the start of a request, and leaves the connection open.
func (s *site) begin(start string) net.Conn {
	s.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	must(s.T, err)
	s.Cleanup(func() { conn.Close() })
	must(s.T, conn.SetDeadline(time.Now().Add(patience/2)))
	_, err = io.WriteString(conn, start)
	must(s.T, err)
	return conn
}

func (s *site) uploadHead(length int, more string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s\r\n", wire.EventsPath, s.admin, length, more)
}

func TestSlowClientsAreCutOff(t *testing.T) {
	s := newSite(t).start("--read-timeout", "500ms")
	inHeaders, inBody := s.begin("POST / HTTP/1.1\r\n"), s.begin(s.uploadHead(100, "")+`{"events":[`)
	_, err := io.ReadAll(inHeaders)
	must(t, err)
	reply, err := io.ReadAll(inBody)
	must(t, err)
	s.says(string(reply), "HTTP/1.1 408", `"timeout"`)
}

func TestStoppingLetsARequestFinish(t *testing.T) {
	s := newSite(t).start()
	body := batch(failedRun("a")...)
	conn := s.begin(s.uploadHead(len(body), "Expect: 100-continue\r\n"))
	_, err := io.ReadFull(conn, make([]byte, len("HTTP/1.1 100")))
	must(t, err)
	must(t, s.server.Process.Signal(os.Interrupt))
	eventually(t, "refused", func() string {
		if _, _, err := s.request(http.MethodGet, "/healthz", ""); err != nil {
			return "refused"
		}
		return "answered"
	})
	_, err = io.WriteString(conn, body)
	must(t, err)
	reply, err := io.ReadAll(conn)
	must(t, err)
	s.says(string(reply), "HTTP/1.1 200")
	must(t, s.server.Wait())
	s.start().awaitEvents(eventsPerRun)
}

func TestMistakesAreNamed(t *testing.T) {
	s := newSite(t)
	s.fails(1, "set COUNTERFOIL_JWT_SECRET", "token", "--account", "a", "--data", s.dir)
	s.fails(1, "--data must name the folder", "janitor", "--data", s.dir)
	s.fails(1, "--data must name the folder", "rebuild", "--data", s.dir)
	s.fails(2, "needs --account", "token")
	s.fails(2, `role "root"`, "token", "--account", "a", "--role", "root")
	s.fails(2, "-1 days", "serve", "--listen", "127.0.0.1:0", "--data", s.dir, "--hot-days", "-1")
	s.fails(2, "not a host and a port", "serve", "--listen", "8080", "--data", s.dir)
	s.fails(2, "no service address", "runs", "list")
	if _, err := os.Stat(s.dir); err == nil {
		t.Error("a refused command made the data folder")
	}

	s.start()
	s.fails(1, "choose another address", "serve", "--listen", strings.TrimPrefix(s.url, "http://"), "--data", s.dir)
	s.fails(2, "no UTC offset", "janitor", "--data", s.dir, "--now", "2030-01-01T00:00:00")
	s.fails(2, "not a month", "usage", "--from", "03/2026")
	s.fails(2, "not a service's address", "usage", "--url", "localhost:8080")
	s.fails(2, `unknown command "approve"`, "review", "approve")
	s.fails(1, "404", "runs", "show", "none")
	must(t, os.WriteFile(filepath.Join(s.dir, "rules.json"), []byte(`{"maxStep":1}`), 0o600))
	s.fails(1, `rules.json: review rules`, "rebuild", "--data", s.dir)
}
