package outbox

import "crypto/rand"

// localIDRandomChars is 80 bits: a billion ids with one label have under one
// chance in a million of holding a pair that collides.
const localIDRandomChars = 16

// NewLocalID returns a local_id for a record that no other device
// makes, and that this device never makes again, even after a reinstall. A counter
// is not enough, because all the tills of a branch share one set of ids.
//
// The id is the label, a hyphen and 16 random letters and digits, such as
// "R-0007-K3QF7ZP2M6XW4HTB". The label is for people to search by, such as the
// number on the receipt. It may be empty, and has at most 111 characters, since
// the service takes ids of 128.
//
// Call it once for each record, and store the id with the record: the same sale
// under a second id counts twice.
func NewLocalID(label string) string {
	random := rand.Text()[:localIDRandomChars]
	if label == "" {
		return random
	}
	return label + "-" + random
}
