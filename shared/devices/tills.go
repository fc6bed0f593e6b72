package devices

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// misdatesFrom is how far off a till's clock must be for its receipts to be called misdated.
const misdatesFrom = 15 * time.Minute

// Tills is the last report of each of an account's tills.
type Tills struct {
	byBranch map[string][]Device
	now      time.Time
	// partial means that some devices were not read, and any of them may be a till.
	partial bool
}

func isTillKind(kind string) bool { return kind == wire.KindSale || kind == wire.KindMovement }

// mayHold reports whether a device is to be waited for in the figures of sales, or of
// stock movements. One with a branch is a till until it has held only other kinds.
func (d Device) mayHold(kind string) bool {
	return slices.Contains(d.Kinds, kind) || d.Branch != "" && (len(d.Kinds) == 0 || slices.ContainsFunc(d.Kinds, isTillKind))
}

// Tills reads an account's tills once, for any number of days and branches.
func (s Store) Tills(ctx context.Context, account string) (Tills, error) {
	fleet, err := s.Fleet(ctx, account)
	if err != nil {
		return Tills{}, err
	}
	tills := Tills{byBranch: map[string][]Device{}, now: s.Now(), partial: fleet.Truncated || len(fleet.Unreadable) > 0}
	for _, d := range fleet.Devices {
		if d.mayHold(wire.KindSale) || d.mayHold(wire.KindMovement) {
			tills.byBranch[d.Branch] = append(tills.byBranch[d.Branch], d)
		}
	}
	return tills, nil
}

// Branches lists the branches that have a till, in order.
func (t Tills) Branches() []string { return slices.Sorted(maps.Keys(t.byBranch)) }

// Of returns a branch's tills for one kind of record.
func (t Tills) Of(branch, kind string) []Device {
	return slices.DeleteFunc(slices.Clone(t.byBranch[branch]), func(d Device) bool { return !d.mayHold(kind) })
}

// Verdict says whether the service holds all of a branch's records of some time.
type Verdict string

// The verdicts.
const (
	// Complete means that every till reported, after the day ended, that it had nothing unsent from it.
	Complete Verdict = "complete"
	// Discarded is Complete, but for records that a person gave up.
	Discarded Verdict = "discarded"
	// InDoubt means that some tills have not.
	InDoubt Verdict = "in_doubt"
	// NotOver means that the day has not ended.
	NotOver Verdict = "not_over"
	// Unknown means that no till of the branch reports, or that not all reports could be read.
	Unknown Verdict = "unknown"
)

// Why is the reason that the figures may lack records of a till.
type Why string

// The reasons. A till gets the first that applies.
const (
	// HasUnsent means that it reported unsent records, and the oldest is from that day or before, or has no time.
	HasUnsent Why = "has_unsent"
	// NotHeardSince means that its last report arrived before the day ended.
	NotHeardSince Why = "not_heard_since"
	// ClockBehind means that by its own clock, which dates its receipts, the day had not ended when it reported.
	ClockBehind Why = "clock_behind"
	// GoneSilent means that the day is not over, and that the till has missed its daily reports.
	GoneSilent Why = "gone_silent"
	// ClockOff means that the day is not over, and that the till may be dating its receipts in another.
	ClockOff Why = "clock_off"
)

// Doubt is a till whose records the figures may lack.
type Doubt struct {
	Device
	Why Why
	// Waiting is its unsent records of the kind that was asked about.
	Waiting Backlog
}

// Discard is some records that a person gave up on a till.
type Discard struct {
	Device Device
	Count  int
	// From and To are the first and last of their times. If they differ, not every one need be of the day.
	From, To time.Time
}

// Check says whether a branch's figures have all their records.
type Check struct {
	Verdict  Verdict
	Doubts   []Doubt
	Discards []Discard
}

// Day checks the sales of a branch's day. end is the first instant of the next day.
func (t Tills) Day(branch string, start, end time.Time) Check {
	over := !t.now.Before(end)
	check := t.check(branch, wire.KindSale, start, end, func(till Device) Why {
		switch {
		case over && till.Seen.Before(end):
			return NotHeardSince
		case over && till.clock != nil && till.clock.Before(end):
			return ClockBehind
		case !over && t.isSilent(till):
			return GoneSilent
		case !over && till.clock != nil && till.clock.Sub(till.Seen).Abs() >= misdatesFrom:
			return ClockOff
		}
		return ""
	})
	if !over {
		check.Verdict = NotOver
	}
	return check
}

// Stock checks a branch's stock movements of all time. It is Complete as of each till's last report.
func (t Tills) Stock(branch string) Check {
	return t.check(branch, wire.KindMovement, time.UnixMilli(event.MinMillis), time.UnixMilli(event.MaxMillis+1), func(till Device) Why {
		if t.isSilent(till) {
			return GoneSilent
		}
		return ""
	})
}

func (t Tills) isSilent(till Device) bool { return t.now.Sub(till.Seen) > SilentAfter }

// check judges a branch's records of one kind from start up to end. otherDoubt judges a till that has none of them unsent.
func (t Tills) check(branch, kind string, start, end time.Time, otherDoubt func(Device) Why) Check {
	var check Check
	tills := t.Of(branch, kind)
	for _, till := range tills {
		waiting := till.backlogOf(kind)
		why := HasUnsent
		if !till.mayHaveMadeBefore(waiting, end) {
			why = otherDoubt(till)
		}
		if why != "" {
			check.Doubts = append(check.Doubts, Doubt{till, why, waiting})
		}
		for _, records := range till.Discarded {
			from, to := optionalTime(records.From), optionalTime(records.To)
			if records.Kind == kind && from != nil && to != nil && from.Before(end) && !to.Before(start) {
				check.Discards = append(check.Discards, Discard{till, records.Count, *from, *to})
			}
		}
	}
	switch {
	case len(check.Doubts) > 0:
		check.Verdict = InDoubt
	case t.partial || len(tills) == 0:
		check.Verdict = Unknown
	case len(check.Discards) > 0:
		check.Verdict = Discarded
	default:
		check.Verdict = Complete
	}
	return check
}

// mayHaveMadeBefore reports whether some unsent rows may be from before an instant. It
// asks both clocks, since nobody can tell whether the till's was already off when it made them.
func (d Device) mayHaveMadeBefore(rows Backlog, instant time.Time) bool {
	return rows.Count > 0 && (rows.Oldest == nil || rows.Oldest.Before(instant) || d.ByServiceClock(*rows.Oldest).Before(instant))
}
