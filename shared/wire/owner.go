package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// OwnerTag returns the value of the owner's header, by which an outbox and the service agree on whose rows
// are being uploaded. Outbox files keep it, and clients in other languages compute it, so it must never change.
func OwnerTag(account, branch string) string {
	sum := sha256.Sum256([]byte(escaped(account) + "|" + escaped(branch)))
	return hex.EncodeToString(sum[:16])
}

func escaped(name string) string {
	var out []byte
	for _, c := range []byte(name) {
		if c == '|' || c == '%' || c < ' ' {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
