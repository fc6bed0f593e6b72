package throughput

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/shared/runs/query"
)

// server is a process that takes uploads.
type server struct {
	*process.Process
	url    string
	client *http.Client
}

// start runs a server that prints its URL first. Its log goes to a file, as it would in use.
func start(t testing.TB, cmd *exec.Cmd) server {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	process.Check(t, err)
	defer log.Close()
	out, err := cmd.StdoutPipe()
	process.Check(t, err)
	cmd.Stderr, cmd.Env = log, append(cmd.Env, "COUNTERFOIL_JWT_SECRET="+device.Secret)
	s := server{Process: process.Start(t, cmd), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: Clients}}}
	line, _ := bufio.NewReader(out).ReadString('\n')
	if s.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line); s.url == "" {
		logged, _ := os.ReadFile(log.Name())
		t.Fatalf("%v printed %q and no URL:\n%s", cmd, line, logged)
	}
	return s
}

func startServe(t testing.TB, binary string) server {
	return start(t, exec.Command(binary, "serve", "--quiet", "--listen", "127.0.0.1:0", "--data", filepath.Join(t.TempDir(), "data")))
}

// upload returns nil only for a 200, which means that every event is stored.
func (s server) upload(t testing.TB, body []byte) error {
	return s.do(device.Upload(t.Context(), s.url, bytes.NewReader(body)), io.Discard)
}

func (s server) do(request *http.Request, reply io.Writer) error {
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		why, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s answered %s: %s", request.URL, response.Status, why)
	}
	_, err = io.Copy(reply, response.Body)
	return err
}

// awaitDerived returns when usage counts exactly so many events.
func (s server) awaitDerived(t testing.TB, events int) {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
		var reply bytes.Buffer
		var usage query.UsageList
		process.Check(t, s.do(device.Request(t.Context(), http.MethodGet, s.url+"/v1/usage", nil), &reply))
		process.Check(t, json.Unmarshal(reply.Bytes(), &usage))
		counted := 0
		for _, month := range usage.Months {
			counted += int(month.Events)
		}
		if counted == events {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("usage counts %d events of %d", counted, events)
		}
	}
}
