package rawjson

import (
	"bytes"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unquoted returns a string's content, and nil for any other value. A lone
// surrogate becomes three bytes of its own, so different strings stay different.
func (v Value) Unquoted() []byte {
	if !v.IsString() {
		return nil
	}
	in := v[1 : len(v)-1]
	if bytes.IndexByte(in, '\\') < 0 {
		return in
	}
	out := make([]byte, 0, len(in))
	for len(in) > 0 {
		switch {
		case in[0] != '\\':
			out, in = append(out, in[0]), in[1:]
		case in[1] != 'u':
			out, in = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, in[1])]), in[2:]
		default:
			out, in = appendEscape(out, in)
		}
	}
	return out
}

// appendEscape moves one \uXXXX, or one surrogate pair, from in to out.
func appendEscape(out, in []byte) (longer, rest []byte) {
	r := codeUnit(in)
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(out, r), in[6:]
	}
	if bytes.HasPrefix(in[6:], []byte(`\u`)) {
		if pair := utf16.DecodeRune(r, codeUnit(in[6:])); pair != utf8.RuneError {
			return utf8.AppendRune(out, pair), in[12:]
		}
	}
	return append(out, 0xED, 0x80|byte(r>>6&0x3F), 0x80|byte(r&0x3F)), in[6:]
}

func codeUnit(escape []byte) rune {
	unit, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // Compact checked the digits.
	return rune(unit)
}

// Text returns a string's content, if v is a string of whole Unicode characters.
func (v Value) Text() (string, bool) {
	content := v.Unquoted()
	return string(content), v.IsString() && utf8.Valid(content)
}

// Whole returns a number's value if it is whole and fits, however it is spelled: 1, 1.0, 1e0.
func (v Value) Whole() (int64, bool) {
	if !v.IsNumber() {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return n, true
	}
	digits, exponent := v.decimal()
	if exponent.Sign() < 0 || exponent.Cmp(big.NewInt(19)) > 0 {
		return 0, false
	}
	n, err := strconv.ParseInt(digits+strings.Repeat("0", int(exponent.Int64())), 10, 64)
	return n, err == nil
}

// maxExponentChars bounds work that is quadratic. A number with a longer
// exponent is never whole, and equals only its own spelling.
const maxExponentChars = 100

// decimal spells a number in the one way that has no needless zero: digits × 10^exponent.
func (v Value) decimal() (digits string, exponent *big.Int) {
	mantissa, power, _ := strings.Cut(strings.ToLower(string(v)), "e")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits = strings.TrimRight(padded, "0")
	if digits == "" {
		return "0", new(big.Int)
	}
	if len(power) > maxExponentChars {
		return string(v), big.NewInt(-1)
	}
	exponent = big.NewInt(int64(len(padded) - len(digits) - len(fraction)))
	if written, ok := new(big.Int).SetString(power, 10); ok {
		exponent.Add(exponent, written)
	}
	if negative {
		digits = "-" + digits
	}
	return digits, exponent
}

// Shortest spells a number with no needless digit: 7.0 and 0.7e1 are "7". It has an
// exponent only if it would otherwise need over 40 zeros.
func (v Value) Shortest() string {
	const maxZeros = 40
	digits, exponent := v.decimal()
	if strings.ContainsAny(digits, "eE") {
		return digits
	}
	if exponent.CmpAbs(big.NewInt(int64(maxZeros+len(digits)))) > 0 || exponent.Int64() > maxZeros {
		return digits + "e" + exponent.String()
	}
	shift := int(exponent.Int64())
	if shift >= 0 {
		return digits + strings.Repeat("0", shift)
	}
	unsigned := strings.TrimPrefix(digits, "-")
	padded := strings.Repeat("0", max(0, 1-shift-len(unsigned))) + unsigned
	return digits[:len(digits)-len(unsigned)] + padded[:len(padded)+shift] + "." + padded[len(padded)+shift:]
}
