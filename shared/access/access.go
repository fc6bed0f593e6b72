// Package access lets a device in, by pairing, and shuts a token out, by a block.
package access

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service/deps"
)

// maxSubjectChars is how much of a sub is stored, shown and compared.
const maxSubjectChars = 256

// Service holds the pairing codes and the blocks of every account.
type Service struct {
	deps.Deps
	// Signer is nil where only an issuer is trusted, so that pairing is off.
	Signer auth.Signer
	// Renewer, if set, signs renewals in its place.
	Renewer auth.Signer
	// Cache is shared by all that one process does. Without one, blocks are read for each request.
	Cache *Cache
}

// Subject cuts a sub down to what is stored of it.
func Subject(sub string) string { return fmt.Sprintf("%.*s", maxSubjectChars, sub) }

// checkLine refuses text that is too long, or not one line of valid text.
func checkLine(what, text string, mostChars int) error {
	if utf8.RuneCountInString(text) > mostChars || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return apierr.BadRequest("%s must be one line of at most %d characters", what, mostChars)
	}
	return nil
}
