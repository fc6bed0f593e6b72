package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/decision"
)

// Decisions is the format in which blocks and lifts are kept outside the table.
var Decisions = decision.Format[Decision]{Noun: "a block", Prefix: "decisions/blocks/", Version: 1}

// Decision is the latest block or lift of one target.
type Decision struct {
	Account string `json:"account"`
	block
	Lifted bool `json:"lifted,omitempty"`
}

// Name implements decision.Decision.
func (d Decision) Name() string {
	return Decisions.Prefix + decision.Hash(d.Account, d.Subject, strconv.FormatBool(d.ByAdmin)) + ".json"
}

// Replaces implements decision.Decision. The latest stands.
func (d Decision) Replaces(held Decision) bool { return d.At > held.At }

func (bs blocks) after(d Decision) blocks {
	bs = slices.DeleteFunc(slices.Clone(bs), func(b block) bool { return b.target == d.target })
	if !d.Lifted {
		bs = append(bs, d.block)
	}
	slices.SortStableFunc(bs, func(a, b block) int { return cmp.Compare(a.At, b.At) })
	return bs
}

// decide keeps what choose decides in the archive, and then applies it to the table.
// Whoever loses a race does both again, so the two end up the same.
func (s Service) decide(ctx context.Context, account string, choose func(blocks) ([]Decision, error)) error {
	return s.RetryIfStale(ctx, func() error {
		held, rev, err := s.ofAccount(ctx, account)
		if err != nil {
			return err
		}
		decided, err := choose(held)
		if err != nil {
			return err
		}
		for i, d := range decided {
			d.Account = account
			if decided[i], err = s.keep(ctx, d); err != nil {
				return err
			}
		}
		return s.apply(ctx, account, held, rev, decided...)
	})
}

// keep dates a new decision after the one that it replaces, whatever the clock says, and stores it.
func (s Service) keep(ctx context.Context, d Decision) (Decision, error) {
	last, err := Decisions.Read(ctx, s.Archive, d.Name())
	if err != nil && !errors.Is(err, store.ErrNoObject) && !errors.Is(err, store.ErrDamaged) {
		return d, fmt.Errorf("read the record of a block: %w", err)
	}
	if last == d {
		return d, nil
	}
	d.At = max(s.Now().UnixMilli(), last.At+1)
	return d, Decisions.Keep(ctx, s.Archive, d)
}

// Repeat puts a kept block or lift in force again. It also mends blocks that are damaged in the table.
func (s Service) Repeat(ctx context.Context, kept Decision) error {
	return s.RetryIfStale(ctx, func() error {
		held, rev, err := s.ofAccount(ctx, kept.Account)
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
		latest, err := Decisions.Read(ctx, s.Archive, kept.Name()) // Someone may have decided otherwise since kept was read.
		if err != nil {
			return err
		}
		return s.apply(ctx, kept.Account, held, rev, latest)
	})
}
