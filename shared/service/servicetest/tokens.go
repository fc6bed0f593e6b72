package servicetest

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// The routes of pairing and blocks.
const (
	MakeCode  = "POST /v1/pairings"
	Pair      = "POST " + wire.PairPath
	Renew     = "POST " + wire.RenewPath
	AddBlock  = "POST /v1/blocks"
	LiftBlock = "POST /v1/blocks:lift"
	WhoAmI    = "GET " + wire.WhoAmIPath
)

// SignedWorld is a world with real tokens and a log.
type SignedWorld struct {
	*World
	trust                       auth.Config
	Logged                      bytes.Buffer
	Till, Owner, Auditor, Admin string
}

func (w *SignedWorld) Token(sub string, role auth.Role, account string) string {
	token, err := w.trust.Sign(auth.Principal{Subject: sub, Role: role, Account: account, Branch: "north"}, Began.AddDate(9, 0, 0))
	w.Must(err)
	return token
}

// IsBlocked checks that a request is refused as blocked, without the block's reason.
func (w *SignedWorld) IsBlocked(token, line string) {
	w.Helper()
	reply := w.Expect(http.StatusForbidden, token, line, "{}")
	w.Has(reply, `"code":"blocked"`)
	w.Lacks(reply, "stolen")
}

// NewSignedWorld returns a new world with a token for each role.
func NewSignedWorld(t *testing.T) *SignedWorld {
	w := &SignedWorld{World: New(t)}
	w.trust = auth.Config{Secrets: []string{strings.Repeat("s", auth.MinSecretBytes)}, Now: w.Now}
	var err error
	w.Verifier, err = auth.New(w.trust)
	w.Must(err)
	w.Signer, w.Log = w.trust.Signer(), slog.New(slog.NewJSONHandler(&w.Logged, nil))
	w.Till, w.Owner = w.Token("till-1", auth.Device, "acme"), w.Token("ann", auth.Owner, "acme")
	w.Auditor, w.Admin = w.Token("sam", auth.Auditor, ""), w.Token("root", auth.Admin, "acme")
	return w
}

// Pairing is the body of a request to pair a device.
func Pairing(code, deviceID string) string {
	return fmt.Sprintf(`{"code":%q,"deviceId":%q}`, code, deviceID)
}
