package usage

import (
	"io"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/usagecsv"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/web/console/ui/chart"
)

const (
	// everyMonth is the months of the years 0000 to 9999. A device's clock can name any.
	everyMonth = 120_000
	// maxTableMonths is how many of the latest months the table shows. The CSV has all.
	maxTableMonths = 240
)

type usagePage struct {
	Bases                    []ui.Tab
	Basis, Measure, From, To string
	Received                 bool
	Months                   []monthRow // Latest first.
	Unlisted                 int
	Total                    usage.Totals
	Chart                    chart.Chart
}

type monthRow struct {
	usage.Totals
	Name  string
	Final bool
}

func isFinal(m query.Month) bool { return m.Final != nil && *m.Final }

func (v Visit) months() (filter query.UsageFilter, bases []ui.Tab, months []query.Month, err error) {
	basis, bases, err := v.Choose("basis",
		ui.Choice{Value: string(usage.Occurred), Label: "By month occurred"},
		ui.Choice{Value: string(usage.Received), Label: "By month received"})
	filter = query.UsageFilter{Basis: usage.Basis(basis), From: v.Typed("from"), To: v.Typed("to")}
	if err != nil {
		return filter, bases, nil, err
	}
	err = ui.EachPage(func(req paging.Request) (string, error) {
		req.Limit = everyMonth
		list, err := v.RunReader().Usage(v.Ctx(), v.Who.Account, filter, req)
		months = append(months, list.Months...)
		return list.NextCursor, err
	})
	if err == nil && len(months) == 0 {
		err = v.RefuseUnknown(v.Who.Account)
	}
	return filter, bases, months, err
}

func (v Visit) UsagePage() error {
	measure, measures, err := v.Choose("measure",
		ui.Choice{Value: "runs", Label: "Runs"},
		ui.Choice{Value: "events", Label: "Events"},
		ui.Choice{Value: "steps", Label: "Steps"})
	if err != nil {
		return err
	}
	filter, bases, months, err := v.months()
	page := usagePage{
		Bases: bases, Basis: string(filter.Basis), Measure: measure, From: filter.From, To: filter.To,
		Received: filter.Basis == usage.Received, Unlisted: max(len(months)-maxTableMonths, 0), Chart: usageChart(months, measure),
	}
	page.Chart.Tabs, page.Chart.Caption = measures, basisWords[filter.Basis]+" Months are in UTC."
	for _, m := range slices.Backward(months) {
		if page.Total = page.Total.Plus(m.Totals); len(page.Months) < maxTableMonths {
			page.Months = append(page.Months, monthRow{m.Totals, ui.MonthName(m.Month), isFinal(m)})
		}
	}
	return ui.RenderFiltered(v.Visit, templates, "usage", "Usage", &page, err)
}

var basisWords = map[usage.Basis]string{
	usage.Received: "By the service’s clock, as invoices count. A final month never changes.",
	usage.Occurred: "By the devices’ clocks, so a late upload can add to any month.",
}

func usageChart(months []query.Month, measure string) chart.Chart {
	figures := chart.Plot{Window: report.Month, Format: func(a amount.Amount) string { return ui.Quantity(a).Text + " " + measure }}
	open := map[time.Time]bool{}
	for _, m := range months {
		start, _ := time.Parse(ui.MonthLayout, m.Month) // The service wrote it.
		value := map[string]int64{"runs": m.Runs, "events": m.Events, "steps": m.Steps}[measure]
		figures.Points, open[start] = append(figures.Points, chart.Point{Start: start, Value: amount.Whole(value)}), m.Final != nil && !*m.Final
	}
	c := figures.Draw()
	c.Title = ui.Capitalize(measure) + " a month"
	for i := range c.Columns {
		c.Columns[i].Open = open[c.Columns[i].Start]
	}
	return c
}

func (v Visit) UsageCSV() error {
	filter, _, months, err := v.months()
	if err != nil {
		return err
	}
	rows := make([]usagecsv.Row, len(months))
	for i, m := range months {
		rows[i] = usagecsv.Row{Name: m.Month, Runs: m.Runs, Events: m.Events, Steps: m.Steps, Final: isFinal(m)}
	}
	file := &ui.Download{NameParts: []string{v.Who.Account, "usage", string(filter.Basis), ui.PeriodName(filter.From, filter.To)}, TooLarge: "get it with counterfoil usage --csv"}
	return v.SendCSV(file, func(w io.Writer) error { return usagecsv.Write(w, "month", rows, filter.Basis == usage.Received) })
}
