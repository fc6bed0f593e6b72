// Package spreadsheet writes CSV that is safe to open in a spreadsheet.
package spreadsheet

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Cell is one field, already quoted for CSV.
type Cell string

// Text makes a cell of text that a user chose. Text that a spreadsheet would
// run as a formula gets an apostrophe in front. So does text that begins with
// an apostrophe, so that no two names look alike.
func Text(text string) Cell {
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@'＝＋－＠") == 0 {
		text = "'" + text
	}
	// encoding/csv leaves a semicolon bare, and many spreadsheets begin a new cell there.
	if strings.ContainsAny(text, ",;\"\t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return Cell(text)
}

// Decimal makes a cell of a number that the service formatted, such as -12.50.
// It keeps its minus sign, so it must never be given a user's text.
func Decimal(number string) Cell { return Cell(number) }

// Int makes a cell of a whole number.
func Int(n int64) Cell { return Cell(strconv.FormatInt(n, 10)) }

// Bool makes a cell that says true or false.
func Bool(value bool) Cell { return Cell(strconv.FormatBool(value)) }

// Writer writes rows. The first error is kept, and Flush returns it.
type Writer struct{ out *bufio.Writer }

// NewWriter starts a table by writing its row of headings.
func NewWriter(w io.Writer, headings ...string) Writer {
	cells := make([]Cell, len(headings))
	for i, heading := range headings {
		cells[i] = Text(heading)
	}
	writer := Writer{bufio.NewWriter(w)}
	writer.Row(cells...)
	return writer
}

// Row writes one row.
func (w Writer) Row(cells ...Cell) {
	for i, cell := range cells {
		if i > 0 {
			_ = w.out.WriteByte(',') // bufio keeps the error for Flush.
		}
		_, _ = w.out.WriteString(string(cell))
	}
	_ = w.out.WriteByte('\n')
}

// Flush writes what is buffered, and returns the first error of any write.
func (w Writer) Flush() error { return w.out.Flush() }
