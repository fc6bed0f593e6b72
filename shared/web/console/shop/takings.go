package shop

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/web/console/ui/chart"
)

const (
	// maxTakingsDays bounds the period of the page. A download may cover more.
	maxTakingsDays = 366
	// maxTakingsRows bounds the days, branches and currencies that are read at once.
	maxTakingsRows = 40_000
	// takingsRowsPerPage holds a month of three branches.
	takingsRowsPerPage = 100
	// leastChartDays gives a single day something to be compared with.
	leastChartDays = 14
)

type takingsPage struct {
	ui.BranchFrame
	Title          string // The period in words.
	Presets        []ui.Tab
	Earlier, Later string
	Totals         []currencyTotal
	MoreCurrencies int
	Charts         []chart.Chart
	Completeness   completeness
	Rows           []takingsRow // Latest first.
	Partial        bool
	Unsummed       int64
	// Latest leads to the last day with receipts, if the chart's days have none.
	Latest *ui.Tab
	// Refreshes means that the period includes today.
	Refreshes bool
	Pager     ui.Pager
}

// currencyTotal is the whole period's takings in one currency.
type currencyTotal struct {
	Currency       ui.Currency
	Receipts       int64
	Total, Refunds amount.Amount
}

// takingsRow is one branch's day in one currency.
type takingsRow struct {
	shop.Day
	Name, Href    string
	Net, Refunded ui.Figure
	Verdict       devices.Verdict
}

// takingsDates reads the period of the takings page. It is today unless the
// address has dates. From alone runs to today, and To alone is that day.
func (v Visit) takingsDates() (from, to string) {
	from = cmp.Or(v.Typed("from"), v.Typed("to"), v.Today())
	return from, cmp.Or(v.Typed("to"), max(from, v.Today()))
}

func (v Visit) TakingsPage() error {
	frame, tills, err := v.tillsFrame()
	if err != nil {
		return err
	}
	frame.From, frame.To = v.takingsDates()
	frame.Tabs = v.ShopTabs(frame, "Takings")
	page := takingsPage{BranchFrame: frame}
	for _, preset := range ui.PresetDates(ui.ParseDate(v.Today())) {
		page.Presets = append(page.Presets, ui.Tab{Label: preset.Name, Href: v.takingsLink(frame, preset.Dates), Current: preset.First() == frame.From && preset.Last() == frame.To})
	}
	err = v.addTakings(&page, tills)
	// The title names the period, so the script reloads a page that is left open past midnight.
	return ui.RenderFiltered(v.Visit, templates, "takings", strings.TrimSuffix("Takings · "+page.Title, " · "), &page, err)
}

func (v Visit) takingsLink(frame ui.BranchFrame, d ui.Dates) string {
	return v.BranchLink(frame.Branch, ui.TakingsPath, "from", d.First(), "to", d.Last())
}

func (v Visit) addTakings(page *takingsPage, tills devices.Tills) error {
	if _, err := v.Period(page.From, page.To); err != nil {
		return err
	}
	chosen := ui.Dates{From: ui.ParseDate(page.From), To: ui.ParseDate(page.To)}
	if chosen.Count() > maxTakingsDays {
		return apierr.BadRequest("this page shows at most %d days; choose fewer, or download the CSV file", maxTakingsDays)
	}
	page.Title, page.Earlier = chosen.Name(ui.ParseDate(v.Today())), v.takingsLink(page.BranchFrame, chosen.Before())
	if later := chosen.After(); later.First() <= v.Today() {
		page.Later = v.takingsLink(page.BranchFrame, later)
	}
	page.Refreshes = chosen.Holds(v.Today())

	drawn := chosen.WidenedTo(leastChartDays)
	takings, err := v.readTakings(page.BranchFrame, drawn.First(), drawn.Last())
	if err != nil {
		return err
	}
	page.Partial = takings.Partial
	days := slices.DeleteFunc(slices.Clone(takings.Days), func(d shop.Day) bool { return !chosen.Holds(d.Date) })
	for _, day := range days {
		page.Unsummed += day.Unsummed
	}
	totals := totalsOf(days)
	page.Totals, page.MoreCurrencies = ui.FirstOf(totals, ui.MaxShownCurrencies), max(len(totals)-ui.MaxShownCurrencies, 0)
	page.Charts = v.takingsCharts(page.BranchFrame, takings.Days, drawn, chosen)
	var emptyDays []shop.Day
	page.Completeness, emptyDays = v.takingsCompleteness(page.BranchFrame, tills, chosen, days)
	if err := v.addTakingsRows(page, append(days, emptyDays...)); err != nil || len(takings.Days) > 0 {
		return err
	}
	if len(page.Branches) == 0 {
		return v.RefuseUnknown(v.Who.Account)
	}
	return v.addLatestDay(page)
}

// readTakings returns all the pages of a period's takings as one.
func (v Visit) readTakings(frame ui.BranchFrame, from, to string) (all shop.Takings, err error) {
	days, err := v.Period(from, to)
	if err != nil {
		return all, err
	}
	err = ui.EachPage(func(req paging.Request) (string, error) {
		some, err := v.Shop().Takings(v.Ctx(), v.Scope(frame), days, req)
		all.Days, all.Partial = append(all.Days, some.Days...), all.Partial || some.Partial
		if len(all.Days) > maxTakingsRows {
			return "", apierr.TooLarge("these takings have over %s rows; choose fewer days, or one branch", ui.Count(maxTakingsRows))
		}
		return some.NextCursor, err
	})
	return all, err
}

// totalsOf adds days up by currency. The currency with the most receipts comes first.
func totalsOf(days []shop.Day) []currencyTotal {
	totals := map[string]currencyTotal{}
	for _, day := range days {
		sum := totals[day.Currency]
		totals[day.Currency] = currencyTotal{ui.Currency(day.Currency), sum.Receipts + day.Receipts, sum.Total.Add(day.Total), sum.Refunds.Add(day.Refunds)}
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b currencyTotal) int {
		return cmp.Or(cmp.Compare(b.Receipts, a.Receipts), cmp.Compare(a.Currency, b.Currency))
	})
}

// takingsCharts draws the days drawn, of which the chosen ones stand out. Each currency has a chart, and each branch a colour.
func (v Visit) takingsCharts(frame ui.BranchFrame, days []shop.Day, drawn, chosen ui.Dates) (charts []chart.Chart) {
	totals := totalsOf(days)
	for _, total := range ui.FirstOf(totals, ui.MaxShownCurrencies) {
		days := slices.DeleteFunc(slices.Clone(days), func(d shop.Day) bool { return ui.Currency(d.Currency) != total.Currency })
		var branches []string
		for _, day := range days {
			branches = append(branches, day.Branch)
		}
		branches = slices.Compact(slices.Sorted(slices.Values(branches)))
		figures := chart.Plot{Window: report.Day, Starts: slices.Collect(drawn.Each()), Format: total.Currency.WithLabel}
		for _, branch := range branches {
			figures.Series = append(figures.Series, cmp.Or(branch, "No branch"))
		}
		for _, day := range days {
			series, _ := slices.BinarySearch(branches, day.Branch)
			figures.Points = append(figures.Points, chart.Point{Start: ui.ParseDate(day.Date), Series: series, Value: day.Total})
		}
		c := figures.Draw()
		c.Title, c.Caption = "Takings a day"+total.Currency.InTitle(), drawn.Name(time.Time{})
		for i := range c.Columns {
			col := &c.Columns[i]
			col.Href, col.Outside = v.takingsLink(frame, ui.Dates{From: col.Start, To: col.Start}), col.Start.Before(chosen.From)
		}
		charts = append(charts, c)
	}
	return charts
}

// addTakingsRows fills one page of the table.
func (v Visit) addTakingsRows(page *takingsPage, days []shop.Day) error {
	slices.SortStableFunc(days, func(a, b shop.Day) int { return cmp.Or(cmp.Compare(b.Date, a.Date), cmp.Compare(a.Branch, b.Branch)) })
	days, pager, err := ui.PageOf(v.Visit, days, takingsRowsPerPage)
	page.Pager = pager
	for _, day := range days {
		page.Rows = append(page.Rows, takingsRow{
			Day: day, Name: ui.ParseDate(day.Date).Format(ui.WeekdayLayout), Net: ui.Currency(day.Currency).Money(day.Total), Refunded: ui.Currency(day.Currency).Money(day.Refunds),
			Href:    v.BranchLink(day.Branch, ui.TillsPath, "kind", string(shop.Sale), "from", day.Date, "to", day.Date),
			Verdict: page.Completeness.judged[branchDay{day.Branch, day.Date}].verdict,
		})
	}
	ui.AlignPoints(page.Rows, func(r *takingsRow) *ui.Figure { return &r.Net })
	ui.AlignPoints(page.Rows, func(r *takingsRow) *ui.Figure { return &r.Refunded })
	return err
}

// addLatestDay looks for the last day with receipts before the period. Takings
// can only be read forwards, so it gives up if there is more than a page of them.
func (v Visit) addLatestDay(page *takingsPage) error {
	before, err := v.Period("", page.To)
	if err != nil {
		return err
	}
	takings, err := v.Shop().Takings(v.Ctx(), v.Scope(page.BranchFrame), before, paging.Request{})
	if n := len(takings.Days); n > 0 && takings.NextCursor == "" {
		day := ui.ParseDate(takings.Days[n-1].Date)
		page.Latest = &ui.Tab{Label: day.Format(ui.WeekdayLayout), Href: v.takingsLink(page.BranchFrame, ui.Dates{From: day, To: day})}
	}
	return err
}

// dayEnd returns the first instant after a date in the viewer's zone.
func (v Visit) dayEnd(date time.Time) time.Time {
	return period.DayStart(date.AddDate(0, 0, 1), v.Zone)
}
