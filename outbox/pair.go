package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// renewAfter is the age at which a paired device's token is renewed.
	renewAfter = 7 * 24 * time.Hour
	// renewEvery spaces the tries, whether they fail or a wrong clock makes every token look old.
	renewEvery = 6 * time.Hour
	// renewTimeout is how long an upload may wait for a renewal.
	renewTimeout = 10 * time.Second
)

// ErrWrongCode means that a pairing code is wrong, used or expired.
var ErrWrongCode = errors.New("this code is wrong, has been used, or is over 15 minutes old")

// processID stands for a device that names no id, so that it can repeat a pairing until it restarts.
var processID = sync.OnceValue(rand.Text)

// Pairing says whom a device was paired with.
type Pairing struct {
	Account string `json:"account"`
	Branch  string `json:"branch"`
	Subject string `json:"sub"`
	// Owner is for [Options]. After a restart, [OwnerOfToken] gives the same.
	Owner string `json:"owner"`
}

// Pair exchanges a code from the account's owner for this device's token, and saves
// that in store. If it fails for want of a reply, call it again with the same code.
// Of the options it uses URL, AllowHTTP, Transport and DeviceID.
func Pair(ctx context.Context, opts UploaderOptions, code string, store TokenStore) (Pairing, error) {
	body := entry.Marshal(wire.PairRequest{Code: code, DeviceID: cmp.Or(opts.DeviceID, processID())})
	paired, err := askForToken(ctx, opts, "", client.Request{Method: http.MethodPost, Path: wire.PairPath, Plain: body})
	if err != nil {
		return Pairing{}, err
	}
	if err := store.Save(ctx, paired.Token); err != nil {
		return Pairing{}, wrap(err, "save the token")
	}
	return Pairing{paired.Account, paired.Branch, paired.Subject, Owner(paired.Account, paired.Branch)}, nil
}

// askForToken makes one request that a paired device's token answers.
func askForToken(ctx context.Context, opts UploaderOptions, token string, r client.Request) (wire.Paired, error) {
	opts.Token = StaticToken(token)
	c, err := newClient(opts, policy.Default().RequestTimeout, time.Now)
	if err != nil {
		return wire.Paired{}, err
	}
	ex := c.Call(ctx, r)
	var paired wire.Paired
	if ex.Status == http.StatusOK && json.Unmarshal(ex.Body, &paired) == nil {
		if _, isPaired := issuedAt(paired.Token); isPaired {
			return paired, nil
		}
	}
	switch failure := ex.Failure(); failure.Code {
	case wire.CodeUnauthorized:
		return wire.Paired{}, ErrWrongCode
	case policy.CodeForeignReply:
		return wire.Paired{}, fmt.Errorf("something other than the service answered (HTTP %d); the network may be showing a login page, or the address is wrong", ex.Status)
	default:
		return wire.Paired{}, errors.New(failure.Message)
	}
}

// issuedAt returns when the service made a token, if it is a paired device's.
func issuedAt(token string) (at time.Time, isPaired bool) {
	var claims struct {
		jwt.RegisteredClaims
		Paired bool `json:"paired"`
	}
	if _, _, err := jwt.NewParser().ParseUnverified(client.BareToken(token), &claims); err != nil || !claims.Paired || claims.IssuedAt == nil {
		return at, false
	}
	return claims.IssuedAt.Time, true
}

// StoredToken is a source that reads store for each request, so a new token there needs
// no restart. It renews a paired device's token once a week. A renewal that fails
// holds up no upload, and while store cannot be read the last token is used.
// Of the options it uses URL, AllowHTTP and Transport.
func StoredToken(opts UploaderOptions, store TokenStore) TokenSource {
	return (&storedToken{opts: opts, store: store}).get
}

type storedToken struct {
	opts  UploaderOptions
	store TokenStore

	mu      sync.Mutex
	last    string
	triedAt time.Time
}

func (s *storedToken) get(ctx context.Context, _ string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if token, err := s.store.Load(ctx); err == nil {
		s.last = token
	} else if s.last == "" {
		return "", err
	}
	now := time.Now().Round(0) // The wall clock, which also runs while the device sleeps.
	if issued, isPaired := issuedAt(s.last); isPaired && now.Sub(issued).Abs() >= renewAfter && now.Sub(s.triedAt).Abs() >= renewEvery {
		s.triedAt = now
		s.renew(ctx)
	}
	return s.last, nil
}

func (s *storedToken) renew(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	renewed, err := askForToken(limited, s.opts, s.last, client.Request{Method: http.MethodPost, Path: wire.RenewPath})
	if err != nil {
		return
	}
	// The device may have been paired again meanwhile.
	if held, err := s.store.Load(ctx); err == nil && held == s.last && s.store.Save(ctx, renewed.Token) == nil {
		s.last = renewed.Token
	}
}
