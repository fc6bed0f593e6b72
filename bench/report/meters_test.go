//go:build bench

package report

import (
	"fmt"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/cost"
	"github.com/counterfoil/counterfoil/bench/cpu"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/throughput"
)

func TestSchemaCPU(t *testing.T) {
	without, with, err := cpu.Schema(9)
	process.Check(t, err)
	fmt.Printf("Handler CPU for 200 records: %v, and %v with a schema of 20 fields.\n\n", without.Round(time.Microsecond), with.Round(time.Microsecond))
}

func TestTakingsCPU(t *testing.T) {
	for _, branches := range []int{500, 4000} {
		took, err := cpu.Takings(branches)
		process.Check(t, err)
		fmt.Printf("CPU for ten days' takings of %d branches: %v.\n", branches, took.Round(time.Millisecond))
	}
	fmt.Println()
}

func TestMeterReadUnits(t *testing.T) {
	for _, events := range []int{100_000, 1_000_000} {
		used := cost.MeasureMeterRead(t, events)
		fmt.Printf("A month of %d events, by day and ten groups: %.0f calls, %.0f read units.\n", events, used[meter.Calls], used[meter.ReadUnits])
	}
	fmt.Println()
}

func TestMeterReadTime(t *testing.T) {
	postgres, err := throughput.FindPostgres(*postgresPath)
	process.Check(t, err)
	ours, theirs := throughput.MeterRead(t, postgres, 1_000_000)
	fmt.Printf("A month of 1000000 events, by day and ten groups: %v from serve, and %v from PostgreSQL's raw events.\n\n", ours, theirs)
}
