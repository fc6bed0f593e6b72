package amount

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

const (
	maxWholeDigits = 24
	// MoneyPlaces is the decimal places of takings and stock, which have fewer whole digits too.
	MoneyPlaces         = 6
	maxMoneyWholeDigits = 15
)

var limit = powerOfTen(maxWholeDigits + Places)

// Parse reads a JSON number, or a JSON string that holds one, and rounds it half
// to even. It returns false for any other value, and for a size of 10^24 or more.
func Parse(v rawjson.Value) (Amount, bool) {
	a, ok := parse(v, Places, maxWholeDigits)
	return a, ok && a.InRange()
}

// ParseMoney is Parse for takings and stock: to six places, and under 10^15.
func ParseMoney(v rawjson.Value) (Amount, bool) { return parse(v, MoneyPlaces, maxMoneyWholeDigits) }

// InRange reports whether the amount's size is under 10^24.
func (a Amount) InRange() bool { return a.value().CmpAbs(limit) < 0 }

// parse works on the digits as text. A till may send 1e999999999, which a decimal
// library would expand in full before it could round it.
func parse(v rawjson.Value, decimals, maxWhole int) (Amount, bool) {
	text := string(v)
	if v.IsString() {
		text = string(v.Unquoted())
	}
	number, ok := split(text)
	digits := strings.TrimLeft(number.digits, "0")
	if !ok || digits == "" {
		return Amount{}, ok
	}
	wholeDigits := len(digits) + number.exponent
	if wholeDigits > maxWhole {
		return Amount{}, false
	}
	keep := wholeDigits + decimals
	if keep < 0 {
		return Amount{}, true
	}
	keep = min(keep, len(digits))
	n, _ := new(big.Int).SetString(cmp.Or(digits[:keep], "0"), 10)
	// As text, "5" is exactly a half, and any greater fraction sorts after it.
	dropped := strings.TrimRight(digits[keep:], "0")
	if dropped > "5" || dropped == "5" && n.Bit(0) == 1 {
		n.Add(n, big.NewInt(1))
	}
	if number.negative {
		n.Neg(n)
	}
	return Amount{n.Mul(n, powerOfTen(Places+wholeDigits-keep))}, true
}

// decimal is digits × 10^exponent.
type decimal struct {
	negative bool
	digits   string
	exponent int
}

// split reads a number as JSON spells it, and also with a plus sign, leading zeros or no whole part.
func split(text string) (number decimal, ok bool) {
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		power := text[i+1:]
		if _, size := cutSign(power); !isDigits(size) {
			return number, false
		}
		exponent, _ := strconv.ParseInt(power, 10, 30) // A huge one gives the nearest that fits.
		text, number.exponent = text[:i], int(exponent)
	}
	number.negative, text = cutSign(text)
	whole, fraction, hasPoint := strings.Cut(text, ".")
	number.digits, number.exponent = whole+fraction, number.exponent-len(fraction)
	return number, isDigits(number.digits) && hasPoint == (fraction != "")
}

func cutSign(text string) (negative bool, rest string) {
	if rest, negative = strings.CutPrefix(text, "-"); !negative {
		rest = strings.TrimPrefix(text, "+")
	}
	return negative, rest
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
