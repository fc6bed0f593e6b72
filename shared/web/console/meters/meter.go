package meters

import (
	"cmp"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/web/console/ui/chart"
)

// meterPage shows one meter's figures for a period.
type meterPage struct {
	meterForm
	Words, List string
	ValueName   string // Such as Sum.
	Presets     []ui.Tab
	AllTime     string

	// Totals has one row for each currency, or just one. It is empty if the accounts' values have no total.
	Totals  []meterRow
	Charts  []chart.Chart
	ByGroup meterTable
	// ByWindow is the totals of each window, latest first.
	ByWindow meterTable
	Pager    ui.Pager

	Found, Skipped           int64
	Final, Partial, Overflow bool
	// Examined is how many stored items have been gone through for a meter that is Partial.
	Examined int
	// Refreshes means that the figures are expected to change.
	Refreshes bool
}

// meterTable is some rows of a meter. Headings has one name for each of a row's Labels.
type meterTable struct {
	Title, Caption string
	Headings       []string
	Rows           []meterRow
	ValueName      string
	// The optional columns.
	Ranks, Counts, Skips bool
}

// meterRow is a row of a meter as a page shows it.
type meterRow struct {
	report.Row
	Labels          []*string // Nil is the group of rows that have no value there.
	Href            string
	Currency        ui.Currency
	Shown, P95, P99 ui.Figure
	Share           float64 // Of the largest in its table and currency, in per cent.
}

func (meterPage) Windows() []report.Window {
	return []report.Window{report.Hour, report.Day, report.Month, report.All}
}

func (v Visit) MeterPage() error {
	form, err := v.meterForm()
	if err != nil {
		return err
	}
	page := meterPage{
		meterForm: form, Words: meterInWords(form.Meter.Definition), ValueName: aggregateNames[form.Meter.Aggregate],
		List: v.Link(metersPath), AllTime: v.meterLink("", ""),
	}
	preset := func(name, from, to string) {
		page.Presets = append(page.Presets, ui.Tab{Label: name, Href: v.meterLink(from, to), Current: from == form.From && to == form.To})
	}
	for _, days := range ui.PresetDates(form.today) {
		preset(days.Name, days.First(), days.Last())
	}
	recent := form.recentDays()
	preset(ui.Plural(defaultMeterDays, "day"), recent.First(), recent.Last())
	preset("All time", "", "")
	return ui.RenderFiltered(v.Visit, templates, "meter", "Meter "+form.Meter.Name, &page, v.addFigures(&page))
}

func (v Visit) addFigures(page *meterPage) error {
	if _, err := page.Question.Check(page.Meter); err != nil {
		return err
	}
	answer, err := v.readMeter(page.meterForm, report.All, page.Chosen())
	if err != nil {
		return err
	}
	page.Final, page.Partial, page.Overflow = answer.Final, answer.Partial, answer.Overflow
	page.Refreshes = page.Partial || page.To == "" || !ui.ParseDate(page.To).Before(page.today)
	if page.Partial {
		scan, err := catalog.ReadScan(v.Ctx(), v.Table, page.catalog)
		if page.Examined = scan.Items; err != nil {
			return err
		}
	}
	for _, row := range answer.Rows {
		page.Found, page.Skipped = page.Found+row.Count, page.Skipped+row.Skipped
	}
	if len(answer.Rows) == 0 {
		if page.AllAccounts {
			return nil
		}
		return v.RefuseUnknown(v.Who.Account)
	}
	totals, err := v.readTotals(page.meterForm, report.All, answer.Rows)
	if err != nil {
		return err
	}
	slices.SortStableFunc(totals, func(a, b report.Row) int { return cmp.Compare(b.Count, a.Count) })
	page.Totals = page.table(ui.FirstOf(totals, ui.MaxShownCurrencies)).Rows
	groups := largestFirst(page.meterForm, answer.Rows)
	if err := v.addGroups(page, groups); err != nil || page.window() == report.All {
		return err
	}
	return v.addWindows(page, groups)
}

// readTotals returns the total of each window and currency. finer, if not nil, is rows of the same windows
// that are already at hand. It returns none for several accounts' averages and the like, which have no total.
func (v Visit) readTotals(form meterForm, window report.Window, finer []report.Row) ([]report.Row, error) {
	if form.AllAccounts && !form.adds() {
		return nil, nil
	}
	if finer == nil || !form.adds() {
		answer, err := v.readMeter(form, window, form.fixed())
		if finer = answer.Rows; err != nil || !form.adds() {
			return finer, err
		}
	}
	type totalKey struct {
		period string
		in     ui.Currency
	}
	var totals []report.Row
	places := map[totalKey]int{}
	for _, row := range finer {
		key := totalKey{row.Period, form.currencyOf(row)}
		if _, known := places[key]; !known {
			places[key], totals = len(totals), append(totals, report.Row{Period: row.Period, Group: row.Group})
		}
		total := &totals[places[key]]
		if total.Count, total.Skipped = total.Count+row.Count, total.Skipped+row.Skipped; row.Value != nil {
			total.Value = new(valueOf(*total).Add(*row.Value))
		}
	}
	return totals, nil
}

// valueOf is a row's value, or zero if it has none.
func valueOf(row report.Row) amount.Amount { return *cmp.Or(row.Value, &amount.Amount{}) }

// largestFirst sorts rows by value within each currency. Those with no value come last.
func largestFirst(form meterForm, rows []report.Row) []report.Row {
	counts := map[ui.Currency]int64{}
	for _, row := range rows {
		counts[form.currencyOf(row)] += row.Count
	}
	slices.SortStableFunc(rows, func(a, b report.Row) int {
		inA, inB := form.currencyOf(a), form.currencyOf(b)
		return cmp.Or(cmp.Compare(counts[inB], counts[inA]), cmp.Compare(inA, inB), cmp.Compare(min(b.Count, 1), min(a.Count, 1)), valueOf(b).Cmp(valueOf(a)))
	})
	return rows
}

// currencyOf is "" unless the meter is of money, by currency.
func (f meterForm) currencyOf(row report.Row) ui.Currency {
	if label := row.Group[currencyPath]; label != nil && f.Meter.IsNumeric() {
		return ui.Currency(*label)
	}
	return ""
}

// labels returns the names that tell a row from the others of its window and currency.
func (f meterForm) labels(row report.Row) (labels []*string) {
	if f.AllAccounts {
		labels = append(labels, &row.Account)
	}
	for _, g := range f.Groups {
		if g.Chosen && !g.Fixed {
			labels = append(labels, row.Group[g.Path])
		}
	}
	return labels
}

// show writes a value. Averages and percentiles are rounded, and the rest are exact.
func (f meterForm) show(value amount.Amount, in ui.Currency) ui.Figure {
	if f.Meter.Aggregate == meter.Avg || f.Meter.Aggregate == meter.Percentiles {
		decimals := 6
		if value.Cmp(amount.Whole(1)) >= 0 || value.Cmp(amount.Whole(-1)) <= 0 {
			decimals = 2
		}
		value = value.Round(decimals)
	}
	if len(f.fixed()) > 0 {
		return in.Money(value)
	}
	return ui.Quantity(value)
}

// table prepares rows to be shown. Their shares are of the largest among them.
func (f meterForm) table(rows []report.Row) meterTable {
	t := meterTable{ValueName: aggregateNames[f.Meter.Aggregate], Ranks: f.Meter.Aggregate == meter.Percentiles, Counts: f.Meter.Aggregate != meter.Count}
	largest := map[ui.Currency]float64{}
	for _, row := range rows {
		largest[f.currencyOf(row)] = max(largest[f.currencyOf(row)], chart.Approximately(valueOf(row)))
	}
	for _, row := range rows {
		shown := meterRow{Row: row, Currency: f.currencyOf(row)}
		if row.Value != nil {
			shown.Shown = f.show(*row.Value, shown.Currency)
		}
		if row.Percentiles != nil {
			shown.P95, shown.P99 = f.show(row.Percentiles.P95, shown.Currency), f.show(row.Percentiles.P99, shown.Currency)
		}
		if value := chart.Approximately(valueOf(row)); value > 0 {
			shown.Share = 100 * value / largest[shown.Currency]
		}
		t.Rows, t.Skips = append(t.Rows, shown), t.Skips || row.Skipped > 0
	}
	return t
}

func (t meterTable) align() {
	ui.AlignPoints(t.Rows, func(r *meterRow) *ui.Figure { return &r.Shown })
	ui.AlignPoints(t.Rows, func(r *meterRow) *ui.Figure { return &r.P95 })
	ui.AlignPoints(t.Rows, func(r *meterRow) *ui.Figure { return &r.P99 })
}

// addGroups fills one page of the table of groups, unless that would only repeat the totals.
func (v Visit) addGroups(page *meterPage, groups []report.Row) (err error) {
	if len(page.labels(groups[0])) == 0 && len(groups) <= len(page.Totals) {
		return nil
	}
	t := page.table(groups)
	t.Title, t.Caption = ui.Plural(len(groups), "group"), "Largest first, over the whole period."
	if page.AllAccounts {
		t.Headings = []string{"Account"}
	}
	for _, path := range page.paths(func(g groupChoice) bool { return g.Chosen && !g.Fixed }) {
		t.Headings = append(t.Headings, string(path))
	}
	t.Rows, page.Pager, err = ui.PageOf(v.Visit, t.Rows, ui.RowsPerPage)
	for i := range t.Rows {
		t.Rows[i].Labels = page.labels(t.Rows[i].Row)
	}
	t.align()
	page.ByGroup = t
	return err
}
