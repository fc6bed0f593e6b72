//go:build bench

package report

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/cost"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
)

var receiptsPath = flag.String("receipts", "", "real receipts, as gzipped JSON Lines")

func TestWeekCost(t *testing.T) {
	till := cost.Till(t, "Till, made-up receipts", workload.NewShop(10*time.Minute, 10).Sales(1000))
	if *receiptsPath != "" {
		receipts, err := workload.ReadRecords(*receiptsPath)
		process.Check(t, err)
		till = cost.Till(t, "Till, real receipts", receipts)
	}
	online := cost.Phone(t, "Phone, always online", 20*time.Second)
	var weeks []cost.Week
	for _, habits := range []cost.Habits{
		online, online.ConnectingDaily("Phone, one connection a day"), cost.Phone(t, "Phone, online, runs of five minutes", 5*time.Minute), till,
		online.SendingAtOnce("Phone, each event by itself"), online.WithMeters("Phone, always online, with five meters"),
	} {
		weeks = append(weeks, cost.MeasureWeek(t, habits))
	}

	fmt.Print("| Device | Rows | Requests | Counterfoil | A | B | With a year's storage | A | B |\n| --- | --: | --: | --: | --: | --: | --: | --: | --: |\n")
	for _, w := range weeks {
		fmt.Printf("| %s | %d | %d |", w.Name, w.Rows, w.Requests)
		for _, years := range []float64{0, 1} {
			for _, bill := range []cost.WeekBill{w.Ours, w.A, w.B} {
				fmt.Printf(" %.3f |", w.PerMillion(bill.Total().Dollars()+years*bill.StorageYear))
			}
		}
		fmt.Println()
	}

	fmt.Print("\n| Device | Uploads | Reports and checks | Derive | Janitor | Of all these, logs | A year's storage |\n| --- | --: | --: | --: | --: | --: | --: |\n")
	for _, w := range weeks {
		fmt.Printf("| %s |", w.Name)
		for _, part := range []meter.Usage{w.Ours.Uploads, w.Ours.Checks, w.Ours.Derive, w.Ours.Janitor, {meter.LogBytes: w.Ours.Total()[meter.LogBytes]}} {
			fmt.Printf(" %.3f |", w.PerMillion(part.Dollars()))
		}
		fmt.Printf(" %.3f |\n", w.PerMillion(w.Ours.StorageYear))
	}

	fmt.Print("\n| An idle stack's month | Count | Dollars |\n| --- | --: | --: |\n")
	total := 0.0
	for _, charge := range cost.IdleStack(t, "../../template.yaml") {
		total += charge.Dollars
		fmt.Printf("| %s | %d | %.2f |\n", charge.For, charge.Count, charge.Dollars)
	}
	fmt.Printf("| Total | | %.2f |\n\nA stack in use publishes %d custom metrics, at $%.2f each.\n\n", total, weeks[0].Metrics, cost.MetricPrice)
}
