package access

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// MaxReasonChars bounds the reason for a block.
	MaxReasonChars = 1000
	// maxBlockBytes bounds the text of an account's blocks by owners, and apart from
	// that of those by admins. So they fit one item, and an owner cannot leave an admin no room.
	maxBlockBytes = 150 << 10
	// blockOverhead is what a block takes beside its text.
	blockOverhead = 40
)

// target is what a block stops in its account. An owner's block and an admin's of one sub are two blocks.
type target struct {
	Subject string `cbor:"1,keyasint,omitempty" json:"sub,omitempty"` // Empty is the whole account.
	ByAdmin bool   `cbor:"2,keyasint,omitempty" json:"byAdmin,omitempty"`
}

// stops reports whether a block of t refuses a token.
func (t target) stops(holder auth.Principal) bool {
	if t.Subject == "" {
		return !holder.SeesAll()
	}
	return t.Subject == Subject(holder.Subject) && (t.ByAdmin || holder.Role == auth.Device)
}

// block is what is stored of a block.
type block struct {
	target
	Reason string `cbor:"3,keyasint,omitempty" json:"reason,omitempty"`
	By     string `cbor:"4,keyasint"           json:"by"`
	At     int64  `cbor:"5,keyasint"           json:"at"` // In milliseconds.
}

// blocks is those that are in force in one account, oldest first. They are one item, which a request reads whole.
type blocks []block

func (bs blocks) has(t target) bool {
	return slices.ContainsFunc(bs, func(b block) bool { return b.target == t })
}

// refusal returns the error for a token that is blocked. It leaves out the reason, which a thief would read.
func (bs blocks) refusal(holder auth.Principal) error {
	i := slices.IndexFunc(bs, func(b block) bool { return b.stops(holder) })
	if i < 0 {
		return nil
	}
	what, who := "this sign-in", "the account's owner"
	if bs[i].Subject == "" {
		what = "this account"
	} else if holder.Role == auth.Device {
		what = "this device"
	}
	if bs[i].ByAdmin {
		who = "an admin of the service"
	}
	return apierr.New(http.StatusForbidden, wire.CodeBlocked, "%s is blocked; %s can lift the block", what, who)
}

func (bs blocks) hasRoomFor(added block) bool {
	size := 0
	for _, b := range append(slices.Clip(bs), added) {
		if b.ByAdmin == added.ByAdmin {
			size += len(b.Subject) + len(b.Reason) + len(b.By) + blockOverhead
		}
	}
	return size <= maxBlockBytes
}

// Block is a block as it is listed.
type Block struct {
	Subject string `json:"sub,omitempty"` // Empty is the whole account.
	Reason  string `json:"reason"`
	By      string `json:"by"`
	At      string `json:"at"`
	ByAdmin bool   `json:"byAdmin,omitempty"`

	Time time.Time `json:"-"` // At, as a time.
}

// BlockList is an account's blocks, oldest first.
type BlockList struct {
	Blocks []Block `json:"blocks"`
}

// List returns the blocks that are in force in an account.
func (s Service) List(ctx context.Context, account string) (BlockList, error) {
	held, _, err := s.ofAccount(ctx, account)
	list := BlockList{Blocks: []Block{}}
	for _, b := range held {
		at := time.UnixMilli(b.At)
		list.Blocks = append(list.Blocks, Block{Subject: b.Subject, Reason: b.Reason, By: b.By, At: wire.FormatTime(at), ByAdmin: b.ByAdmin, Time: at})
	}
	return list, err
}

// targetOf checks that who may name sub. An empty one is the whole account.
func targetOf(who auth.Principal, sub string) (target, error) {
	if sub == "" && !who.Administers() {
		return target{}, apierr.Forbidden("give the sub of a device; only an admin blocks a whole account, or lifts that block")
	}
	if !utf8.ValidString(sub) {
		return target{}, apierr.BadRequest("sub is not valid UTF-8")
	}
	return target{Subject: Subject(sub), ByAdmin: who.Administers()}, nil
}

// Block blocks a sub in the account that who acts for, or with no sub the whole account. The first block stands.
func (s Service) Block(ctx context.Context, who auth.Principal, sub, reason string) error {
	t, err := targetOf(who, sub)
	if err != nil {
		return err
	}
	if t.stops(who) {
		return apierr.BadRequest("%q is your own sub, so you could not lift this block", t.Subject)
	}
	if reason = strings.TrimSpace(reason); reason == "" || utf8.RuneCountInString(reason) > MaxReasonChars || !utf8.ValidString(reason) {
		return apierr.BadRequest("reason must be text of 1 to %d characters", MaxReasonChars)
	}
	added := block{target: t, Reason: reason, By: who.Name()}
	err = s.decide(ctx, who.Account, func(held blocks) ([]Decision, error) {
		if i := slices.IndexFunc(held, func(b block) bool { return b.target == t }); i >= 0 {
			return []Decision{{block: held[i]}}, nil
		}
		if !held.hasRoomFor(added) {
			return nil, apierr.TooLarge("account %q has as many blocks as it can hold; lift some, or give a shorter reason", who.Account)
		}
		return []Decision{{block: added}}, nil
	})
	if err == nil {
		s.Log.InfoContext(ctx, "blocked", "account", who.Account, "blocked", t.Subject, "by", who.Name())
	}
	return err
}

// Lift ends the blocks of a sub, or with no sub that of the whole account. Where there is none, it succeeds.
func (s Service) Lift(ctx context.Context, who auth.Principal, sub string) error {
	t, err := targetOf(who, sub)
	if err != nil {
		return err
	}
	byOwner, byAdmin := target{Subject: t.Subject}, target{Subject: t.Subject, ByAdmin: true}
	err = s.decide(ctx, who.Account, func(held blocks) (lifts []Decision, _ error) {
		if !who.Administers() && held.has(byAdmin) {
			return nil, apierr.Forbidden("an admin blocked %q, and only an admin can lift that block", t.Subject)
		}
		// A lift is kept even if the table lacks the block, which a restore may have taken and a repeat would bring back.
		for _, lifted := range slices.Compact([]target{byOwner, t}) {
			lifts = append(lifts, Decision{block: block{target: lifted, By: who.Name()}, Lifted: true})
		}
		return lifts, nil
	})
	if err == nil {
		s.Log.InfoContext(ctx, "block lifted", "account", who.Account, "blocked", t.Subject, "by", who.Name())
	}
	return err
}
