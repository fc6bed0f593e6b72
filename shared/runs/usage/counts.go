package usage

import (
	"time"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
)

// Usage is a built-in meter that counts by the month. Its group is two letters: the
// basis's first, and r, e or s for runs, events or steps.

// Counts returns the tally in the form that ledgers hold.
func (t Tally) Counts() tally.Tally {
	counts := tally.Tally{}
	for cell, totals := range t {
		start, _ := time.Parse("2006-01", cell.Month()) // Only At and CellOf make cells.
		month := tally.SpanAt(tally.Month, start.UnixMilli())
		for measure, n := range map[string]int64{"r": totals.Runs, "e": totals.Events, "s": totals.Steps} {
			counts.Add(meter.UsageID.Key(month, tally.Text(string(cell[:1])+measure), tally.Total, ""), tally.Count{Rows: n})
		}
	}
	return counts
}

// AddEntry adds one count of a ledger.
func (t Tally) AddEntry(e tally.Entry) {
	group, _, _ := e.Key.Split()
	if letters, _ := group.Text(); len(letters) == 2 {
		t.AddMeasure(CellOf(Basis(letters[:1]), e.Key.Span().Start().Format("2006-01")), letters[1], e.Rows)
	}
}

// AddMeasure adds to the runs, events or steps of a cell, named by their first letter.
func (t Tally) AddMeasure(cell Cell, measure byte, n int64) {
	switch measure {
	case 'r':
		t.Add(cell, Totals{Runs: n})
	case 'e':
		t.Add(cell, Totals{Events: n})
	case 's':
		t.Add(cell, Totals{Steps: n})
	}
}
