// Package usagecsv writes usage as CSV that is safe to open in a spreadsheet.
package usagecsv

import (
	"io"

	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
)

// Row is the usage of one month, or of one account.
type Row struct {
	Name                string
	Runs, Events, Steps int64
	Final               bool
}

// Write writes a header and rows. The heading is that of the Name column. Only
// usage by month received can be final, so that column is optional.
func Write(w io.Writer, heading string, rows []Row, withFinal bool) error {
	headings := []string{heading, "runs", "events", "steps"}
	if withFinal {
		headings = append(headings, "final")
	}
	table := spreadsheet.NewWriter(w, headings...)
	for _, row := range rows {
		cells := []spreadsheet.Cell{spreadsheet.Text(row.Name), spreadsheet.Int(row.Runs), spreadsheet.Int(row.Events), spreadsheet.Int(row.Steps)}
		if withFinal {
			cells = append(cells, spreadsheet.Bool(row.Final))
		}
		table.Row(cells...)
	}
	return table.Flush()
}
