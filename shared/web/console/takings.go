package console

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
	// maxShownCurrencies is how many currencies get a headline and a chart. The table has all.
	maxShownCurrencies = 4
)

type takingsPage struct {
	branchFrame
	Title          string // The period in words.
	Presets        []tab
	Earlier, Later string
	Totals         []currencyTotal
	MoreCurrencies int
	Charts         []chart
	Completeness   completeness
	Rows           []takingsRow // Latest first.
	Partial        bool
	Unsummed       int64
	// Latest leads to the last day with receipts, if the chart's days have none.
	Latest *tab
	// Refreshes means that the period includes today.
	Refreshes bool
	Pager     pager
}

// currencyTotal is the whole period's takings in one currency.
type currencyTotal struct {
	Currency       currency
	Receipts       int64
	Total, Refunds amount.Amount
}

// takingsRow is one branch's day in one currency.
type takingsRow struct {
	shop.Day
	Name, Href    string
	Net, Refunded figure
	Verdict       devices.Verdict
}

// takingsDates reads the period of the takings page. It is today unless the
// address has dates. From alone runs to today, and To alone is that day.
func (v *visit) takingsDates() (from, to string) {
	from = cmp.Or(v.typed("from"), v.typed("to"), v.today())
	return from, cmp.Or(v.typed("to"), max(from, v.today()))
}

func (v *visit) takingsPage() error {
	frame, tills, err := v.tillsFrame()
	if err != nil {
		return err
	}
	frame.From, frame.To = v.takingsDates()
	frame.Tabs = v.shopTabs(frame, "Takings")
	page := takingsPage{branchFrame: frame}
	for _, preset := range presetDates(parseDate(v.today())) {
		page.Presets = append(page.Presets, tab{preset.name, v.takingsLink(frame, preset.dates), preset.first() == frame.From && preset.last() == frame.To})
	}
	err = v.addTakings(&page, tills)
	// The title names the period, so the script reloads a page that is left open past midnight.
	return renderFiltered(v, "takings", strings.TrimSuffix("Takings · "+page.Title, " · "), &page, err)
}

func (v *visit) takingsLink(frame branchFrame, d dates) string {
	return v.branchLink(frame.Branch, takingsPath, "from", d.first(), "to", d.last())
}

func (v *visit) addTakings(page *takingsPage, tills devices.Tills) error {
	if _, err := v.period(page.From, page.To); err != nil {
		return err
	}
	chosen := dates{parseDate(page.From), parseDate(page.To)}
	if chosen.count() > maxTakingsDays {
		return apierr.BadRequest("this page shows at most %d days; choose fewer, or download the CSV file", maxTakingsDays)
	}
	page.Title, page.Earlier = chosen.name(parseDate(v.today())), v.takingsLink(page.branchFrame, chosen.before())
	if later := chosen.after(); later.first() <= v.today() {
		page.Later = v.takingsLink(page.branchFrame, later)
	}
	page.Refreshes = chosen.holds(v.today())

	drawn := chosen.widenedTo(leastChartDays)
	takings, err := v.readTakings(page.branchFrame, drawn.first(), drawn.last())
	if err != nil {
		return err
	}
	page.Partial = takings.Partial
	days := slices.DeleteFunc(slices.Clone(takings.Days), func(d shop.Day) bool { return !chosen.holds(d.Date) })
	for _, day := range days {
		page.Unsummed += day.Unsummed
	}
	totals := totalsOf(days)
	page.Totals, page.MoreCurrencies = totals[:min(len(totals), maxShownCurrencies)], max(len(totals)-maxShownCurrencies, 0)
	page.Charts = v.takingsCharts(page.branchFrame, takings.Days, drawn, chosen)
	var emptyDays []shop.Day
	page.Completeness, emptyDays = v.takingsCompleteness(page.branchFrame, tills, chosen, days)
	if err := v.addTakingsRows(page, append(days, emptyDays...)); err != nil || len(takings.Days) > 0 {
		return err
	}
	if len(page.Branches) == 0 {
		return v.refuseUnknown(v.who.Account)
	}
	return v.addLatestDay(page)
}

// readTakings returns all the pages of a period's takings as one.
func (v *visit) readTakings(frame branchFrame, from, to string) (all shop.Takings, err error) {
	days, err := v.period(from, to)
	if err != nil {
		return all, err
	}
	err = eachPage(func(req paging.Request) (string, error) {
		some, err := v.shop().Takings(v.ctx(), v.scope(frame), days, req)
		all.Days, all.Partial = append(all.Days, some.Days...), all.Partial || some.Partial
		if len(all.Days) > maxTakingsRows {
			return "", apierr.TooLarge("these takings have over %s rows; choose fewer days, or one branch", count(maxTakingsRows))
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
		totals[day.Currency] = currencyTotal{currency(day.Currency), sum.Receipts + day.Receipts, sum.Total.Add(day.Total), sum.Refunds.Add(day.Refunds)}
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b currencyTotal) int {
		return cmp.Or(cmp.Compare(b.Receipts, a.Receipts), cmp.Compare(a.Currency, b.Currency))
	})
}

// takingsCharts draws the days drawn, of which the chosen ones stand out. Each currency has a chart, and each branch a colour.
func (v *visit) takingsCharts(frame branchFrame, days []shop.Day, drawn, chosen dates) (charts []chart) {
	totals := totalsOf(days)
	for _, total := range totals[:min(len(totals), maxShownCurrencies)] {
		days := slices.DeleteFunc(slices.Clone(days), func(d shop.Day) bool { return currency(d.Currency) != total.Currency })
		var branches []string
		for _, day := range days {
			branches = append(branches, day.Branch)
		}
		branches = slices.Compact(slices.Sorted(slices.Values(branches)))
		figures := plot{window: report.Day, starts: slices.Collect(drawn.each()), format: total.Currency.withLabel}
		for _, branch := range branches {
			figures.series = append(figures.series, cmp.Or(branch, "No branch"))
		}
		for _, day := range days {
			series, _ := slices.BinarySearch(branches, day.Branch)
			figures.points = append(figures.points, point{parseDate(day.Date), series, day.Total})
		}
		c := figures.draw()
		c.Title, c.Caption = "Takings a day"+total.Currency.inTitle(), drawn.name(time.Time{})
		for i := range c.Columns {
			col := &c.Columns[i]
			col.Href, col.Outside = v.takingsLink(frame, dates{col.start, col.start}), col.start.Before(chosen.from)
		}
		charts = append(charts, c)
	}
	return charts
}

// addTakingsRows fills one page of the table.
func (v *visit) addTakingsRows(page *takingsPage, days []shop.Day) error {
	slices.SortStableFunc(days, func(a, b shop.Day) int { return cmp.Or(cmp.Compare(b.Date, a.Date), cmp.Compare(a.Branch, b.Branch)) })
	days, pager, err := pageOf(v, days, takingsRowsPerPage)
	page.Pager = pager
	for _, day := range days {
		page.Rows = append(page.Rows, takingsRow{
			Day: day, Name: parseDate(day.Date).Format(weekdayLayout), Net: currency(day.Currency).money(day.Total), Refunded: currency(day.Currency).money(day.Refunds),
			Href:    v.branchLink(day.Branch, tillsPath, "kind", string(shop.Sale), "from", day.Date, "to", day.Date),
			Verdict: page.Completeness.judged[branchDay{day.Branch, day.Date}].verdict,
		})
	}
	alignPoints(page.Rows, func(r *takingsRow) *figure { return &r.Net })
	alignPoints(page.Rows, func(r *takingsRow) *figure { return &r.Refunded })
	return err
}

// addLatestDay looks for the last day with receipts before the period. Takings
// can only be read forwards, so it gives up if there is more than a page of them.
func (v *visit) addLatestDay(page *takingsPage) error {
	before, err := v.period("", page.To)
	if err != nil {
		return err
	}
	takings, err := v.shop().Takings(v.ctx(), v.scope(page.branchFrame), before, paging.Request{})
	if n := len(takings.Days); n > 0 && takings.NextCursor == "" {
		day := parseDate(takings.Days[n-1].Date)
		page.Latest = &tab{Label: day.Format(weekdayLayout), Href: v.takingsLink(page.branchFrame, dates{day, day})}
	}
	return err
}

// dayEnd returns the first instant after a date in the viewer's zone.
func (v *visit) dayEnd(date time.Time) time.Time {
	return period.DayStart(date.AddDate(0, 0, 1), v.zone)
}
