// Package amount is exact arithmetic on money and quantities, to twelve decimal places.
package amount

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
)

// Places is how many decimal places an amount has.
const Places = 12

// Amount is a decimal number of any size. The zero value is 0, and no method changes its receiver.
type Amount struct{ scaled *big.Int } // Times 10^Places.

var zero = new(big.Int)

func (a Amount) value() *big.Int {
	if a.scaled == nil {
		return zero
	}
	return a.scaled
}

func powerOfTen(n int) *big.Int {
	const mostInAWord = 18
	if n <= mostInAWord {
		return big.NewInt(int64(math.Pow10(n))) // A float holds these exactly.
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

var one = powerOfTen(Places)

// Whole returns a whole number as an amount.
func Whole(n int64) Amount { return Amount{new(big.Int).Mul(big.NewInt(n), one)} }

// Add returns a + b.
func (a Amount) Add(b Amount) Amount {
	switch {
	case b.Sign() == 0:
		return a
	case a.Sign() == 0:
		return b
	}
	return Amount{new(big.Int).Add(a.scaled, b.scaled)}
}

// Neg returns -a.
func (a Amount) Neg() Amount {
	if a.Sign() == 0 {
		return a
	}
	return Amount{new(big.Int).Neg(a.scaled)}
}

// Mul returns a × b, rounded half to even.
func (a Amount) Mul(b Amount) Amount {
	return Amount{roundedQuotient(new(big.Int).Mul(a.value(), b.value()), one)}
}

// Div returns a ÷ n, rounded half to even. n must be positive.
func (a Amount) Div(n int64) Amount { return Amount{roundedQuotient(a.value(), big.NewInt(n))} }

// Round rounds half to even, to up to twelve decimal places.
func (a Amount) Round(decimals int) Amount { return a.roundTo(powerOfTen(Places - decimals)) }

// Coarse rounds to within half a percent, and to one of 350 values for each power of ten.
func (a Amount) Coarse() Amount {
	const kept = 3
	digits := a.digits()
	if len(digits) < kept {
		return a
	}
	step := int64(1)
	if digits >= "5" {
		step = 5
	} else if digits >= "2" {
		step = 2
	}
	unit := powerOfTen(len(digits) - kept)
	return a.roundTo(unit.Mul(unit, big.NewInt(step)))
}

func (a Amount) roundTo(unit *big.Int) Amount {
	n := roundedQuotient(a.value(), unit)
	return Amount{n.Mul(n, unit)}
}

// roundedQuotient divides by a positive number, and rounds half to even.
func roundedQuotient(n, by *big.Int) *big.Int {
	quotient, rest := new(big.Int).QuoRem(n, by, new(big.Int))
	if half := rest.Abs(rest).Lsh(rest, 1).Cmp(by); half > 0 || half == 0 && quotient.Bit(0) == 1 {
		quotient.Add(quotient, big.NewInt(int64(n.Sign())))
	}
	return quotient
}

// Scaled returns a × 10^decimals, rounded half to even.
func (a Amount) Scaled(decimals int) *big.Int {
	return roundedQuotient(a.value(), powerOfTen(Places-decimals))
}

// Sign returns -1, 0 or 1.
func (a Amount) Sign() int { return a.value().Sign() }

// Cmp returns -1, 0 or 1, as a is below, equal to or above b.
func (a Amount) Cmp(b Amount) int { return a.value().Cmp(b.value()) }

// digits spells the size of the scaled number.
func (a Amount) digits() string { return strings.TrimPrefix(a.value().String(), "-") }

// String spells the amount with no needless decimals: "-3010", "1.5".
func (a Amount) String() string { return a.Format(0) }

// Money spells the amount with two decimals, or more if it has them: "5210.50", "0.125".
func (a Amount) Money() string { return a.Format(2) }

// Format spells the amount with so many decimals, or more if it has them.
func (a Amount) Format(minDecimals int) string {
	digits := a.digits()
	digits = strings.Repeat("0", max(0, Places+1-len(digits))) + digits
	whole, decimals := digits[:len(digits)-Places], digits[len(digits)-Places:]
	text := strings.TrimSuffix(whole+"."+decimals[:minDecimals]+strings.TrimRight(decimals[minDecimals:], "0"), ".")
	if a.Sign() < 0 {
		return "-" + text
	}
	return text
}

// MarshalJSON gives String as a JSON string, which no reader turns into a float.
func (a Amount) MarshalJSON() ([]byte, error) { return json.Marshal(a.String()) }
