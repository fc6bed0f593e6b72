package amount

import (
	"math/big"
	"strings"
)

// zeroMark is the first byte of the sortable form of 0.
const zeroMark = 0x80

// Sortable returns the stored form of an amount: bytes that sort as amounts do.
// The first is zeroMark plus the number of digits in the scaled number. Those digits
// follow without their last zeros, and then a 0 byte. A negative amount has the
// first byte less that number, and all the other bits turned over.
func (a Amount) Sortable() string {
	if a.Sign() == 0 {
		return string([]byte{zeroMark})
	}
	digits := a.digits()
	out := append([]byte{byte(zeroMark + a.Sign()*len(digits))}, strings.TrimRight(digits, "0")+"\x00"...) //nolint:gosec // No sum has 127 digits.
	for i := 1; a.Sign() < 0 && i < len(out); i++ {
		out[i] = ^out[i]
	}
	return string(out)
}

// CutSortable reads the sortable form at the start of text, and returns what follows it.
func CutSortable(text string) (a Amount, rest string, ok bool) {
	if text == "" || text[0] == zeroMark {
		return Amount{}, text[min(1, len(text)):], text != ""
	}
	length, flip := int(text[0])-zeroMark, byte(0)
	if length < 0 {
		length, flip = -length, 0xff
	}
	end := 1 + strings.IndexByte(text[1:], flip)
	if end == 0 || end-1 > length {
		return Amount{}, "", false
	}
	digits := []byte(text[1:end])
	for i := range digits {
		digits[i] ^= flip
	}
	n, ok := new(big.Int).SetString(string(digits)+strings.Repeat("0", length-len(digits)), 10)
	if ok && flip != 0 {
		n.Neg(n)
	}
	return Amount{n}, text[end+1:], ok
}

// Low64 returns the scaled number modulo 2^64. That of a sum is the sum of those of its parts.
func (a Amount) Low64() uint64 {
	return new(big.Int).And(a.value(), new(big.Int).SetUint64(1<<64-1)).Uint64()
}
