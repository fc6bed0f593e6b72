// Package auth turns a bearer token into who is asking, and says what they may do.
package auth

import (
	"context"
	"errors"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// MaxNameChars bounds an account and a branch, which become parts of keys.
const MaxNameChars = 128

// ErrUnavailable means that a token could not be judged, because its keys could
// not be fetched. Calling that a bad token would park every device's backlog.
var ErrUnavailable = errors.New("the token's keys cannot be reached")

// Verifier judges tokens. Any error but ErrUnavailable means a bad token. Its
// text is safe to show to the sender and to log: it never holds the token.
type Verifier interface {
	Verify(ctx context.Context, token string) (Principal, error)
}

// Role is what a token's holder may do.
type Role string

// The roles.
const (
	Device  Role = "device"
	Owner   Role = "owner"
	Auditor Role = "auditor"
	Admin   Role = "admin"
)

// Principal is the holder of a verified token. Only an auditor or an admin can
// have an empty Account.
type Principal struct {
	Subject string
	Account string
	Branch  string
	Role    Role
	// Paired is set if the service gave the token to a device for a pairing code. Only such a token is renewed.
	Paired bool
}

// uploads reports whether p may upload and check runs.
func (p Principal) uploads() bool { return p.Role == Device || p.Manages() }

// Reads reports whether p may read its own account.
func (p Principal) Reads() bool { return p.Role == Owner || p.SeesAll() }

// Manages reports whether p may set products and void movements.
func (p Principal) Manages() bool { return p.Role == Owner || p.Role == Admin }

// SeesAll reports whether p may read every account and the review feed.
func (p Principal) SeesAll() bool { return p.Role == Auditor || p.Role == Admin }

// Administers reports whether p may decide flags and erase.
func (p Principal) Administers() bool { return p.Role == Admin }

// OwnerTag returns the value of the Counterfoil-Owner header for p.
func (p Principal) OwnerTag() string { return wire.OwnerTag(p.Account, p.Branch) }
