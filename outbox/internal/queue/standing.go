package queue

import (
	"cmp"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// unsentRows selects the pending and stuck rows, by kind and age.
const unsentRows = `queued_events INDEXED BY by_age WHERE state IN ('pending', 'stalled', 'locked', 'rejected')`

// codeDamagedFile is reported for a damaged file, as one more stuck row of
// unknown kind and age. It stands for the rows that can no longer be counted.
const codeDamagedFile = "damaged_file"

// Standing reads what decides whether a report is due.
func (db *DB) Standing() (machine.Standing, error) {
	byState, err := db.CountByState()
	if err != nil {
		return machine.Standing{}, err
	}
	return db.standing(byState)
}

// standing reads no row's body.
func (db *DB) standing(byState map[policy.State]int) (machine.Standing, error) {
	s := machine.Standing{
		Pending: byState[policy.Pending], Discards: byState[policy.Discarded],
		Reasons: map[string]int{}, Oldest: map[string]int64{},
	}
	if errors.Is(db.Damage(), ErrDamaged) {
		s.Reasons[codeDamagedFile] = 1
	}
	var code string
	var n int
	err := db.Each(`SELECT code, count(*) FROM queued_events INDEXED BY by_code WHERE state IN ('stalled', 'locked', 'rejected') GROUP BY code`,
		nil, []any{&code, &n}, func() error {
			s.Reasons[cmp.Or(CutChars(code, wire.MaxReportCodeChars), "unknown")] += n
			return nil
		})
	// Each step finds the next kind's oldest row, since an unknown age sorts first.
	for kind, more := "", err == nil; more; {
		var age sql.NullInt64
		if more, err = db.First(`SELECT kind, age FROM `+unsentRows+` AND kind > ? ORDER BY kind, age`, []any{kind}, &kind, &age); more {
			s.Oldest[kind] = cmp.Or(age.Int64, machine.UnknownAge)
		}
	}
	return s, err
}

// Describe fills in the part of a report that comes from the file, and returns
// what the machine is to remember of it.
func (db *DB) Describe(rules machine.Rules, now time.Time, report *wire.DeviceReport) (said machine.Reported, err error) {
	standing, err := db.Standing()
	if err != nil {
		return said, err
	}
	report.Clock = now.Format("2006-01-02T15:04:05.000Z07:00")
	report.Pending = standing.Pending
	for _, n := range standing.Reasons {
		report.Stuck += n
	}
	report.Reasons = commonestReasons(standing.Reasons)
	ages := slices.Collect(maps.Values(standing.Oldest))
	if len(ages) > 0 && !slices.Contains(ages, machine.UnknownAge) && standing.Reasons[codeDamagedFile] == 0 {
		report.OldestUnsentAt = formatMillis(slices.Min(ages))
	}
	if report.Unsent, err = db.unsentByKind(standing.Oldest); err != nil {
		return said, err
	}
	if report.Discarded, err = db.discardedRecords(); err != nil {
		return said, err
	}
	report.Kinds, err = db.kindsHeld(rules, standing)
	return standing.AsOf(now.UnixMilli()), err
}

func formatMillis(millis int64) string { return wire.FormatTime(time.UnixMilli(millis)) }

// atMost returns the first n items.
func atMost[T any](items []T, n int) []T { return items[:min(len(items), n)] }

func commonestReasons(counts map[string]int) (reasons []wire.StuckReason) {
	for code, n := range counts {
		reasons = append(reasons, wire.StuckReason{Code: code, Count: n})
	}
	slices.SortFunc(reasons, func(a, b wire.StuckReason) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Code, b.Code)) })
	return atMost(reasons, wire.MaxReportReasons)
}

func (db *DB) unsentByKind(oldest map[string]int64) (unsent []wire.UnsentRows, err error) {
	var rows wire.UnsentRows
	err = db.Each(`SELECT kind, count(*) FROM `+unsentRows+` GROUP BY kind ORDER BY kind LIMIT ?`,
		[]any{wire.MaxReportKinds}, []any{&rows.Kind, &rows.Count}, func() error {
			if rows.OldestAt = ""; oldest[rows.Kind] != machine.UnknownAge {
				rows.OldestAt = formatMillis(oldest[rows.Kind])
			}
			unsent = append(unsent, rows)
			return nil
		})
	return unsent, err
}

// discardedRecords dates the latest discarded records one by one, latest first,
// and then the rest of each kind together.
func (db *DB) discardedRecords() (discarded []wire.DiscardedRecords, err error) {
	var records wire.DiscardedRecords
	var from, to int64
	err = db.Each(`WITH dated AS (
			SELECT key, kind, coalesce(occurred_at, queued_at) AS at FROM queued_events `+string(Discarded)+` AND kind <> 'event'
		), ranked AS (
			SELECT kind, at, min(row_number() OVER (ORDER BY at DESC, key DESC), ?1 + 1) AS place FROM dated
		) SELECT kind, count(*), min(at), max(at) FROM ranked GROUP BY place, kind ORDER BY place, kind LIMIT ?1 + ?2`,
		[]any{wire.MaxReportDiscards, wire.MaxReportKinds}, []any{&records.Kind, &records.Count, &from, &to}, func() error {
			records.From, records.To = formatMillis(from), formatMillis(to)
			discarded = append(discarded, records)
			return nil
		})
	return discarded, err
}

// kindsHeld returns the kinds of row that the file has held, and remembers them
// for when their rows are pruned. In a damaged file it looks only at the unsent
// rows, since a search of all rows might meet the damage and fail the report.
func (db *DB) kindsHeld(rules machine.Rules, standing machine.Standing) (kinds []string, err error) {
	err = db.Remember(rules, func(m *Memory) (err error) {
		present := slices.Collect(maps.Keys(standing.Oldest))
		if standing.Reasons[codeDamagedFile] == 0 {
			present, err = column[string](db, `SELECT DISTINCT kind FROM queued_events`)
		}
		m.NoteKinds(present...)
		kinds = atMost(m.Kinds, wire.MaxReportKinds)
		return err
	})
	return kinds, err
}

// CutChars returns the first n characters of text, for a field of a report.
func CutChars(text string, n int) string {
	chars := []rune(strings.TrimSpace(text))
	return string(chars[:min(n, len(chars))])
}
