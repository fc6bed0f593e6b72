package console

import (
	"io"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/spreadsheet"
)

var receiptHeadings = []string{"branch", "receipt", "date", "time", "utc_offset", "currency", "total", "counted", "voided", "voided_at", "voided_by", "void_reason"}

// shopFile describes a download of one of the Tills pages.
func (v *visit) shopFile(frame shopFrame, subject, when string) *download {
	return &download{nameParts: []string{v.who.Account, frame.fileName(), subject, when}, tooLarge: "choose fewer days, or one branch"}
}

// takingsCSV sends the takings page's days or, for rows=receipts, the receipts of those days.
func (v *visit) takingsCSV() error {
	frame, err := v.everyBranchFrame()
	if err != nil {
		return err
	}
	frame.From, frame.To = v.takingsDates()
	if v.params.Get("rows") == "receipts" {
		return v.sendReceipts(frame)
	}
	takings, err := v.readTakings(frame, frame.From, frame.To)
	if err != nil {
		return err
	}
	file := v.shopFile(frame, "takings", periodName(frame.From, frame.To))
	file.partial = takings.Partial
	return v.sendCSV(file, func(w io.Writer) error {
		table := spreadsheet.NewWriter(w, "date", "branch", "currency", "receipts", "total", "refunds", "unsummed", "time_zone")
		for _, day := range takings.Days {
			table.Row(spreadsheet.Text(day.Date), spreadsheet.Text(day.Branch), spreadsheet.Text(day.Currency), spreadsheet.Int(day.Receipts),
				spreadsheet.Decimal(day.Total.Money()), spreadsheet.Decimal(day.Refunds.Money()), spreadsheet.Int(day.Unsummed), spreadsheet.Text(v.zone.String()))
		}
		return table.Flush()
	})
}

func (v *visit) stockCSV() error {
	frame, err := v.everyBranchFrame()
	if err != nil {
		return err
	}
	filter := shop.StockFilter{Search: v.typed("search")}
	file := v.shopFile(frame, "stock "+filter.Search, v.today())
	file.tooLarge = "choose one branch, or get it with counterfoil stock --csv"
	return v.sendCSV(file, func(w io.Writer) error {
		table := spreadsheet.NewWriter(w, "branch", "product_id", "name", "quantity", "movements", "unsummed")
		return eachPage(func(req paging.Request) (string, error) {
			stock, err := v.shop().Stock(v.ctx(), v.scope(frame), filter, req)
			if err != nil {
				return "", err
			}
			file.partial = file.partial || stock.Partial
			for _, level := range stock.Levels {
				table.Row(spreadsheet.Text(level.Branch), spreadsheet.Text(level.ProductID), spreadsheet.Text(level.Name),
					spreadsheet.Decimal(level.Quantity.String()), spreadsheet.Int(level.Movements), spreadsheet.Int(level.Unsummed))
			}
			return stock.NextCursor, table.Flush()
		})
	})
}

func (v *visit) receiptsCSV() error {
	frame, err := v.oneBranchFrame()
	if err != nil {
		return err
	}
	return v.sendReceipts(frame)
}

// sendReceipts sends the receipts of the frame's branches and dates, voided ones too.
func (v *visit) sendReceipts(frame shopFrame) error {
	days, err := v.period(frame.From, frame.To)
	if err != nil {
		return err
	}
	file := v.shopFile(frame, "receipts", periodName(frame.From, frame.To))
	return v.sendCSV(file, func(w io.Writer) error {
		table := spreadsheet.NewWriter(w, receiptHeadings...)
		for _, branch := range frame.shown() {
			err := eachPage(func(req paging.Request) (string, error) {
				list, err := v.shop().List(v.ctx(), records.Branch{Account: v.who.Account, Name: branch}, shop.Sale, records.Filter{Days: &days}, req)
				if err != nil {
					return "", err
				}
				file.partial = file.partial || list.Partial
				for _, r := range list.Records {
					table.Row(v.receiptCells(branch, r)...)
					file.partial = file.partial || r.Damaged
				}
				return list.NextCursor, table.Flush()
			})
			if err != nil {
				return err
			}
		}
		return table.Flush()
	})
}

// receiptCells is one row under receiptHeadings. "counted" is what the receipt
// adds to takings, so that column's sum is right although voided receipts are listed.
func (v *visit) receiptCells(branch string, r records.Record) []spreadsheet.Cell {
	var date, clock, offset, total, counted, voidedAt, voidedBy, reason spreadsheet.Cell
	facts, err := shop.SaleFacts(r.JSON)
	if err == nil { // A damaged receipt has only its id.
		at := facts.OccurredAt.In(v.zone)
		date, clock, offset = spreadsheet.Text(at.Format(time.DateOnly)), spreadsheet.Text(at.Format(time.TimeOnly)), spreadsheet.Text(at.Format("UTC-07:00"))
		total = spreadsheet.Text(cell(facts.Amount))
	}
	if sum, ok := amount.ParseMoney(facts.Amount); ok {
		total = spreadsheet.Decimal(sum.Money())
		counted = total
	}
	if r.Void != nil {
		counted, voidedBy, reason = spreadsheet.Decimal(amount.Amount{}.Money()), spreadsheet.Text(r.Void.By), spreadsheet.Text(r.Void.Note)
		if !r.Void.At.IsZero() {
			voidedAt = spreadsheet.Text(r.Void.At.In(v.zone).Format(time.RFC3339))
		}
	}
	return []spreadsheet.Cell{
		spreadsheet.Text(branch), spreadsheet.Text(r.LocalID), date, clock, offset, spreadsheet.Text(facts.Currency),
		total, counted, spreadsheet.Bool(r.Void != nil), voidedAt, voidedBy, reason,
	}
}
