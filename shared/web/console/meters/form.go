package meters

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/catalog/declare"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/meter/rows"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

const (
	// defaultMeterDays is the period of a meter's page whose address has no dates.
	defaultMeterDays = 30
	// maxMeterRows bounds the rows that are held at once, for sorting or for a file.
	maxMeterRows = 60_000
	// currencyPath is the group that pages never add across, since euros and dollars have no sum.
	currencyPath meter.Path = "currency"
	// allAccounts is the value of the parameter "accounts" that asks for every account.
	allAccounts = "all"
	// noGroups is the value of "by" that asks for none. The form always sends it, since a box that is not ticked sends nothing.
	noGroups = "none"
)

// meterForm is what the form of a meter's page asks.
type meterForm struct {
	ui.BranchFrame
	Meter *meter.Meter
	// Question has no By: Groups has that.
	Question    report.Question
	Groups      []groupChoice
	AllAccounts bool

	catalog *catalog.Catalog
	today   time.Time // As a date, going by the form's zone and start of day.
}

// groupChoice is one of the paths that a meter can be grouped by.
type groupChoice struct {
	Path   meter.Path
	Chosen bool
	Fixed  bool // It cannot be left out.
}

func (v Visit) meterForm() (form meterForm, err error) {
	if form.catalog, err = v.Catalog().Current(v.Ctx()); err != nil {
		return form, err
	}
	if form.Meter = form.catalog.Meter(v.Typed("name")); form.Meter == nil {
		return form, declare.NoSuchMeter(v.Typed("name"))
	}
	if form.AllAccounts = v.Typed("accounts") == allAccounts || v.Who.Account == ""; form.AllAccounts && !v.Who.SeesAll() {
		return form, apierr.Forbidden("all accounts can be seen by an auditor or an admin, and you are signed in as %s", v.Holder.Role)
	}
	if form.Branch = ui.EveryBranch; !form.AllAccounts && form.Meter.Source != meter.Events && form.Meter.Source != meter.Runs {
		if form.BranchFrame, err = v.BranchFrame(); err != nil {
			return form, err
		}
	}
	q := report.Question{
		From: v.Typed("from"), To: v.Typed("to"), Zone: cmp.Or(v.Typed("tz"), v.Zone.String()),
		DayStart: cmp.Or(v.Typed("dayStart"), "00:00"), Window: cmp.Or(v.Typed("window"), string(report.Day)),
	}
	form.today = ui.ParseDate(v.Today())
	if days, err := period.ParseShifted("", "", q.Zone, q.DayStart); err == nil { // Otherwise reading the rows says why.
		form.today = days.Day(v.Now())
	}
	if !v.Params.Has("from") && !v.Params.Has("to") {
		recent := form.recentDays()
		q.From, q.To = recent.First(), recent.Last()
	}
	form.Question, form.From, form.To = q, q.From, q.To
	chosen := strings.Split(strings.Join(v.Params["by"], ","), ",")
	for _, path := range form.Meter.By {
		fixed := path == currencyPath && form.Meter.IsNumeric()
		form.Groups = append(form.Groups, groupChoice{path, fixed || !v.Params.Has("by") || slices.Contains(chosen, string(path)), fixed})
	}
	return form, nil
}

func (f meterForm) recentDays() ui.Dates {
	return ui.Dates{From: f.today, To: f.today}.WidenedTo(defaultMeterDays)
}

// Chosen lists the paths that the form groups by.
func (f meterForm) Chosen() []meter.Path {
	return f.paths(func(g groupChoice) bool { return g.Chosen })
}

// fixed lists the paths that even totals are grouped by: the currency, or none.
func (f meterForm) fixed() []meter.Path { return f.paths(func(g groupChoice) bool { return g.Fixed }) }

func (f meterForm) paths(takes func(groupChoice) bool) (paths []meter.Path) {
	for _, g := range f.Groups {
		if takes(g) {
			paths = append(paths, g.Path)
		}
	}
	return paths
}

func (f meterForm) window() report.Window { return report.Window(f.Question.Window) }

// adds reports whether the values of two rows have a sum.
func (f meterForm) adds() bool {
	return f.Meter.Aggregate == meter.Count || f.Meter.Aggregate == meter.Sum
}

// meterLink leads to the form's page for other dates, of which either may be empty.
func (v Visit) meterLink(from, to string) string {
	query := v.Query()
	query.Del("cursor")
	query.Set("from", from)
	query.Set("to", to)
	return v.Relative(ui.AddressWith(meterPath, query))
}

// readMeter returns all the rows of the form's period, in some windows and groups.
func (v Visit) readMeter(form meterForm, window report.Window, by []meter.Path) (all rows.Answer, err error) {
	question, scope := form.Question, records.Scope{}
	question.Window, question.By = string(window), cmp.Or(joinPaths(by, ","), noGroups)
	if !form.AllAccounts {
		scope = v.Scope(form.BranchFrame)
	}
	all.Final = true
	err = ui.EachPage(func(req paging.Request) (string, error) {
		req.Limit = maxMeterRows // Each page goes through all the groups, so there should be few pages.
		some, err := rows.Read(v.Ctx(), v.Deps, form.Meter.Name, scope, question, req)
		all.Rows = append(all.Rows, some.Rows...)
		all.Final, all.Partial, all.Overflow = all.Final && some.Final, all.Partial || some.Partial, all.Overflow || some.Overflow
		if len(all.Rows) > maxMeterRows {
			return "", apierr.TooLarge("this answer has over %s rows; choose fewer groups or days, or get it with counterfoil meter --csv", ui.Count(maxMeterRows))
		}
		return some.NextCursor, err
	})
	return all, err
}
