package throughput

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Job is one run of a command.
type Job struct {
	Name string
	Took time.Duration
	// PeakMB is sampled, since the system's own figure for a child includes its parent's memory.
	PeakMB float64
}

// site is a serve process, and what its commands need.
type site struct {
	server
	binary, folder string
}

func startSite(t *testing.T, binary string) site {
	s := site{binary: binary, folder: t.TempDir()}
	s.server = start(t, exec.Command(binary, "serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(s.folder, "data")))
	return s
}

// run runs a command line in the site's folder.
func (s site) run(t *testing.T, line string) Job {
	var out bytes.Buffer
	cmd := exec.Command(s.binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env = s.folder, []string{"COUNTERFOIL_URL=" + s.url, "COUNTERFOIL_TOKEN=" + device.Token}
	cmd.Stdout, cmd.Stderr = &out, &out
	began := time.Now()
	peak, err := process.RunForPeakMB(cmd)
	if err != nil {
		t.Errorf("%s: %v\n%s", line, err, &out)
	}
	return Job{line, time.Since(began), peak}
}

// Upkeep is what backups and exports take on a folder of some size.
type Upkeep struct {
	Jobs []Job
	// Events a second, without a backup and during one. Any failed upload fails the benchmark.
	Alone, DuringBackup float64
}

// MeasureUpkeep fills a serve with events, and then backs it up, restores it and exports it.
func MeasureUpkeep(t *testing.T, binary string, events int) (u Upkeep) {
	const backup = "backup --out backup"
	s, source := startSite(t, binary), workload.NewSource(5)
	defer s.Stop()
	for range events / StepEvents {
		s.load(t, batches(source, StepEvents))
	}
	s.awaitDerived(t, events)
	for _, line := range []string{backup, "restore backup --data restored", "export --format parquet --out events.parquet", "export --format parquet --into events"} {
		u.Jobs = append(u.Jobs, s.run(t, line))
	}
	u.DuringBackup = s.loadDuring(t, batches(source, events/2), func() { s.run(t, backup) })
	u.Alone = s.load(t, batches(source, StepEvents)).EventsPerSecond
	return u
}

// loadDuring uploads until work ends, or the bodies do, and returns the events a second.
func (s server) loadDuring(t *testing.T, bodies [][]byte, work func()) float64 {
	var ended atomic.Bool
	var working, clients errgroup.Group
	working.Go(func() error {
		defer ended.Store(true)
		work()
		return nil
	})
	clients.SetLimit(Clients)
	began, sent := time.Now(), 0
	for ; sent < len(bodies) && !ended.Load(); sent++ {
		body := bodies[sent]
		clients.Go(func() error { return s.upload(t, body) })
	}
	process.Check(t, clients.Wait())
	took := time.Since(began)
	process.Check(t, working.Wait())
	return float64(sent*wire.MaxEntries) / took.Seconds()
}

// MeasureFollowing exports some settled sales into a folder. It then returns the run after 1,000 more and one void.
func MeasureFollowing(t *testing.T, binary string, sales int) Job {
	const into = "export --kind sale --format parquet --into sales"
	s := startSite(t, binary)
	defer s.Stop()
	s.sell(t, 0, sales)
	s.awaitSettled(t, time.Now())
	s.run(t, into)
	s.sell(t, sales, sales+1000)
	process.Check(t, s.post(t, "/v1/sales:void", `{"local_id":"s-7","note":"rung twice"}`))
	return s.run(t, into)
}

func (s server) post(t *testing.T, path, body string) error {
	return s.do(device.Request(t.Context(), http.MethodPost, s.url+path, strings.NewReader(body)), io.Discard)
}

func (s server) sell(t *testing.T, from, until int) {
	var tills errgroup.Group
	tills.SetLimit(2) // More would only contend for the branch's figures.
	for first := from; first < until; first += wire.MaxEntries {
		tills.Go(func() error {
			var sales []string
			for n := first; n < first+wire.MaxEntries; n++ {
				sales = append(sales, fmt.Sprintf(`{"local_id":"s-%d","occurred_at":"2026-03-01T09:30:00Z","total":%d.50}`, n, n%90))
			}
			return s.post(t, wire.SalesPath, `{"sales":[`+strings.Join(sales, ",")+"]}")
		})
	}
	process.Check(t, tills.Wait())
}

func (s server) awaitSettled(t *testing.T, until time.Time) {
	for reply := (struct{ Settled time.Time }{}); reply.Settled.Before(until); time.Sleep(time.Second) {
		var body bytes.Buffer
		process.Check(t, s.do(device.Request(t.Context(), http.MethodGet, s.url+"/v1/export/settled", nil), &body))
		process.Check(t, json.Unmarshal(body.Bytes(), &reply))
	}
}
