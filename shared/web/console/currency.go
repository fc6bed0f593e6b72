package console

import (
	"strings"

	iso "golang.org/x/text/currency"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
)

// usualDecimals is for a label that is no ISO 4217 code.
const usualDecimals = 2

// currency is the label that a device gave its money: a code, a sign, or "" for none.
type currency string

// format writes a sum with the currency's own decimals, and with more if it has them. It never rounds.
func (c currency) format(a amount.Amount) string {
	decimals := usualDecimals
	if unit, err := iso.ParseISO(string(c)); err == nil {
		decimals, _ = iso.Standard.Rounding(unit)
	}
	return a.Format(decimals)
}

func (c currency) money(a amount.Amount) figure {
	return figure{Text: groupThousands(c.format(a)), Negative: a.Sign() < 0}
}

func (c currency) cell(a amount.Amount) spreadsheet.Cell { return spreadsheet.Decimal(c.format(a)) }

func (c currency) withLabel(a amount.Amount) string {
	return strings.TrimSpace(c.money(a).Text + " " + string(c))
}

// inTitle ends the title of a chart.
func (c currency) inTitle() string {
	if c == "" {
		return ""
	}
	return ", in " + string(c)
}
