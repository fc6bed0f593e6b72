// Package throughput measures `counterfoil serve` beside PostgreSQL, with each
// server in a process of its own and real commits to disk.
package throughput

import (
	"cmp"
	"os/exec"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/stats"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Clients upload at once, each sending its next batch when the last is acknowledged.
const Clients = 8

// Round is one server's turn, on empty storage.
type Round struct {
	EventsPerSecond float64
	P50, P99        time.Duration
	CatchUp         time.Duration // From the last acknowledgment until usage counts every event.
	CPUPerBatch     time.Duration // Of the server and its database, from start to stop.
}

// Result is every round of each server, slowest first.
type Result struct {
	Events          int // In each round.
	Ours, Postgres  []Round
	WithMeters      []Round // Ours, with workload.FiveMeters.
	PostgresDerived []Round // PostgreSQL also keeps summaries and usage.
	NoStorage       []Round // Only HTTP, the token, decoding and the acknowledgment, which both share.
	PostgresVersion string
}

// Measure gives the servers the same batches of 50-event runs, in turns.
func Measure(t *testing.T, postgresBin string, events, rounds int) Result {
	counterfoil, pgserve := process.Build(t, ".", "./cmd/counterfoil"), process.Build(t, "bench", "./cmd/pgserve")
	bodies := batches(workload.NewSource(1), events)
	result := Result{Events: events}
	for range rounds {
		t.Run("serve", func(t *testing.T) { result.Ours = append(result.Ours, serveRound(t, counterfoil, bodies, nil)) })
		t.Run("serve with meters", func(t *testing.T) {
			result.WithMeters = append(result.WithMeters, serveRound(t, counterfoil, bodies, workload.FiveMeters))
		})
		t.Run("postgres", func(t *testing.T) {
			db := startPostgres(t, postgresBin)
			result.PostgresVersion = db.version(t)
			result.Postgres = append(result.Postgres, db.round(t, exec.Command(pgserve), bodies, "SELECT count(*) FROM events"))
		})
		t.Run("postgres deriving", func(t *testing.T) {
			round := startPostgres(t, postgresBin).round(t, exec.Command(pgserve, "--derive"), bodies,
				"SELECT count(*) FROM events",
				"SELECT sum(events) FROM runs WHERE status = 'succeeded' AND held = '{[1,51)}' AND workflow_id <> ''",
				"SELECT sum(events) FROM usage WHERE cell LIKE 'o%'",
				"SELECT sum(events) FROM usage WHERE cell LIKE 'r%'")
			result.PostgresDerived = append(result.PostgresDerived, round)
		})
		t.Run("no storage", func(t *testing.T) {
			s := start(t, exec.Command(pgserve, "--store-nothing"))
			round := s.load(t, bodies)
			round.CPUPerBatch = s.Stop() / time.Duration(len(bodies))
			result.NoStorage = append(result.NoStorage, round)
		})
	}
	for _, rounds := range [][]Round{result.Ours, result.WithMeters, result.Postgres, result.PostgresDerived, result.NoStorage} {
		slices.SortFunc(rounds, func(a, b Round) int { return cmp.Compare(a.EventsPerSecond, b.EventsPerSecond) })
	}
	return result
}

func serveRound(t *testing.T, binary string, bodies [][]byte, meters []workload.Declaration) Round {
	s := startServe(t, binary)
	s.declare(t, meters)
	round := s.load(t, bodies)
	acknowledged := time.Now()
	s.awaitDerived(t, len(bodies)*wire.MaxEntries)
	round.CatchUp = time.Since(acknowledged)
	round.CPUPerBatch = s.Stop() / time.Duration(len(bodies))
	return round
}

func batches(source *workload.Source, events int) [][]byte {
	return workload.Workload{Events: source.Runs(events/50, 50), PerRequest: wire.MaxEntries}.Bodies()
}

func (s server) load(t testing.TB, bodies [][]byte) Round {
	waits := make([]time.Duration, len(bodies))
	var clients errgroup.Group
	clients.SetLimit(Clients)
	began := time.Now()
	for i, body := range bodies {
		clients.Go(func() error {
			defer func(sent time.Time) { waits[i] = time.Since(sent) }(time.Now())
			return s.upload(t, body)
		})
	}
	process.Check(t, clients.Wait())
	return Round{
		EventsPerSecond: float64(len(bodies)*wire.MaxEntries) / time.Since(began).Seconds(),
		P50:             stats.Median(waits), P99: stats.Percentile(waits, 99),
	}
}
