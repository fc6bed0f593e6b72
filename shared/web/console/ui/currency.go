package ui

import (
	"strings"

	iso "golang.org/x/text/currency"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
)

// MaxShownCurrencies is how many currencies get a headline and a chart. The table has all.
const MaxShownCurrencies = 4

// usualDecimals is for a label that is no ISO 4217 code.
const usualDecimals = 2

// Currency is the label that a device gave its money: a code, a sign, or "" for none.
type Currency string

// format writes a sum with the currency's own decimals, and with more if it has them. It never rounds.
func (c Currency) format(a amount.Amount) string {
	decimals := usualDecimals
	if unit, err := iso.ParseISO(string(c)); err == nil {
		decimals, _ = iso.Standard.Rounding(unit)
	}
	return a.Format(decimals)
}

func (c Currency) Money(a amount.Amount) Figure {
	return Figure{Text: groupThousands(c.format(a)), Negative: a.Sign() < 0}
}

func (c Currency) Cell(a amount.Amount) spreadsheet.Cell { return spreadsheet.Decimal(c.format(a)) }

func (c Currency) WithLabel(a amount.Amount) string {
	return strings.TrimSpace(c.Money(a).Text + " " + string(c))
}

// InTitle ends the title of a chart.
func (c Currency) InTitle() string {
	if c == "" {
		return ""
	}
	return ", in " + string(c)
}
