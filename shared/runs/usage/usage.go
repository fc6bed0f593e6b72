// Package usage counts runs, events and steps by month.
package usage

import (
	"strconv"
	"time"
)

// Basis says whose clock decides an event's month.
type Basis string

// The two bases.
const (
	Occurred Basis = "occurred" // The device's.
	Received Basis = "received" // The service's, when it first stored the event. Invoices use this.
)

// Cell names one month on one basis, by the basis's first letter and the month:
// "o2026-03" or "r2026-03".
type Cell string

// CellOf names a month, given as 2026-03.
func CellOf(basis Basis, month string) Cell { return Cell(string(basis[:1]) + month) }

// At names the UTC month of an instant in the years 0000 to 9999.
func At(basis Basis, millis int64) Cell {
	year, month, _ := time.UnixMilli(millis).UTC().Date()
	// This is fmt's "%04d-%02d", which would be slow for every event. The leading 1 keeps the zeros.
	digits := strconv.Itoa(1_000_000 + year*100 + int(month))
	yyyy, mm := digits[1:5], digits[5:]
	return Cell(string(basis[:1]) + yyyy + "-" + mm)
}

// Basis returns the cell's basis.
func (c Cell) Basis() Basis {
	if c[0] == Received[0] {
		return Received
	}
	return Occurred
}

// Month returns the cell's month, as 2026-03.
func (c Cell) Month() string { return string(c[1:]) }

// Totals is what is counted.
type Totals struct {
	Runs   int64 `json:"runs"   cbor:"1,keyasint,omitempty"`
	Events int64 `json:"events" cbor:"2,keyasint,omitempty"`
	Steps  int64 `json:"steps"  cbor:"3,keyasint,omitempty"`
}

// Plus returns the sum of t and other.
func (t Totals) Plus(other Totals) Totals {
	return Totals{t.Runs + other.Runs, t.Events + other.Events, t.Steps + other.Steps}
}

// Tally is totals by cell. It holds no empty cell.
type Tally map[Cell]Totals

// Add adds to one cell.
func (t Tally) Add(cell Cell, totals Totals) {
	if sum := t[cell].Plus(totals); sum == (Totals{}) {
		delete(t, cell)
	} else {
		t[cell] = sum
	}
}

// AddAll adds another tally.
func (t Tally) AddAll(other Tally) {
	for cell, totals := range other {
		t.Add(cell, totals)
	}
}

// Subtract takes another tally away.
func (t Tally) Subtract(other Tally) {
	for cell, o := range other {
		t.Add(cell, Totals{-o.Runs, -o.Events, -o.Steps})
	}
}
