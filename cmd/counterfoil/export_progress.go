package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/counterfoil/counterfoil/cmd/internal/export"
)

// exportBar redraws one line of a terminal, and writes nothing to a log.
type exportBar struct {
	w     io.Writer
	width int // Of the line on the screen.
}

// newExportBar is told if the rows go to the same terminal, where a bar would garble them.
func newExportBar(w io.Writer, showsRows bool) *exportBar {
	if showsRows || !writesToTerminal(w) {
		w = io.Discard
	}
	return &exportBar{w: w}
}

func (b *exportBar) draw(totals export.Totals) {
	cells := strings.Repeat("#", min(max(totals.Percent, 0), 100)*barCells/100)
	if cells == "" { // How much is left is not known, so a mark moves along the bar.
		cells = strings.Repeat(" ", totals.Pages%barCells) + ">"
	}
	line := fmt.Sprintf("[%-*s] %s read", barCells, cells, countOfRows(totals.Rows))
	b.width = len(line)
	fmt.Fprint(b.w, "\r", line)
}

func (b *exportBar) clear() { fmt.Fprint(b.w, "\r", strings.Repeat(" ", b.width), "\r") }
