//go:build bench

package report

import (
	"fmt"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/cost"
	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/meter"
)

func TestTillsCost(t *testing.T) {
	fmt.Print("| A million | Counterfoil | A transaction each | Ratio | Write units each | Read units each | Storage a month |\n| --- | --: | --: | --: | --: | --: | --: |\n")
	for _, w := range cost.TillWorkloads(4000) {
		ours, theirs := cost.MeasureTills(t, design.CounterfoilTills, w), cost.MeasureTills(t, design.TransactionEach, w)
		fmt.Printf("| %s | $%.2f | $%.2f | %.2f | %.2f | %.2f | $%.2f |\n", w.Name, ours.Used.Dollars(), theirs.Used.Dollars(),
			ours.Used.Dollars()/theirs.Used.Dollars(), ours.Used[meter.WriteUnits]/1e6, ours.Used[meter.ReadUnits]/1e6, ours.Stored.DollarsAMonth())
	}
	for _, w := range cost.TillWorkloads(4000)[:2] {
		w = w.AsDeclaredKind()
		fmt.Printf("\n%s: $%.2f.", w.Name, cost.MeasureTills(t, design.CounterfoilTills, w).Used.Dollars())
	}
	fmt.Print("\n\n")
}

func TestTillsReads(t *testing.T) {
	const month = 30 * 24 * time.Hour
	fmt.Print("| Records | Over | A month's takings | A page of stock |\n| --: | --- | --- | --- |\n")
	for _, c := range []struct {
		records, months int
	}{{10_000, 1}, {1_000_000, 100}, {1_000_000, 1}} {
		reads := cost.MeasureFigureReads(t, c.records, time.Duration(c.months)*month)
		spell := func(u meter.Usage) string {
			return fmt.Sprintf("%.0f calls, %.0f units", u[meter.Calls], u[meter.ReadUnits])
		}
		fmt.Printf("| %d | %d months | %s | %s |\n", c.records, c.months, spell(reads.MonthOfTakings), spell(reads.PageOfStock))
	}
	fmt.Println()
}
