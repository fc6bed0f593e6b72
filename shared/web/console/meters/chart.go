package meters

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/web/console/ui/chart"
)

const (
	// maxPlottedRows bounds the groups times the windows that are read for a chart by group. Past it, the chart has only totals.
	maxPlottedRows = 20_000
	// maxListedWindows holds two months of days.
	maxListedWindows = 62
)

var periodLayouts = map[report.Window]string{report.Hour: "2006-01-02T15:04Z07:00", report.Day: time.DateOnly, report.Month: ui.MonthLayout}

// windowStart reads the period of a row. A day or a month is held as its first midnight in UTC, like dates.
func (f meterForm) windowStart(row report.Row) time.Time {
	start, _ := time.Parse(periodLayouts[f.window()], row.Period) // The service wrote it.
	return start
}

// windowLink leads to the days of one window, as far as they are in the form's period.
func (v Visit) windowLink(form meterForm, start time.Time) string {
	days := ui.Dates{From: start, To: start}
	switch form.window() {
	case report.Hour:
		return ""
	case report.Month:
		days = ui.MonthOf(start)
	}
	return v.meterLink(max(days.First(), form.From), min(days.Last(), cmp.Or(form.To, days.Last())))
}

// addWindows adds the charts and the table of windows. groups is the rows of the whole period, largest first.
func (v Visit) addWindows(page *meterPage, groups []report.Row) error {
	totals, err := v.readTotals(page.meterForm, page.window(), nil)
	if err != nil {
		return err
	}
	slices.SortStableFunc(totals, func(a, b report.Row) int { return page.windowStart(b).Compare(page.windowStart(a)) })
	v.addWindowTable(page, totals)

	plotted, caption := totals, ""
	switch {
	case len(page.labels(groups[0])) == 0:
	case len(groups)*page.mostWindows(totals) > maxPlottedRows:
		groups, caption = nil, "There are too many groups to draw apart."
	default:
		answer, err := v.readMeter(page.meterForm, page.window(), page.Chosen())
		if plotted = answer.Rows; err != nil {
			return err
		}
	}
	var currencies []ui.Currency
	for _, row := range largestFirst(page.meterForm, slices.Clone(plotted)) {
		if in := page.currencyOf(row); len(currencies) < ui.MaxShownCurrencies && !slices.Contains(currencies, in) {
			currencies = append(currencies, in)
			c := v.meterChart(page, in, groups, plotted)
			c.Caption = strings.TrimSpace(c.Caption + " " + caption)
			page.Charts = append(page.Charts, c)
		}
	}
	return nil
}

// mostWindows bounds the windows that have rows. Where there are no totals to count, it goes by the dates.
func (f meterForm) mostWindows(totals []report.Row) int {
	if len(totals) > 0 {
		return len(totals)
	}
	days := chart.MaxColumns
	if f.From != "" && f.To != "" {
		days = ui.Dates{From: ui.ParseDate(f.From), To: ui.ParseDate(f.To)}.Count()
	}
	return map[report.Window]int{report.Hour: 24 * days, report.Day: days, report.Month: days/28 + 2}[f.window()]
}

func (v Visit) addWindowTable(page *meterPage, totals []report.Row) {
	t := page.table(ui.FirstOf(totals, maxListedWindows))
	t.Title, t.Caption, t.Headings = "By "+page.Question.Window, "Latest first.", []string{ui.Capitalize(page.Question.Window)}
	if len(totals) > maxListedWindows {
		t.Caption = fmt.Sprintf("The latest %d of %s. The CSV file has all.", maxListedWindows, ui.Count(len(totals)))
	}
	for i := range t.Rows {
		start := page.windowStart(t.Rows[i].Row)
		t.Rows[i].Labels, t.Rows[i].Href = []*string{new(chart.WindowName(page.window(), start))}, v.windowLink(page.meterForm, start)
	}
	t.align()
	page.ByWindow = t
}

// meterChart draws the rows of one currency. Each of groups is a series, and without groups there is only one.
func (v Visit) meterChart(page *meterPage, in ui.Currency, groups, rows []report.Row) chart.Chart {
	figures := chart.Plot{Window: page.window(), Starts: page.ends(), SideBySide: !page.adds(), Format: func(a amount.Amount) string {
		return strings.TrimSpace(page.show(a, in).Text + " " + string(in))
	}}
	keyOf := func(row report.Row) string {
		key, _ := json.Marshal(page.labels(row)) // They are only text.
		return string(key)
	}
	seriesOf := map[string]int{}
	addSeries := func(row report.Row) int {
		key := keyOf(row)
		if _, known := seriesOf[key]; !known {
			seriesOf[key], figures.Series = len(figures.Series), append(figures.Series, nameOf(page.labels(row)))
		}
		return seriesOf[key]
	}
	for _, group := range groups {
		if page.currencyOf(group) == in {
			addSeries(group)
		}
	}
	for _, row := range rows {
		if pt := (chart.Point{Start: page.windowStart(row), Value: valueOf(row)}); page.currencyOf(row) == in {
			if groups != nil {
				pt.Series = addSeries(row) // It may have arrived since the groups were read.
			}
			figures.Points = append(figures.Points, pt)
		}
	}
	c := figures.Draw()
	c.Title = fmt.Sprintf("%s by %s%s", page.ValueName, page.Question.Window, in.InTitle())
	if figures.SideBySide && len(figures.Series) > chart.SeriesColours {
		c.Caption = fmt.Sprintf("The %d largest groups.", chart.SeriesColours)
	}
	for i := range c.Columns {
		c.Columns[i].Href = v.windowLink(page.meterForm, c.Columns[i].Start)
	}
	return c
}

// ends returns the first and the last window of the form's dates, so that a chart spans them. An open end has none.
func (f meterForm) ends() (starts []time.Time) {
	days, _ := period.ParseShifted(f.From, f.To, f.Question.Zone, f.Question.DayStart) // The rows were read with it.
	calendar := report.Calendar{Period: days, Window: f.window()}
	windowAt := func(instant time.Time) time.Time {
		return f.windowStart(report.Row{Period: calendar.Name(calendar.WindowAt(instant))})
	}
	if f.From != "" {
		starts = append(starts, windowAt(days.Start))
	}
	if f.To != "" {
		starts = append(starts, windowAt(days.End.Add(-time.Second)))
	}
	return starts
}

// nameOf joins a row's labels, for a legend.
func nameOf(labels []*string) string {
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = cmp.Or(*cmp.Or(label, new("No value")), "Empty text")
	}
	return strings.Join(names, " · ")
}
