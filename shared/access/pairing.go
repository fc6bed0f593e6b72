package access

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/decision"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// CodeLife is how long a pairing code can be used.
	CodeLife = 15 * time.Minute
	// tokenLife lets a till that is used for one season a year come back by itself.
	tokenLife = 400 * 24 * time.Hour
	// maxNameChars bounds the name that a paired device's sub begins with.
	maxNameChars = 64

	// subjectChars is how many random characters tell apart the devices of one name.
	subjectChars = 8
	// pairingsPartition holds the codes, each under its hash.
	pairingsPartition = "pairings"
	// tidyPerCode is how many stored codes each new one looks at, to delete those that have expired.
	tidyPerCode = 25
)

var (
	// ErrPairingOff refuses pairing in a deployment that has no secret.
	ErrPairingOff = apierr.New(http.StatusConflict, wire.CodePairingOff,
		"pairing is off, because this deployment trusts only an issuer's tokens and has no secret to sign with; devices sign in through that issuer")
	// errWrongCode is the same for every cause, so that it tells nothing about other people's codes.
	errWrongCode = apierr.New(http.StatusUnauthorized, wire.CodeUnauthorized,
		"this code is wrong, has been used, or is over 15 minutes old; check it, or ask for a new one")
)

// pairing is what is stored of a code.
type pairing struct {
	Account string `cbor:"1,keyasint"`
	Branch  string `cbor:"2,keyasint,omitempty"`
	Subject string `cbor:"3,keyasint"`
	Expires int64  `cbor:"4,keyasint"`           // In milliseconds.
	Device  string `cbor:"5,keyasint,omitempty"` // The hash of the deviceId that has used it.
}

var pairingFormat = codec.Kind[pairing]{Name: "pairing code", Version: 1}

func pairingKey(code string) store.Key {
	return store.Key{Partition: pairingsPartition, Sort: decision.Hash(code)}
}

// expired also holds for a code that was made by a clock which has since been put back.
func (p pairing) expired(now time.Time) bool {
	left := time.UnixMilli(p.Expires).Sub(now)
	return left <= 0 || left > 2*CodeLife
}

// Code is a new pairing code. It is shown once, since only its hash is stored.
type Code struct {
	Code      string `json:"code"`
	ExpiresAt string `json:"expiresAt"`
	Account   string `json:"account"`
	Branch    string `json:"branch"`
	Subject   string `json:"sub"` // That which the device will have.
}

// NewCode makes a code that pairs one device with the account and branch that who acts for.
func (s Service) NewCode(ctx context.Context, who auth.Principal, name string) (Code, error) {
	if s.Signer == nil {
		return Code{}, ErrPairingOff
	}
	name = cmp.Or(strings.TrimSpace(name), "device")
	if err := checkLine("name", name, maxNameChars); err != nil {
		return Code{}, err
	}
	if err := s.deleteExpiredCodes(ctx); err != nil {
		return Code{}, err
	}
	code, expires := randomChars(codeChars), s.Now().Add(CodeLife)
	p := pairing{Account: who.Account, Branch: who.Branch, Subject: name + "-" + strings.ToLower(randomChars(subjectChars)), Expires: expires.UnixMilli()}
	if err := pairingFormat.Put(ctx, s.Table, pairingKey(code), p, store.Absent); err != nil {
		return Code{}, fmt.Errorf("store a pairing code: %w", err)
	}
	s.Log.InfoContext(ctx, "pairing code made", "account", p.Account, "branch", p.Branch, "for", p.Subject, "by", who.Name())
	return Code{Code: spellCode(code), ExpiresAt: wire.FormatTime(expires), Account: p.Account, Branch: p.Branch, Subject: p.Subject}, nil
}

// Pair gives a token to the first device that brings a code, and again to that device alone.
func (s Service) Pair(ctx context.Context, req wire.PairRequest) (wire.Paired, error) {
	switch {
	case s.Signer == nil:
		return wire.Paired{}, ErrPairingOff
	case req.DeviceID == "":
		return wire.Paired{}, apierr.BadRequest("deviceId is missing; give random text that this device can send again if the reply is lost")
	}
	var holder auth.Principal
	key, device := pairingKey(readCode(req.Code)), decision.Hash(req.DeviceID)
	err := s.RetryIfStale(ctx, func() error {
		p, rev, err := pairingFormat.Get(ctx, s.Table, key)
		if err != nil {
			return fmt.Errorf("read a pairing code: %w", err)
		}
		if rev == store.Absent || p.expired(s.Now()) || cmp.Or(p.Device, device) != device {
			return errWrongCode
		}
		holder = auth.Principal{Subject: p.Subject, Account: p.Account, Branch: p.Branch, Role: auth.Device, Paired: true}
		if err := s.Check(ctx, holder); err != nil || p.Device == device {
			return err
		}
		p.Device = device
		return pairingFormat.Put(ctx, s.Table, key, p, rev)
	})
	if err != nil {
		return wire.Paired{}, err
	}
	s.Log.InfoContext(ctx, "device paired", "account", holder.Account, "branch", holder.Branch, "sub", holder.Subject)
	return s.issue(ctx, s.Signer, holder)
}

// Renew gives a paired device a fresh token, signed with the newest secret.
func (s Service) Renew(ctx context.Context, holder auth.Principal) (wire.Paired, error) {
	if s.Renewer != nil {
		return s.issue(ctx, s.Renewer, holder)
	}
	return s.issue(ctx, s.Signer, holder)
}

func (s Service) issue(ctx context.Context, sign auth.Signer, holder auth.Principal) (wire.Paired, error) {
	if sign == nil {
		return wire.Paired{}, ErrPairingOff
	}
	token, err := sign(ctx, holder, s.Now().Add(tokenLife))
	return wire.Paired{Token: token, Account: holder.Account, Branch: holder.Branch, Subject: holder.Subject}, err
}

func (s Service) deleteExpiredCodes(ctx context.Context) error {
	_, err := s.deleteCodes(ctx, store.Range{Partition: pairingsPartition, Limit: tidyPerCode}, func(p pairing) bool { return p.expired(s.Now()) })
	return err
}

// EraseCodes deletes the next page of the codes that an account had when its erasure was asked for.
func (s Service) EraseCodes(ctx context.Context, step erasing.Step) (erasing.Progress, error) {
	return s.deleteCodes(ctx, step.In(pairingsPartition), func(p pairing) bool {
		return p.Account == step.Account && step.Covers(time.UnixMilli(p.Expires).Add(-CodeLife))
	})
}

func (s Service) deleteCodes(ctx context.Context, r store.Range, due func(pairing) bool) (erasing.Progress, error) {
	erased, next, err := s.DeleteDue(ctx, r, func(item store.Item) bool {
		p, err := pairingFormat.Open(item)
		return err == nil && due(p)
	})
	if err != nil {
		return erasing.Progress{}, fmt.Errorf("delete pairing codes: %w", err)
	}
	return erasing.Progress{Erased: erased, Next: next}, nil
}
