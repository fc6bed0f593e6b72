package console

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
)

const (
	// everyMonth is the months of the years 0000 to 9999. A device's clock can name any.
	everyMonth = 120_000
	// maxTableMonths is how many of the latest months the table shows. The CSV has all.
	maxTableMonths = 240
)

type usagePage struct {
	Bases                    []tab
	Basis, Measure, From, To string
	Received                 bool
	Months                   []monthRow // Latest first.
	Unlisted                 int
	Total                    usage.Totals
	Chart                    chart
}

type monthRow struct {
	usage.Totals
	Name  string
	Final bool
}

func isFinal(m query.Month) bool { return m.Final != nil && *m.Final }

func (v *visit) months() (filter query.UsageFilter, bases []tab, months []query.Month, err error) {
	basis, bases, err := v.choose("basis", choice{string(usage.Occurred), "By month occurred"}, choice{string(usage.Received), "By month received"})
	filter = query.UsageFilter{Basis: usage.Basis(basis), From: v.typed("from"), To: v.typed("to")}
	for req := (paging.Request{Limit: everyMonth}); err == nil; {
		var list query.UsageList
		list, err = v.reader().Usage(v.ctx(), v.who.Account, filter, req)
		months = append(months, list.Months...)
		if req.Cursor = list.NextCursor; req.Cursor == "" {
			break
		}
	}
	if err == nil && len(months) == 0 {
		err = v.refuseUnknown(v.who.Account)
	}
	return filter, bases, months, err
}

func (v *visit) usagePage() error {
	measure, measures, err := v.choose("measure", choice{"runs", "Runs"}, choice{"events", "Events"}, choice{"steps", "Steps"})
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
			page.Months = append(page.Months, monthRow{m.Totals, monthName(m.Month), isFinal(m)})
		}
	}
	return renderFiltered(v, "usage", "Usage", &page, err)
}

var basisWords = map[usage.Basis]string{
	usage.Received: "By the service’s clock, as invoices count. A final month never changes.",
	usage.Occurred: "By the devices’ clocks, so a late upload can add to any month.",
}

func usageChart(months []query.Month, measure string) chart {
	figures := plot{window: report.Month, format: func(a amount.Amount) string { return quantity(a).Text + " " + measure }}
	open := map[time.Time]bool{}
	for _, m := range months {
		start, _ := time.Parse(monthLayout, m.Month) // The service wrote it.
		value := map[string]int64{"runs": m.Runs, "events": m.Events, "steps": m.Steps}[measure]
		figures.points, open[start] = append(figures.points, point{start: start, value: amount.Whole(value)}), m.Final != nil && !*m.Final
	}
	c := figures.draw()
	c.Title = capitalize(measure) + " a month"
	for i := range c.Columns {
		c.Columns[i].Open = open[c.Columns[i].start]
	}
	return c
}

func (v *visit) usageCSV() error {
	filter, _, months, err := v.months()
	if err != nil {
		return err
	}
	rows := make([]usagecsv.Row, len(months))
	for i, m := range months {
		rows[i] = usagecsv.Row{Name: m.Month, Runs: m.Runs, Events: m.Events, Steps: m.Steps, Final: isFinal(m)}
	}
	file := &download{nameParts: []string{v.who.Account, "usage", string(filter.Basis), periodName(filter.From, filter.To)}, tooLarge: "get it with counterfoil usage --csv"}
	return v.sendCSV(file, func(w io.Writer) error { return usagecsv.Write(w, "month", rows, filter.Basis == usage.Received) })
}
