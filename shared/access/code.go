package access

import (
	"crypto/rand"
	"strings"
	"unicode"
)

const (
	// codeAlphabet is Crockford's base 32, which lacks the letters that look like digits.
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	// codeChars gives 50 random bits, which cannot be guessed in CodeLife. So a wrong try needs no limiter.
	codeChars = 10
)

var lookalikes = strings.NewReplacer("O", "0", "I", "1", "L", "1")

func randomChars(n int) string {
	chars := make([]byte, n)
	_, _ = rand.Read(chars) // It never fails.
	for i, random := range chars {
		chars[i] = codeAlphabet[int(random)%len(codeAlphabet)]
	}
	return string(chars)
}

// spellCode parts a code in two, for reading out.
func spellCode(code string) string { return code[:codeChars/2] + "-" + code[codeChars/2:] }

// readCode undoes what people and keyboards do to a code: letter case, lookalikes, spaces and any kind of dash.
func readCode(typed string) string {
	return lookalikes.Replace(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Dash, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(r)
	}, typed))
}
