package amount

import (
	"math/big"
	"regexp"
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

var (
	number = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$`)
	limit  = powerOfTen(maxWholeDigits + Places)
)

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
	if n, err := strconv.ParseInt(text, 10, 32); err == nil { // Most values end here.
		return Whole(n), true
	}
	match := number.FindStringSubmatch(text)
	if match == nil || match[2]+match[3] == "" {
		return Amount{}, false
	}
	sign, whole, fraction := match[1], match[2], match[3]
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return Amount{}, true
	}
	exponent, _ := strconv.ParseInt(match[4], 10, 30) // No exponent gives 0, and a huge one the nearest that fits.
	wholeDigits := len(digits) - len(fraction) + int(exponent)
	if wholeDigits > maxWhole {
		return Amount{}, false
	}
	keep := wholeDigits + decimals
	if keep < 0 {
		return Amount{}, true
	}
	digits += strings.Repeat("0", max(0, keep-len(digits)))
	n, _ := new(big.Int).SetString("0"+digits[:keep], 10)
	// As text, "5" is exactly a half, and any greater fraction sorts after it.
	dropped := strings.TrimRight(digits[keep:], "0")
	if dropped > "5" || dropped == "5" && n.Bit(0) == 1 {
		n.Add(n, big.NewInt(1))
	}
	if sign == "-" {
		n.Neg(n)
	}
	return Amount{n.Mul(n, powerOfTen(Places-decimals))}, true
}
