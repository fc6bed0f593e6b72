package ui

import (
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

const (
	// These two spaces are as wide as a digit and as a decimal point.
	digitSpace = "\u2007"
	pointSpace = "\u2008"
	// MaxUnreadChars is how much is shown of a value that is no amount.
	MaxUnreadChars = 40
)

// Figure is a sum of money or a quantity, as pages show it.
type Figure struct {
	Text     string // Such as -1,234.50. Empty if there is none.
	Negative bool
	// Unread means that the till's value is no number, or is too large to add. Text is then as it was sent.
	Unread bool
}

// Quantity shows an amount that is not money.
func Quantity(a amount.Amount) Figure {
	return Figure{Text: groupThousands(a.String()), Negative: a.Sign() < 0}
}

// FigureOf shows a till's value as money or as a quantity.
func FigureOf(value rawjson.Value, format func(amount.Amount) Figure) Figure {
	if a, ok := amount.ParseMoney(value); ok {
		return format(a)
	}
	return Figure{Text: Cut(MaxUnreadChars, ShortTextOf(value)), Unread: !value.Absent()}
}

// groupThousands puts commas into the whole part of a decimal number.
func groupThousands(number string) string {
	firstDigit := len(number) - len(strings.TrimPrefix(number, "-"))
	whole, _, _ := strings.Cut(number, ".")
	for i := len(whole) - 3; i > firstDigit; i -= 3 {
		number = number[:i] + "," + number[i:]
	}
	return number
}

// AlignPoints pads one column of a table, so that its decimal points line up when it is aligned to the right.
func AlignPoints[Row any](rows []Row, column func(*Row) *Figure) {
	decimals := func(f *Figure) int {
		_, fraction, _ := strings.Cut(f.Text, ".")
		return len(fraction)
	}
	var figures []*Figure
	most := 0
	for i := range rows {
		if f := column(&rows[i]); f.Text != "" && !f.Unread {
			figures, most = append(figures, f), max(most, decimals(f))
		}
	}
	for _, f := range figures {
		has := decimals(f)
		if has == 0 && most > 0 {
			f.Text += pointSpace
		}
		f.Text += strings.Repeat(digitSpace, most-has)
	}
}
