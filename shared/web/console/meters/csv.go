package meters

import (
	"cmp"
	"io"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// MeterCSV has the columns of `counterfoil meter --csv`, and then those that say how far the figures can be relied on.
func (v Visit) MeterCSV() error {
	form, err := v.meterForm()
	if err != nil {
		return err
	}
	answer, err := v.readMeter(form, form.window(), form.Chosen())
	if err != nil {
		return err
	}
	file := v.BranchFile(form.BranchFrame, form.Meter.Name, ui.PeriodName(form.From, form.To))
	file.Partial, file.TooLarge = answer.Partial, "get it with counterfoil meter --csv"
	if form.AllAccounts {
		file.NameParts[0] = "accounts"
	}
	var headings []string
	var cells []func(report.Row) spreadsheet.Cell
	column := func(wanted bool, heading string, cell func(report.Row) spreadsheet.Cell) {
		if wanted {
			headings, cells = append(headings, heading), append(cells, cell)
		}
	}
	always := func(text string) func(report.Row) spreadsheet.Cell {
		return func(report.Row) spreadsheet.Cell { return spreadsheet.Text(text) }
	}
	number := func(of func(report.Row) amount.Amount) func(report.Row) spreadsheet.Cell {
		return func(r report.Row) spreadsheet.Cell {
			if r.Value == nil {
				return ""
			}
			return spreadsheet.Decimal(of(r).String())
		}
	}
	column(form.AllAccounts, "account", func(r report.Row) spreadsheet.Cell { return spreadsheet.Text(r.Account) })
	column(form.window() != report.All, "period", func(r report.Row) spreadsheet.Cell { return spreadsheet.Text(r.Period) })
	for _, path := range form.Chosen() {
		column(true, string(path), func(r report.Row) spreadsheet.Cell { return spreadsheet.Text(*cmp.Or(r.Group[path], new(""))) })
	}
	hasRanks := form.Meter.Aggregate == meter.Percentiles
	column(true, "count", func(r report.Row) spreadsheet.Cell { return spreadsheet.Int(r.Count) })
	column(true, "value", number(valueOf))
	column(hasRanks, "p95", number(func(r report.Row) amount.Amount { return r.Percentiles.P95 }))
	column(hasRanks, "p99", number(func(r report.Row) amount.Amount { return r.Percentiles.P99 }))
	column(true, "skipped", func(r report.Row) spreadsheet.Cell { return spreadsheet.Int(r.Skipped) })
	column(true, "time_zone", always(form.Question.Zone))
	column(true, "day_start", always(form.Question.DayStart))
	column(form.Meter.Time == meter.Received, "final", always(strconv.FormatBool(answer.Final)))
	column(answer.Overflow, "overflow", always("true"))
	return v.SendCSV(file, func(w io.Writer) error {
		table, line := spreadsheet.NewWriter(w, headings...), make([]spreadsheet.Cell, len(cells))
		for _, row := range answer.Rows {
			for i, cell := range cells {
				line[i] = cell(row)
			}
			table.Row(line...)
		}
		return table.Flush()
	})
}
