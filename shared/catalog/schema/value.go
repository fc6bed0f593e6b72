package schema

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// maxNumberChars bounds a number's digits and its exponent, since 1e999999999 takes long to expand.
const maxNumberChars = 400

var decimalText = regexp.MustCompile(`^([+-]?)0*(\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func typeOf(v rawjson.Value) Type {
	switch v[0] {
	case '"':
		return String
	case '{':
		return object
	case '[':
		return array
	case 't', 'f':
		return Boolean
	case 'n':
		return null
	}
	return Number
}

// Read returns a value as a type. A string that holds a number or a boolean is read as one. It returns nil if the value is not of the type.
func Read(v rawjson.Value, as Type) rawjson.Value {
	if len(v) == 0 {
		return nil
	}
	switch is := typeOf(v); {
	case is == as:
		return v
	case as == Integer:
		if n := Read(v, Number); n != nil && isWhole(n) {
			return n
		}
	case is == String && as == Number:
		text := string(v.Unquoted())
		if parts := decimalText.FindStringSubmatch(text); parts != nil && strings.ContainsAny(strings.TrimSuffix(text, parts[4]), "0123456789") {
			return rawjson.Value(strings.TrimPrefix(parts[1], "+") + max(parts[2], "0") + parts[3] + parts[4])
		}
	case is == String && as == Boolean:
		if truth, ok := v.Bool(); ok {
			return rawjson.Value(strconv.FormatBool(truth))
		}
	}
	return nil
}

func isWhole(number rawjson.Value) bool {
	if _, ok := number.Whole(); ok {
		return true
	}
	shortest := strings.ToLower(number.Shortest())
	return !strings.Contains(shortest, ".") && !strings.Contains(shortest, "e-")
}

// exactly returns a JSON number's value, or nil if it is too long, large or small to work with.
func exactly(number rawjson.Value) *big.Rat {
	_, power, _ := strings.Cut(strings.ToLower(string(number)), "e")
	exponent, _ := strconv.ParseInt(power, 10, 32) // No exponent gives 0, and a huge one the nearest that fits.
	if len(number) > maxNumberChars || max(exponent, -exponent) > maxNumberChars {
		return nil
	}
	n, _ := new(big.Rat).SetString(string(number))
	return n
}

// bits returns how long a number is once its exponent is spelled out.
func bits(n *big.Rat) int { return n.Num().BitLen() + n.Denom().BitLen() }

func (r numberRule) allows(n *big.Rat) bool {
	switch r.keyword {
	case "minimum":
		return n.Cmp(r.n) >= 0
	case "maximum":
		return n.Cmp(r.n) <= 0
	case "exclusiveMinimum":
		return n.Cmp(r.n) > 0
	case "exclusiveMaximum":
		return n.Cmp(r.n) < 0
	}
	return new(big.Rat).Quo(n, r.n).IsInt()
}
