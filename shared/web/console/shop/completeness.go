package shop

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// maxNamedTills is how many tills or discards each list of a page names. The Devices page has all the tills.
const maxNamedTills = 20

// verdictsByWeight has the verdicts from the one that needs the least attention to the one that needs the most.
var verdictsByWeight = []devices.Verdict{devices.Complete, devices.Discarded, devices.NotOver, devices.Unknown, devices.InDoubt}

// completeness answers "has everything arrived?" for takings or for stock.
type completeness struct {
	// Noun is what may be missing: receipt or movement.
	Noun string
	// Verdict is the weightiest of all that were judged. It is empty if there is no till and no record to judge.
	Verdict devices.Verdict
	Devices string // Links to the Devices page.

	judged   map[branchDay]judgment
	tills    map[string]reportedTill // By device id.
	discards map[discardKey]discard
}

// branchDay is what one verdict is about. Stock has no date.
type branchDay struct{ branch, date string }

type judgment struct {
	verdict devices.Verdict
	doubted []string // The names of the tills.
}

// reportedTill is a till and its last report. Why is empty unless it may hold records of the figures.
type reportedTill struct {
	devices.Doubt
	FirstDay           string // The first day that it puts in doubt.
	Reported, OldestAt ui.Moment
	ClockOff           string
}

type discardKey struct {
	device   string
	from, to int64
}

// discard is some records that a person gave up on a till.
type discard struct {
	Till     devices.Device
	Count    int
	From, To ui.Moment
}

// someOf is the start of a list, and how many more it has.
type someOf[T any] struct {
	Shown []T
	More  int
}

func firstNamed[T any](all []T) someOf[T] {
	return someOf[T]{ui.FirstOf(all, maxNamedTills), max(len(all)-maxNamedTills, 0)}
}

// Doubted lists the tills that may hold records, those with the most first.
func (c completeness) Doubted() someOf[reportedTill] { return c.tillsThat(true) }

// Others lists the rest of the tills, the longest unheard first.
func (c completeness) Others() someOf[reportedTill] { return c.tillsThat(false) }

func (c completeness) tillsThat(inDoubt bool) someOf[reportedTill] {
	tills := slices.DeleteFunc(slices.Collect(maps.Values(c.tills)), func(t reportedTill) bool { return (t.Why != "") != inDoubt })
	slices.SortFunc(tills, func(a, b reportedTill) int {
		return cmp.Or(cmp.Compare(b.Waiting.Count, a.Waiting.Count), a.Seen.Compare(b.Seen), cmp.Compare(a.DeviceID, b.DeviceID))
	})
	return firstNamed(tills)
}

// Discards lists what was given up, latest first.
func (c completeness) Discards() someOf[discard] {
	return firstNamed(slices.SortedFunc(maps.Values(c.discards), func(a, b discard) int {
		return cmp.Or(b.To.Compare(a.To.Time), b.From.Compare(a.From.Time), cmp.Compare(a.Till.DeviceID, b.Till.DeviceID))
	}))
}

func (v Visit) newCompleteness(noun string) completeness {
	return completeness{
		Noun: noun, Devices: v.Link("/devices"),
		judged: map[branchDay]judgment{}, tills: map[string]reportedTill{}, discards: map[discardKey]discard{},
	}
}

// stockCompleteness judges the stock of each of the frame's branches.
func (v Visit) stockCompleteness(frame ui.BranchFrame, tills devices.Tills) completeness {
	result := v.newCompleteness("movement")
	for _, branch := range frame.Shown() {
		own := tills.Of(branch, string(shop.Movement))
		v.judge(&result, branchDay{branch: branch}, tills.Stock(branch), own, true)
	}
	return result
}

// takingsCompleteness judges the days of some takings and, in each of the frame's branches, the chosen
// days. It also returns the days with no receipts that lack some, as when all of a day's receipts are stuck.
func (v Visit) takingsCompleteness(frame ui.BranchFrame, tills devices.Tills, chosen ui.Dates, takings []shop.Day) (result completeness, emptyDays []shop.Day) {
	result = v.newCompleteness("receipt")
	branchesOn := map[string]map[string]bool{} // By date: the branches to judge, and whether each has receipts.
	add := func(date, branch string, hasReceipts bool) {
		if branchesOn[date] == nil {
			branchesOn[date] = map[string]bool{}
		}
		branchesOn[date][branch] = hasReceipts
	}
	withTills := slices.DeleteFunc(tills.Branches(), func(branch string) bool { return !frame.All() && branch != frame.Branch })
	for date := range chosen.UpTo(ui.ParseDate(v.Today())).Latest(maxTakingsDays).Each() { // A day that has not begun lacks no receipts.
		for _, branch := range withTills {
			add(date.Format(time.DateOnly), branch, false)
		}
	}
	for _, day := range takings {
		add(day.Date, day.Branch, true)
	}
	for _, date := range slices.Sorted(maps.Keys(branchesOn)) {
		start, end := v.dayEnd(ui.ParseDate(date).AddDate(0, 0, -1)), v.dayEnd(ui.ParseDate(date))
		for branch, hasReceipts := range branchesOn[date] {
			check := tills.Day(branch, start, end)
			v.judge(&result, branchDay{branch, date}, check, tills.Of(branch, string(shop.Sale)), hasReceipts)
			if !hasReceipts && len(check.Doubts)+len(check.Discards) > 0 {
				emptyDays = append(emptyDays, shop.Day{Date: date, Branch: branch})
			}
		}
	}
	return result, emptyDays
}

// judge adds the check of one branch, whose tills are given. Days must come in order.
func (v Visit) judge(c *completeness, day branchDay, check devices.Check, tills []devices.Device, hasRecords bool) {
	result := judgment{verdict: verdictOn(check, len(tills) > 0, hasRecords)}
	for _, till := range tills {
		if _, named := c.tills[till.DeviceID]; !named {
			c.tills[till.DeviceID] = v.reportedTill(devices.Doubt{Device: till}, "")
		}
	}
	for _, doubt := range check.Doubts {
		result.doubted = append(result.doubted, doubt.Label())
		if c.tills[doubt.DeviceID].Why == "" {
			c.tills[doubt.DeviceID] = v.reportedTill(doubt, day.date)
		}
	}
	ofDay := map[discardKey]int{} // A till may have discarded several records of one instant.
	for _, d := range check.Discards {
		key := discardKey{d.Device.DeviceID, d.From.UnixMilli(), d.To.UnixMilli()}
		ofDay[key] += d.Count
		c.discards[key] = discard{d.Device, ofDay[key], v.Moment(d.From), v.Moment(d.To)}
	}
	c.judged[day] = result
	if slices.Index(verdictsByWeight, result.verdict) > slices.Index(verdictsByWeight, c.Verdict) {
		c.Verdict = result.verdict
	}
}

func (v Visit) reportedTill(doubt devices.Doubt, firstDate string) reportedTill {
	shown := reportedTill{Doubt: doubt, FirstDay: ui.ParseDate(firstDate).Format(ui.DayLayout), Reported: v.Moment(doubt.Seen), ClockOff: ui.ClockOff(doubt.Device)}
	if doubt.Waiting.Oldest != nil {
		shown.OldestAt = v.Moment(*doubt.Waiting.Oldest)
	}
	return shown
}

// verdictOn words a check for the page. The verdict is empty if there is nothing to say.
func verdictOn(check devices.Check, hasTills, hasRecords bool) devices.Verdict {
	switch {
	case len(check.Doubts) > 0: // Unsent rows and silence matter before the day is over, too.
		return devices.InDoubt
	case hasTills:
		return check.Verdict
	case hasRecords:
		return devices.Unknown
	default:
		return ""
	}
}

// doubtedNames lists the tills in doubt for one cell of a file.
func (j judgment) doubtedNames() string {
	return strings.Join(slices.Sorted(slices.Values(j.doubted)), "; ")
}

// tillsFrame is the frame of takings or stock, with the tills that say whether those are complete.
func (v Visit) tillsFrame() (ui.BranchFrame, devices.Tills, error) {
	tills, err := v.Devices().Tills(v.Ctx(), v.Who.Account)
	if err != nil {
		return ui.BranchFrame{}, tills, err
	}
	frame, err := v.BranchFrame(tills.Branches()...)
	return frame, tills, err
}
