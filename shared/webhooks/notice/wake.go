package notice

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Waker tells the sender that there are notices to look at. A wake-up carries
// nothing and may be lost: the table is the truth, and the janitor wakes the
// sender again while any notice waits.
type Waker interface {
	Wake(ctx context.Context) error
}

// NoSender is the Waker of a process that cannot reach the sender. Its notices
// wait until the janitor that runs beside the sender finds them.
type NoSender struct{}

// Wake implements Waker.
func (NoSender) Wake(context.Context) error { return nil }

// WakingTable is a table that wakes the sender after each transaction that
// holds a new notice, so that the code which writes notices cannot forget to.
type WakingTable struct {
	store.Table
	Waker Waker
	Log   *slog.Logger
}

// Transact implements store.Table. A wake-up that fails is logged, and does not fail the transaction.
func (t WakingTable) Transact(ctx context.Context, tx store.Tx) error {
	err := t.Table.Transact(ctx, tx)
	mayHaveCommitted := !errors.Is(err, store.ErrStale)
	if mayHaveCommitted && slices.ContainsFunc(tx.Puts, func(put store.Put) bool { return IsNew(put.Item.Key) }) {
		if wakeErr := t.Waker.Wake(ctx); wakeErr != nil {
			t.Log.WarnContext(ctx, "webhook sender not woken", "error", wakeErr)
		}
	}
	return err
}
