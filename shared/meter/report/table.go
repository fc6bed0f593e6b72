package report

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
)

// maxValues bounds the distinct values that one page of a unique or a percentiles meter holds in memory.
const maxValues = 1_000_000

// rowKey is a row's place in an account's answer.
type rowKey struct {
	window int64
	group  tally.Group // Of the chosen paths only.
}

func (a rowKey) compare(b rowKey) int {
	return cmp.Or(cmp.Compare(a.window, b.window), cmp.Compare(a.group, b.group))
}

// table gathers the first rows after a place, in memory that does not grow with the number of groups.
type table struct {
	meter *meter.Meter
	by    []int   // The positions of the chosen paths in the meter's.
	after *rowKey // Nil is the start.
	want  int

	rows   map[rowKey]*figure
	last   *rowKey // If set, no later row is wanted.
	values int
}

// empty returns a table that gathers the same rows.
func (t *table) empty() *table {
	return &table{meter: t.meter, by: t.by, after: t.after, want: t.want, last: t.last, rows: map[rowKey]*figure{}}
}

func (t *table) sortedKeys() []rowKey { return slices.SortedFunc(maps.Keys(t.rows), rowKey.compare) }

// row returns the figure at a key, or nil if that row is not wanted.
func (t *table) row(key rowKey) *figure {
	if f := t.rows[key]; f != nil {
		return f
	}
	if len(t.rows) >= 2*t.want {
		keys := t.sortedKeys()
		for _, late := range keys[t.want:] {
			t.values -= len(t.rows[late].details)
			delete(t.rows, late)
		}
		t.last = &keys[t.want-1]
	}
	if t.after != nil && key.compare(*t.after) <= 0 || t.last != nil && key.compare(*t.last) > 0 {
		return nil
	}
	t.rows[key] = &figure{}
	return t.rows[key]
}

// project returns the chosen values of a stored group.
func (t *table) project(group tally.Group) (chosen tally.Group) {
	values := group.Values()
	for _, i := range t.by {
		if group == tally.Overflow || i >= len(values) {
			chosen += tally.Null
		} else {
			chosen += values[i]
		}
	}
	return chosen
}

// read adds one ledger's counts.
func (t *table) read(ctx context.Context, s *ledger.Snapshot, c Calendar) error {
	return Walk(ctx, s, t.meter.ID, c, func(window int64, e tally.Entry) Step {
		if t.last != nil && window > t.last.window {
			return Stop
		}
		group, part, detail := e.Key.Split()
		f := t.row(rowKey{window, t.project(group)})
		if f == nil {
			return NextCell
		}
		f.overflow = f.overflow || group == tally.Overflow
		switch part {
		case tally.Total:
			f.total = f.total.Plus(e.Count)
		case tally.Skipped:
			f.skipped += e.Rows
		default:
			return t.addDetail(f, detail, e.Rows)
		}
		return NextCount
	})
}

func (t *table) addDetail(f *figure, detail string, rows int64) Step {
	before := len(f.details)
	if _, held := f.details[detail]; !held && t.values >= maxValues {
		f.overflow = true
		return NextCell
	}
	settled := f.addDetail(t.meter, detail, rows)
	if t.values += len(f.details) - before; settled {
		return NextCell
	}
	return NextCount
}

// merge adds the rows of another ledger.
func (t *table) merge(other *table) {
	if other.last != nil && (t.last == nil || other.last.compare(*t.last) < 0) {
		t.last = other.last // The other has dropped its part of any later row.
		maps.DeleteFunc(t.rows, func(key rowKey, _ *figure) bool { return key.compare(*t.last) > 0 })
	}
	for _, key := range other.sortedKeys() {
		f, more := t.row(key), other.rows[key]
		if f == nil {
			continue
		}
		f.total, f.skipped, f.overflow = f.total.Plus(more.total), f.skipped+more.skipped, f.overflow || more.overflow
		for detail, rows := range more.details {
			t.addDetail(f, detail, rows)
		}
	}
}
