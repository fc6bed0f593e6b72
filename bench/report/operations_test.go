//go:build bench

package report

import (
	"fmt"
	"testing"

	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/throughput"
)

var folderSizes = []int{100_000, 1_000_000}

func TestServeUpkeep(t *testing.T) {
	binary := process.Build(t, ".", "./cmd/counterfoil")
	for _, events := range folderSizes {
		upkeep := throughput.MeasureUpkeep(t, binary, events)
		for _, job := range upkeep.Jobs {
			fmt.Printf("%d events, %s: %.1f s, %.0f MB.\n", events, job.Name, job.Took.Seconds(), job.PeakMB)
		}
		fmt.Printf("%d events: uploads of %.0f a second during a backup, and %.0f without.\n", events, upkeep.DuringBackup, upkeep.Alone)
	}
}

func TestServeExportInto(t *testing.T) {
	binary := process.Build(t, ".", "./cmd/counterfoil")
	for _, sales := range folderSizes {
		job := throughput.MeasureFollowing(t, binary, sales)
		fmt.Printf("%d sales, then 1,000 more and a void: %.2f s, %.0f MB.\n", sales, job.Took.Seconds(), job.PeakMB)
	}
}

func TestServeSlowReaders(t *testing.T) {
	r := throughput.MeasureSlowReaders(t, process.Build(t, ".", "./cmd/counterfoil"), 2000)
	fmt.Printf("Slow readers: %d began a page, %d were refused within %.1f s. Peak: %.0f MB.\n", r.Begun, r.Refused, r.SlowestRefusal.Seconds(), r.PeakMB)
}
