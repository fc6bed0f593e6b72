package shop

import (
	"cmp"
	"io"
	"slices"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/records"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// TakingsCSV sends the takings page's days or, for rows=receipts, the receipts of those days.
func (v Visit) TakingsCSV() error {
	frame, tills, err := v.tillsFrame()
	if err != nil {
		return err
	}
	frame.From, frame.To = v.takingsDates()
	if v.Params.Get("rows") == "receipts" {
		return records.Visit(v).SendReceipts(frame)
	}
	takings, err := v.readTakings(frame, frame.From, frame.To)
	if err != nil {
		return err
	}
	complete, days := v.takingsCompleteness(frame, tills, ui.Dates{From: ui.ParseDate(frame.From), To: ui.ParseDate(frame.To)}, takings.Days)
	days = append(days, takings.Days...)
	slices.SortStableFunc(days, func(a, b shop.Day) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Branch, b.Branch)) })
	file := v.BranchFile(frame, "takings", ui.PeriodName(frame.From, frame.To))
	file.Partial = takings.Partial
	return v.SendCSV(file, func(w io.Writer) error {
		table := spreadsheet.NewWriter(w, "date", "branch", "currency", "receipts", "total", "refunds", "unsummed", "time_zone", "completeness", "tills_in_doubt")
		for _, day := range days {
			in, judged := ui.Currency(day.Currency), complete.judged[branchDay{day.Branch, day.Date}]
			table.Row(spreadsheet.Text(day.Date), spreadsheet.Text(day.Branch), spreadsheet.Text(day.Currency), spreadsheet.Int(day.Receipts),
				in.Cell(day.Total), in.Cell(day.Refunds), spreadsheet.Int(day.Unsummed), spreadsheet.Text(v.Zone.String()),
				judged.cell(takings.Partial), spreadsheet.Text(judged.doubtedNames()))
		}
		return table.Flush()
	})
}

// cell is the verdict in a file. Figures that are still being counted are not complete, whatever the tills say.
func (j judgment) cell(partial bool) spreadsheet.Cell {
	if partial {
		return spreadsheet.Text("partial")
	}
	return spreadsheet.Text(string(j.verdict))
}

func (v Visit) StockCSV() error {
	frame, tills, err := v.tillsFrame()
	if err != nil {
		return err
	}
	complete := v.stockCompleteness(frame, tills)
	filter := shop.StockFilter{Search: v.Typed("search")}
	file := v.BranchFile(frame, "stock "+filter.Search, v.Today())
	file.TooLarge = "choose one branch, or get it with counterfoil stock --csv"
	return v.SendCSV(file, func(w io.Writer) error {
		table := spreadsheet.NewWriter(w, "branch", "product_id", "name", "quantity", "movements", "unsummed", "completeness")
		return ui.EachPage(func(req paging.Request) (string, error) {
			stock, err := v.Shop().Stock(v.Ctx(), v.Scope(frame), filter, req)
			if err != nil {
				return "", err
			}
			file.Partial = file.Partial || stock.Partial
			for _, level := range stock.Levels {
				table.Row(spreadsheet.Text(level.Branch), spreadsheet.Text(level.ProductID), spreadsheet.Text(level.Name),
					spreadsheet.Decimal(level.Quantity.String()), spreadsheet.Int(level.Movements), spreadsheet.Int(level.Unsummed),
					complete.judged[branchDay{branch: level.Branch}].cell(stock.Partial))
			}
			return stock.NextCursor, table.Flush()
		})
	})
}
