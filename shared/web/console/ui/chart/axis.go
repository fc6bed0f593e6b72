package chart

import (
	"math"
	"strconv"
)

// The geometry that the console's column charts share. Lengths are in per
// cent, so a chart fits any width while its text keeps its size.

const (
	// leastColumns keeps a few columns from becoming a few slabs.
	leastColumns = 8
	mostLabels   = 14
	// columnShare is the part of its slot that a column fills.
	columnShare = 0.66
)

// slot is the place of one column.
type slot struct {
	Left, Width, Middle float64
	Labelled            bool
	Minor               bool // Its label is the first to go on a narrow screen.
}

// slotsOf places some columns side by side, and labels them from the last one back.
func slotsOf(columns int) []slot {
	pitch := 100 / float64(max(columns, leastColumns))
	margin := (100 - pitch*float64(columns)) / 2
	labelEvery := (columns + mostLabels - 1) / mostLabels
	slots := make([]slot, columns)
	for i := range slots {
		middle, width, fromEnd := margin+pitch*(float64(i)+0.5), pitch*columnShare, columns-1-i
		slots[i] = slot{Left: middle - width/2, Width: width, Middle: middle, Labelled: fromEnd%labelEvery == 0, Minor: fromEnd/labelEvery%3 != 0}
	}
	return slots
}

// axis is the vertical scale. It runs from step×lowest to step×highest.
type axis struct{ step, lowest, highest float64 }

type gridLine struct {
	Top   float64
	Label string
}

// axisOver returns an axis of about five steps that holds least, zero and most.
func axisOver(least, most float64) axis {
	step := gridStep(most - least)
	lowest := least / step // Not rounded, or one small refund would take a whole step of room.
	return axis{step, lowest, math.Ceil(max(most/step, lowest+1))}
}

// gridStep is the least of 1, 2, 5, 10, 20… that covers a range in five steps. A range under 1 gets 0.1, 0.2 and the like.
func gridStep(covered float64) float64 {
	exponent := 0
	if covered > 0 && covered < 1 {
		exponent = int(math.Log10(covered)) - 2
	}
	for ; ; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			if step := digit * math.Pow10(exponent); 5*step >= covered {
				return step
			}
		}
	}
}

// top is how far down the chart a value lies.
func (a axis) top(value float64) float64 {
	return 100 * (a.highest - value/a.step) / (a.highest - a.lowest)
}

func (a axis) lines() (lines []gridLine) {
	for n := int(a.lowest); n <= int(a.highest); n++ {
		value := float64(n) * a.step
		lines = append(lines, gridLine{a.top(value), shortNumber(value)})
	}
	return lines
}

func shortNumber(value float64) string {
	units := []string{"", "k", "M", "B", "T"}
	for len(units) > 1 && math.Abs(value) >= 1000 {
		value, units = value/1000, units[1:]
	}
	return strconv.FormatFloat(value, 'f', -1, 32) + units[0]
}
