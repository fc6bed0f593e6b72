// Package chart lays out the console's column charts.
package chart

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

const (
	// MaxColumns holds a year of days.
	MaxColumns = 366
	// SeriesColours is how many colours ui/assets/charts.css has.
	SeriesColours = 6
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
	report.Hour:  {ui.WeekdayLayout + ", 15:04 Z07:00", "15:04", "2 Jan", func(t time.Time) time.Time { return t.Add(time.Hour) }, 48},
	report.Day:   {ui.WeekdayLayout, "Mon", "2 Jan", func(t time.Time) time.Time { return t.AddDate(0, 0, 1) }, 31},
	report.Month: {"January 2006", "Jan", "2006", func(t time.Time) time.Time { return t.AddDate(0, 1, 0) }, 6},
}

// WindowName names the window that begins at start.
func WindowName(window report.Window, start time.Time) string {
	return start.Format(windowStyles[window].name)
}

// Plot is the figures that a chart is drawn from.
type Plot struct {
	Window report.Window
	Points []Point
	// Starts are windows that are drawn even if they have no point.
	Starts []time.Time
	// Series names what the points are of, in the order in which they get colours.
	Series []string
	// SideBySide is for values that cannot be added up, such as averages. Others are stacked.
	SideBySide bool
	Format     func(amount.Amount) string
}

// Point is one series' value in the window that begins at start.
type Point struct {
	Start  time.Time
	Series int
	Value  amount.Amount
}

// Chart has a column for each window, and a part of it for each series. Lengths are in per cent.
type Chart struct {
	Title, Caption string
	Tabs           []ui.Tab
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

	Start  time.Time
	values [SeriesColours]amount.Amount
}

// columnPart is one colour's share of a column. A negative value hangs below the zero line.
type columnPart struct {
	Colour                   int
	Tip                      string
	Left, Width, Top, Height float64

	low, high float64 // As values.
}

func (p Plot) Draw() Chart {
	columns := p.columns()
	c := Chart{Legend: p.legend(), Columns: columns[max(len(columns)-MaxColumns, 0):], Cut: len(columns) > MaxColumns}
	for i, place := range slotsOf(len(c.Columns)) {
		c.Columns[i].slot = place
		p.fill(&c.Columns[i], c.Legend)
	}
	c.scale()
	return c
}

// legend names the colours. Stacked series that get no colour of their own share the last one.
func (p Plot) legend() []string {
	switch {
	case len(p.Series) < 2:
		return nil
	case len(p.Series) > SeriesColours && !p.SideBySide:
		return append(slices.Clone(p.Series[:SeriesColours-1]), "Others")
	default:
		return p.Series[:min(len(p.Series), SeriesColours)]
	}
}

// columns returns the windows that have values, and the empty ones between them.
func (p Plot) columns() (columns []column) {
	byStart := map[int64]column{}
	for _, start := range p.Starts {
		byStart[start.Unix()] = column{Start: start}
	}
	for _, pt := range p.Points {
		col := byStart[pt.Start.Unix()]
		if colour := min(pt.Series, SeriesColours-1); colour == pt.Series || !p.SideBySide {
			col.values[colour] = col.values[colour].Add(pt.Value)
		}
		col.Start = pt.Start
		byStart[pt.Start.Unix()] = col
	}
	starts := slices.Sorted(maps.Keys(byStart))
	for _, start := range starts[max(len(starts)-MaxColumns-1, 0):] {
		if len(columns) > 0 {
			columns = append(columns, windowStyles[p.Window].between(columns[len(columns)-1].Start, byStart[start].Start)...)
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
		empty = append(empty, column{Start: start})
	}
	return empty
}

// fill gives a column its words and its parts.
func (p Plot) fill(col *column, legend []string) {
	style := windowStyles[p.Window]
	name := col.Start.Format(style.name)
	col.Tip, col.Label, col.Sublabel = name, col.Start.Format(style.label), col.Start.Format(style.sublabel)
	var total amount.Amount
	var above, below float64
	for colour, exact := range col.values {
		if exact.Sign() == 0 {
			continue
		}
		value := Approximately(exact)
		part := columnPart{Colour: colour, Left: col.Left, Width: col.Width, low: below + min(value, 0), high: below}
		if value > 0 {
			part.low, part.high = above, above+value
		}
		if p.SideBySide {
			part.Width /= float64(max(len(legend), 1))
			part.Left += part.Width * float64(colour)
		} else {
			above, below = max(above, part.high), min(below, part.low)
		}
		if legend != nil {
			part.Tip = name + ", " + legend[colour] + ": " + p.Format(exact)
		}
		col.Parts, total = append(col.Parts, part), total.Add(exact)
	}
	if !p.SideBySide || legend == nil && col.Parts != nil {
		col.Tip += ": " + p.Format(total)
	}
}

// scale draws the grid, and sizes the columns' parts to it.
func (c *Chart) scale() {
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

// Approximately is for drawing, and never for a figure that is shown.
func Approximately(a amount.Amount) float64 {
	value, _ := strconv.ParseFloat(a.String(), 64) // It is a decimal number.
	return value
}
