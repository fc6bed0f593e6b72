package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// seriesColours is how many colours assets/tills.css has for branches. The last stands for all further ones.
const seriesColours = 6

// dayChart draws one currency's takings, with a column for each day and a part
// of it for each branch. As in chart, lengths are in per cent.
type dayChart struct {
	Currency string
	Caption  string
	Legend   []string // The branches, by colour. Empty if only one is drawn.
	Lines    []gridLine
	Columns  []dayColumn
}

type dayColumn struct {
	slot
	Href, Tip    string
	Weekday, Day string // Of the label under it, if it has one.
	Outside      bool   // It is not in the chosen period, and is drawn for comparison.
	Parts        []columnPart
}

// columnPart is one colour's share of a day. A day on which refunds outweigh sales hangs below the zero line.
type columnPart struct {
	Colour      int
	Top, Height float64

	low, high float64 // In money.
}

// dayCharts draws the days drawn, of which the chosen ones stand out.
func (v *visit) dayCharts(frame shopFrame, days []shop.Day, drawn, chosen dates) (charts []dayChart) {
	totals := totalsOf(days)
	for _, total := range totals[:min(len(totals), maxShownCurrencies)] {
		chart := dayChart{Currency: total.Currency, Caption: drawn.name(time.Time{})}
		byDate := map[string][]shop.Day{}
		var branches []string
		for _, day := range days {
			if day.Currency == total.Currency {
				byDate[day.Date], branches = append(byDate[day.Date], day), append(branches, day.Branch)
			}
		}
		branches = slices.Compact(slices.Sorted(slices.Values(branches)))
		chart.Legend = legendOf(branches)
		slots := slotsOf(drawn.count())
		for date := range drawn.each() {
			column := columnOf(date, byDate[date.Format(time.DateOnly)], branches, slots[len(chart.Columns)])
			column.Href, column.Outside = v.takingsLink(frame, dates{date, date}), date.Before(chosen.from)
			chart.Columns = append(chart.Columns, column)
		}
		chart.scale()
		charts = append(charts, chart)
	}
	return charts
}

func legendOf(branches []string) []string {
	switch {
	case len(branches) < 2:
		return nil
	case len(branches) > seriesColours:
		return append(slices.Clone(branches[:seriesColours-1]), "Other branches")
	default:
		return branches
	}
}

// columnOf stacks one date's takings. branches is sorted, and gives each its colour.
func columnOf(date time.Time, days []shop.Day, branches []string, place slot) dayColumn {
	var byColour [seriesColours]amount.Amount
	var total amount.Amount
	var currency string
	for _, day := range days {
		position, _ := slices.BinarySearch(branches, day.Branch)
		colour := min(position, seriesColours-1)
		byColour[colour], total, currency = byColour[colour].Add(day.Total), total.Add(day.Total), day.Currency
	}
	column := dayColumn{slot: place, Tip: strings.TrimSpace(fmt.Sprintf("%s: %s %s", date.Format(weekdayLayout), money(total).Text, currency))}
	if place.Labelled {
		column.Weekday, column.Day = date.Format("Mon"), date.Format("2 Jan")
	}
	var above, below float64
	for colour, sum := range byColour {
		value, _ := strconv.ParseFloat(sum.String(), 64) // It is a decimal number.
		if value > 0 {
			column.Parts = append(column.Parts, columnPart{Colour: colour, low: above, high: above + value})
			above += value
		} else if value < 0 {
			column.Parts = append(column.Parts, columnPart{Colour: colour, low: below + value, high: below})
			below += value
		}
	}
	return column
}

// scale draws the grid, and sizes the columns' parts to it.
func (c *dayChart) scale() {
	var least, most float64
	for _, column := range c.Columns {
		for _, part := range column.Parts {
			least, most = min(least, part.low), max(most, part.high)
		}
	}
	grid := axisOver(least, most)
	c.Lines = grid.lines()
	for _, column := range c.Columns {
		for i := range column.Parts {
			part := &column.Parts[i]
			part.Top, part.Height = grid.top(part.high), grid.top(part.low)-grid.top(part.high)
		}
	}
}
