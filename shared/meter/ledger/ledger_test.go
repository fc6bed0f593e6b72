package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// meddled is a table at whose calls something else may happen first, or which may fail.
type meddled struct {
	store.Table
	before func() error
}

func (m meddled) Query(ctx context.Context, r store.Range) (store.Page, error) {
	if err := m.before(); err != nil {
		return store.Page{}, err
	}
	return m.Table.Query(ctx, r)
}

func (m meddled) Transact(ctx context.Context, tx store.Tx) error {
	if err := m.before(); err != nil {
		return err
	}
	return m.Table.Transact(ctx, tx)
}

func on(table store.Table) deps.Deps {
	return deps.Deps{Table: table, Concurrency: 1, Sleep: func(context.Context, time.Duration) error { return nil }}.WithDefaults()
}

func fold(ctx context.Context, table store.Table, l ledger.Ledger) error {
	_, err := ledger.Folder{Deps: on(table), IsRetired: func(tally.MeterID) bool { return false }}.Fold(ctx, l)
	return err
}

func TestAReadIsTheSumOfAllPostsWhateverTheFoldsDo(t *testing.T) {
	errKilled := errors.New("killed")
	for seed := range uint64(6) {
		dice, table, l, want := rand.New(rand.NewPCG(seed, 0)), memstore.NewTable(), ledger.OfRuns(0, "acme"), tally.Tally{}
		var posted []tally.Tally
		for range 25 {
			change := tally.Tally{}
			for range []int{1, 5, 400}[dice.IntN(3)] {
				group := tally.Text(fmt.Sprint(dice.IntN(3000), strings.Repeat("x", 400*dice.IntN(2))))
				span := tally.SpanAt(tally.Quarter, 1772323200000+dice.Int64N(40)*24*3600*1000)
				change.Add(tally.MeterID(dice.Uint32N(2)).Key(span, group, tally.Total, ""), tally.Count{Rows: 1, Sum: amount.Whole(dice.Int64N(99))})
			}
			if posted = append(posted, change); dice.IntN(4) == 0 {
				change = tally.Tally{}
				change.Subtract(posted[dice.IntN(len(posted))])
			}
			head, err := l.Head(t.Context(), table, dice.IntN(ledger.Shards))
			var tx store.Tx
			head.Post(&tx, ledger.Change{Tally: change, Erases: dice.IntN(8) == 0})
			if err := errors.Join(err, table.Transact(t.Context(), tx)); err != nil {
				t.Fatal(err)
			}
			want.AddAll(change)

			// A fold is overtaken by another or killed, and a read is overtaken by folds.
			meddles := 2
			flaky := meddled{table, func() error { return []error{nil, nil, nil, nil, nil, nil, nil, errKilled}[dice.IntN(8)] }}
			raced := meddled{table, func() error {
				if meddles > 0 && dice.IntN(4) == 0 {
					meddles--
					_ = fold(t.Context(), flaky, l)
				}
				return nil
			}}
			if dice.IntN(3) == 0 {
				if err := fold(t.Context(), raced, l); err != nil {
					t.Fatal(err)
				}
			}
			got, err := l.Posted(t.Context(), on(raced))
			if got.Subtract(want); err != nil || len(got) > 0 {
				t.Fatalf("seed %d: %d counts differ: %v", seed, len(got), err)
			}
		}
	}
}
