package wire

import "strings"

// The kinds of row that every deployment has. Any kind but KindEvent is a kind of record.
const (
	KindEvent    = "event"
	KindSale     = "sale"
	KindMovement = "stock-movement"
)

// MaxNameChars bounds the name of a kind or a meter.
const MaxNameChars = 40

// ValidName reports whether name can be a kind's or a meter's: a lower-case
// letter, and then letters, digits and dashes.
func ValidName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return name != "" && len(name) <= MaxNameChars && strings.Contains(letters, name[:1]) &&
		strings.Trim(name, letters+"0123456789-") == ""
}
