package report

import (
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
)

// figure is what has been read for one row of an answer.
type figure struct {
	total    tally.Count
	skipped  int64
	overflow bool
	// details has the rows by value. For Min, Max and Latest it has only the first.
	details map[string]int64
}

// addDetail returns true if the cell's further details are of no use.
func (f *figure) addDetail(m *meter.Meter, detail string, rows int64) (settled bool) {
	if rows <= 0 {
		return false // A void was read a moment before its record.
	}
	if f.details == nil {
		f.details = map[string]int64{}
	}
	if m.Aggregate == meter.Unique || m.Aggregate == meter.Percentiles {
		f.details[detail] += rows
		return false
	}
	for held := range f.details {
		detail = min(detail, held)
	}
	clear(f.details)
	f.details[detail] = rows
	return true
}

// Percentiles is the values at three ranks.
type Percentiles struct {
	P50 amount.Amount `json:"p50"`
	P95 amount.Amount `json:"p95"`
	P99 amount.Amount `json:"p99"`
}

// value works out the aggregate. It is nil if no row had a usable value.
func (f *figure) value(m *meter.Meter) (*amount.Amount, *Percentiles) {
	if f.total.Rows <= 0 {
		return nil, nil
	}
	switch m.Aggregate {
	case meter.Count:
		return new(amount.Whole(f.total.Rows)), nil
	case meter.Sum:
		return &f.total.Sum, nil
	case meter.Avg:
		return new(f.total.Sum.Div(f.total.Rows)), nil
	case meter.Unique:
		return new(amount.Whole(int64(len(f.details)))), nil
	}
	sorted := slices.Sorted(maps.Keys(f.details))
	switch {
	case len(sorted) == 0:
		return nil, nil
	case m.Aggregate != meter.Percentiles:
		return new(m.ValueIn(sorted[0])), nil
	}
	var all int64
	for _, rows := range f.details {
		all += rows
	}
	at := func(percent int64) amount.Amount {
		i := 0
		for rank := (all*percent + 99) / 100; rank > f.details[sorted[i]]; i++ {
			rank -= f.details[sorted[i]]
		}
		return m.ValueIn(sorted[i])
	}
	ranks := &Percentiles{at(50), at(95), at(99)}
	return &ranks.P50, ranks
}
