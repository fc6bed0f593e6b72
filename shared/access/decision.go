package access

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/decision"
)

// Decisions is the format in which blocks and lifts are kept outside the table.
var Decisions = decision.Format[Decision]{Noun: "a block", Prefix: "decisions/blocks/", Version: 1, InSeries: true}

// Decision is a block or a lift of one target.
type Decision struct {
	Account string `json:"account"`
	block
	Lifted bool  `json:"lifted,omitempty"`
	KeptAt int64 `json:"keptAt"` // In milliseconds. It is after At if the block was asked for again.
}

// Name implements decision.Decision.
func (d Decision) Name() string {
	return Decisions.NameInSeries(decision.Hash(d.Account, d.Subject, strconv.FormatBool(d.ByAdmin)), d.KeptAt)
}

// Replaces implements decision.Decision. Each has a name of its own.
func (Decision) Replaces(Decision) bool { return false }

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

func (s Service) keep(ctx context.Context, d Decision) (Decision, error) {
	return Decisions.Append(ctx, s.Archive, s.Now(), func(at int64) Decision {
		dated := d
		dated.At, dated.KeptAt = cmp.Or(d.At, at), at
		return dated
	})
}

// Repeat puts a kept block or lift in force again. It also mends blocks that are damaged in the table.
func (s Service) Repeat(ctx context.Context, kept Decision) error {
	return s.RetryIfStale(ctx, func() error {
		held, rev, err := s.ofAccount(ctx, kept.Account)
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
		latest, err := Decisions.ReadLast(ctx, s.Archive, kept.Name()) // Someone may have decided otherwise since kept was read.
		if err != nil {
			return err
		}
		return s.apply(ctx, kept.Account, held, rev, latest)
	})
}
