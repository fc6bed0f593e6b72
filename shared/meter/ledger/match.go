package ledger

import (
	"cmp"
	"context"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Match posts whatever makes the ledger equal to another. Any writer at work must post to both at once.
func (l Ledger) Match(ctx context.Context, d deps.Deps, other Ledger) error {
	return d.RetryIfStale(ctx, func() error {
		head, err := l.Head(ctx, d.Table, 0) // Everyone uses this head, so that only one posts the difference.
		if err != nil {
			return err
		}
		before, beforeErr := l.Stamp(ctx, d.Table)
		lacks, wantErr := other.Posted(ctx, d)
		has, hasErr := l.Posted(ctx, d)
		after, afterErr := l.Stamp(ctx, d.Table)
		if err := cmp.Or(beforeErr, wantErr, hasErr, afterErr); err != nil {
			return err
		}
		if before != after {
			return store.ErrStale
		}
		if lacks.Subtract(has); len(lacks) == 0 {
			return nil
		}
		var tx store.Tx
		head.Post(&tx, Change{Tally: lacks})
		return d.Table.Transact(ctx, tx)
	})
}

// Posted returns the sum of all that has been posted.
func (l Ledger) Posted(ctx context.Context, d deps.Deps) (sum tally.Tally, err error) {
	err = l.Read(ctx, d, func(s *Snapshot) error {
		sum = tally.Tally{}
		return s.Scan(ctx, tally.MeterID(0).First(), "\xff", func(e tally.Entry) tally.Key {
			if level := e.Key.Span().Level; level == tally.Quarter || level == tally.Always {
				sum.Add(e.Key, e.Count)
			}
			return ""
		})
	})
	return sum, err
}
