package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// maxNamedTills is how many tills in doubt the takings page names. The Devices page has all.
const maxNamedTills = 20

// verdictsByWeight has the verdicts from the one that needs the least attention to the one that needs the most.
var verdictsByWeight = []devices.Verdict{devices.Complete, devices.NotOver, devices.Discarded, devices.Unknown, devices.InDoubt}

// completeness answers "is this total complete?" for the takings page.
type completeness struct {
	// Verdict is the weightiest of the period's. It is empty if there is no till and no receipt to judge.
	Verdict      devices.Verdict
	Tills        []doubtedTill
	UnnamedTills int
	Devices      string // Links to the Devices page.

	verdicts map[branchDay]devices.Verdict
	// emptyDays are in doubt and have no receipts, as when all of a day's receipts are stuck.
	emptyDays []shop.Day
}

type branchDay struct{ branch, date string }

// doubtedTill is a till that may hold receipts of the period, and its last report.
type doubtedTill struct {
	devices.Doubt
	FirstDay           string // The first day that it puts in doubt.
	Reported, OldestAt moment
}

// completeness judges each of the chosen days in each of the frame's branches. days are their takings.
func (v *visit) completeness(frame shopFrame, tills devices.Tills, chosen dates, days []shop.Day) completeness {
	result := completeness{verdicts: map[branchDay]devices.Verdict{}, Devices: v.link("/devices")}
	hasReceipts := map[branchDay]bool{}
	for _, day := range days {
		hasReceipts[branchDay{day.Branch, day.Date}] = true
	}
	type tillID struct{ branch, device string }
	doubted := map[tillID]doubtedTill{}
	withTills, today := tills.Branches(), v.today()
	for date := range chosen.each() {
		end, text := v.dayEnd(date), date.Format(time.DateOnly)
		for _, branch := range frame.shown() {
			day := branchDay{branch, text}
			if text > today && !hasReceipts[day] {
				continue // A day that has not begun lacks no receipts.
			}
			check := tills.Day(branch, v.dayEnd(date.AddDate(0, 0, -1)), end)
			_, hasTills := slices.BinarySearch(withTills, branch)
			result.record(day, verdictOn(check, hasTills, hasReceipts[day]))
			if len(check.Doubts) > 0 && !hasReceipts[day] {
				result.emptyDays = append(result.emptyDays, shop.Day{Date: text, Branch: branch})
			}
			for _, doubt := range check.Doubts {
				id := tillID{branch, doubt.DeviceID}
				if _, named := doubted[id]; !named {
					doubted[id] = v.doubtedTill(doubt, date)
				}
			}
		}
	}
	all := slices.SortedFunc(maps.Values(doubted), func(a, b doubtedTill) int {
		return cmp.Or(cmp.Compare(b.Waiting.Count, a.Waiting.Count), cmp.Compare(a.Branch, b.Branch), cmp.Compare(a.DeviceID, b.DeviceID))
	})
	result.Tills, result.UnnamedTills = all[:min(len(all), maxNamedTills)], max(len(all)-maxNamedTills, 0)
	return result
}

func (v *visit) doubtedTill(doubt devices.Doubt, firstDay time.Time) doubtedTill {
	shown := doubtedTill{Doubt: doubt, FirstDay: firstDay.Format(dayLayout), Reported: v.moment(doubt.Seen)}
	if doubt.Waiting.Oldest != nil {
		shown.OldestAt = v.moment(*doubt.Waiting.Oldest)
	}
	return shown
}

// verdictOn judges one branch's day for the page. The verdict is empty if there is nothing to say.
func verdictOn(check devices.Check, hasTills, hasReceipts bool) devices.Verdict {
	switch {
	case len(check.Doubts) > 0: // Unsent rows and silence matter before the day is over, too.
		return devices.InDoubt
	case hasTills:
		return check.Verdict
	case hasReceipts:
		return devices.Unknown
	default:
		return "" // The branch may have closed long ago.
	}
}

func (c *completeness) record(day branchDay, verdict devices.Verdict) {
	c.verdicts[day] = verdict
	if slices.Index(verdictsByWeight, verdict) > slices.Index(verdictsByWeight, c.Verdict) {
		c.Verdict = verdict
	}
}
