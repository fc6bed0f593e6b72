package console

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/report"
)

const (
	// maxColumns holds a year of days.
	maxColumns = 366
	// seriesColours is how many colours assets/charts.css has.
	seriesColours = 6
)

// windowStyle says how the columns of one sort of window are named and spaced.
type windowStyle struct {
	name, label, sublabel string // Layouts.
	next                  func(time.Time) time.Time
	// maxEmpty is the longest run of empty windows that is drawn as such. A
	// longer one becomes a break, or one wrong clock would squeeze out the rest.
	maxEmpty int
}

var windowStyles = map[report.Window]windowStyle{
	report.Hour:  {weekdayLayout + ", 15:04 Z07:00", "15:04", "2 Jan", func(t time.Time) time.Time { return t.Add(time.Hour) }, 48},
	report.Day:   {weekdayLayout, "Mon", "2 Jan", func(t time.Time) time.Time { return t.AddDate(0, 0, 1) }, 31},
	report.Month: {"January 2006", "Jan", "2006", func(t time.Time) time.Time { return t.AddDate(0, 1, 0) }, 6},
}

// plot is the figures that a chart is drawn from.
type plot struct {
	window report.Window
	points []point
	// starts are windows that are drawn even if they have no point.
	starts []time.Time
	// series names what the points are of, in the order in which they get colours.
	series []string
	// sideBySide is for values that cannot be added up, such as averages. Others are stacked.
	sideBySide bool
	format     func(amount.Amount) string
}

// point is one series' value in the window that begins at start.
type point struct {
	start  time.Time
	series int
	value  amount.Amount
}

// chart has a column for each window, and a part of it for each series. Lengths are in per cent.
type chart struct {
	Title, Caption string
	Tabs           []tab
	Legend         []string // By colour. Empty if only one series is drawn.
	Lines          []gridLine
	Columns        []column
	Cut            bool // Earlier windows are left out.
}

type column struct {
	slot
	Href, Tip       string
	Label, Sublabel string // Under it, if its slot is labelled.
	Parts           []columnPart
	Outside         bool // It is not in the chosen period, and is drawn for comparison.
	Open            bool // It is not final.
	Break           bool // It stands for many empty windows.

	start  time.Time
	values [seriesColours]amount.Amount
}

// columnPart is one colour's share of a column. A negative value hangs below the zero line.
type columnPart struct {
	Colour                   int
	Tip                      string
	Left, Width, Top, Height float64

	low, high float64 // As values.
}

func (p plot) draw() chart {
	columns := p.columns()
	c := chart{Legend: p.legend(), Columns: columns[max(len(columns)-maxColumns, 0):], Cut: len(columns) > maxColumns}
	for i, place := range slotsOf(len(c.Columns)) {
		c.Columns[i].slot = place
		p.fill(&c.Columns[i], c.Legend)
	}
	c.scale()
	return c
}

// legend names the colours. Stacked series that get no colour of their own share the last one.
func (p plot) legend() []string {
	switch {
	case len(p.series) < 2:
		return nil
	case len(p.series) > seriesColours && !p.sideBySide:
		return append(slices.Clone(p.series[:seriesColours-1]), "Others")
	default:
		return p.series[:min(len(p.series), seriesColours)]
	}
}

// columns returns the windows that have values, and the empty ones between them.
func (p plot) columns() (columns []column) {
	byStart := map[int64]column{}
	for _, start := range p.starts {
		byStart[start.Unix()] = column{start: start}
	}
	for _, pt := range p.points {
		col := byStart[pt.start.Unix()]
		if colour := min(pt.series, seriesColours-1); colour == pt.series || !p.sideBySide {
			col.values[colour] = col.values[colour].Add(pt.value)
		}
		col.start = pt.start
		byStart[pt.start.Unix()] = col
	}
	starts := slices.Sorted(maps.Keys(byStart))
	for _, start := range starts[max(len(starts)-maxColumns-1, 0):] {
		if len(columns) > 0 {
			columns = append(columns, windowStyles[p.window].between(columns[len(columns)-1].start, byStart[start].start)...)
		}
		columns = append(columns, byStart[start])
	}
	return columns
}

func (s windowStyle) between(last, next time.Time) (empty []column) {
	for start := s.next(last); start.Before(next); start = s.next(start) {
		if len(empty) == s.maxEmpty {
			return []column{{Break: true}}
		}
		empty = append(empty, column{start: start})
	}
	return empty
}

// fill gives a column its words and its parts.
func (p plot) fill(col *column, legend []string) {
	style := windowStyles[p.window]
	name := col.start.Format(style.name)
	col.Tip, col.Label, col.Sublabel = name, col.start.Format(style.label), col.start.Format(style.sublabel)
	var total amount.Amount
	var above, below float64
	for colour, exact := range col.values {
		if exact.Sign() == 0 {
			continue
		}
		value := approximately(exact)
		part := columnPart{Colour: colour, Left: col.Left, Width: col.Width, low: below + min(value, 0), high: below}
		if value > 0 {
			part.low, part.high = above, above+value
		}
		if p.sideBySide {
			part.Width /= float64(max(len(legend), 1))
			part.Left += part.Width * float64(colour)
		} else {
			above, below = max(above, part.high), min(below, part.low)
		}
		if legend != nil {
			part.Tip = name + ", " + legend[colour] + ": " + p.format(exact)
		}
		col.Parts, total = append(col.Parts, part), total.Add(exact)
	}
	if !p.sideBySide || legend == nil && col.Parts != nil {
		col.Tip += ": " + p.format(total)
	}
}

// scale draws the grid, and sizes the columns' parts to it.
func (c *chart) scale() {
	var least, most float64
	for _, col := range c.Columns {
		for _, part := range col.Parts {
			least, most = min(least, part.low), max(most, part.high)
		}
	}
	grid := axisOver(least, most)
	c.Lines = grid.lines()
	for _, col := range c.Columns {
		for i := range col.Parts {
			part := &col.Parts[i]
			part.Top, part.Height = grid.top(part.high), grid.top(part.low)-grid.top(part.high)
		}
	}
}

// approximately is for drawing, and never for a figure that is shown.
func approximately(a amount.Amount) float64 {
	value, _ := strconv.ParseFloat(a.String(), 64) // It is a decimal number.
	return value
}
