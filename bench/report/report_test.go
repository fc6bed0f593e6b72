//go:build bench

package report

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/cpu"
	"github.com/counterfoil/counterfoil/bench/lambda"
	"github.com/counterfoil/counterfoil/bench/powertools"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/throughput"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/wire"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

var (
	logPath      = flag.String("log", "", "a real event log, as gzipped JSON Lines")
	postgresPath = flag.String("postgres", "", "PostgreSQL's bin folder")
	chartPath    = flag.String("chart", "", "where to save the chart")
)

func TestCost(t *testing.T) {
	var log []wire.Event
	if *logPath != "" {
		var err error
		log, err = workload.ReadLog(*logPath)
		process.Check(t, err)
	}
	all := Price(t, log)
	PrintCosts(os.Stdout, all)
	first, replay := powertools.Measure(t, localaws.StartFor(t).DynamoDBURL, all[0].Workload.Events[:wire.MaxEntries])
	PrintCounts(os.Stdout, all[0], first, replay)
	if *chartPath != "" {
		process.Check(t, os.WriteFile(*chartPath, []byte(Chart(all)), 0o644))
	}
}

func TestHandlerCPU(t *testing.T) {
	result, err := cpu.Measure(21)
	process.Check(t, err)
	fmt.Printf("Handler CPU for a batch: %v, beside a floor of %v: %.2f times.\n\n",
		result.Handler.Round(time.Microsecond), result.Floor.Round(time.Microsecond), float64(result.Handler)/float64(result.Floor))
}

func TestFunctions(t *testing.T) {
	services := localaws.StartFor(t)
	empty, clients, ours := lambda.ColdStarts(t, services, 101)
	fmt.Printf("Cold start of batchappend: %v, beside %v for an empty function: %.2f times.\n",
		ours.Round(10*time.Microsecond), empty.Round(10*time.Microsecond), float64(ours)/float64(empty))
	fmt.Printf("The SDK's clients alone: %v, or %.2f times.\n", clients.Round(10*time.Microsecond), float64(clients)/float64(empty))
	for _, peak := range lambda.Memory(t, services) {
		fmt.Printf("Peak memory of %s: %.0f MB.\n", peak.Function, peak.MB)
	}
	fmt.Println()
}

func TestThroughput(t *testing.T) {
	postgres, err := throughput.FindPostgres(*postgresPath)
	process.Check(t, err)
	result := throughput.Measure(t, postgres, 500_000, 5)
	if t.Failed() {
		return
	}
	fmt.Print("| Server | Events a second | Range | p50 | p99 | Derived after | CPU for a batch |\n| --- | --: | --: | --: | --: | --: | --: |\n")
	for i, rounds := range [][]throughput.Round{result.Ours, result.WithMeters, result.Postgres, result.PostgresDerived, result.NoStorage} {
		median, ms := rounds[len(rounds)/2], func(d time.Duration) float64 { return d.Seconds() * 1000 }
		fmt.Printf("| %s | %.0f | %.0f to %.0f | %.1f ms | %.1f ms | %.0f ms | %.2f ms |\n",
			[]string{"`serve`", "`serve`, with five meters", "D, PostgreSQL " + result.PostgresVersion, "E, also summaries and usage", "No storage at all"}[i], median.EventsPerSecond,
			rounds[0].EventsPerSecond, rounds[len(rounds)-1].EventsPerSecond, ms(median.P50), ms(median.P99), ms(median.CatchUp), ms(median.CPUPerBatch))
	}
	fmt.Println()
}

func TestServeMemory(t *testing.T) {
	fmt.Printf("Resident MB of serve at each %d events, at %d a second: %.0f\n", throughput.StepEvents, throughput.SteadyEventsPerSecond, throughput.Memory(t))
}

func TestServeFlood(t *testing.T) {
	fmt.Print("| Flood | Stored | Refused | Slowest refusal | Another account's slowest upload | Peak MB |\n| --- | --: | --: | --: | --: | --: |\n")
	for _, flood := range throughput.Floods(t) {
		fmt.Printf("| %s | %d | %d | %.1f s | %.2f s | %.0f |\n",
			flood.Name, flood.Stored, flood.Refused, flood.SlowestRefusal.Seconds(), flood.SlowestNeighbour.Seconds(), flood.PeakMB)
	}
	fmt.Println()
}
