package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// decide is a write by which a person queues rows again. They go without
// waiting for the queue's hold.
func (o *Outbox) decide(ctx context.Context, work func(*queue.DB) error) error {
	return o.queue.Offer(ctx, func(db *queue.DB) error {
		if err := work(db); err != nil {
			return err
		}
		return db.Wake(o.queue.Rules, (*machine.Machine).Wake)
	})
}

// Retry returns stuck rows to pending, with their attempts at zero. If any of
// them is sent or discarded, the error is [ErrNotAllowed] and none changes.
func (o *Outbox) Retry(ctx context.Context, keys ...Key) error {
	return o.decide(ctx, func(db *queue.DB) error {
		for _, key := range keys {
			row, err := unsettled(db, key)
			if err == nil {
				err = db.Retry(row.Key)
			}
			if err != nil {
				return wrap(err, "retry")
			}
		}
		return nil
	})
}

// RetryAll returns every stuck row to pending, and says how many there were.
func (o *Outbox) RetryAll(ctx context.Context) (n int, err error) {
	err = o.decide(ctx, func(db *queue.DB) error {
		n, err = db.RetryStuck()
		return err
	})
	return n, wrap(err, "retry stuck rows")
}

// Amend replaces a rejected row with a corrected one, which may have a new id,
// and queues it. The history keeps the old body and the reason.
//
// Only a row whose Detail is [policy.Rejected] can be amended. The service may
// already hold any other, and a copy under a new id would count twice. For the
// same reason a rejected row keeps its id unless it is [Row.Correctable].
func (o *Outbox) Amend(ctx context.Context, key Key, body json.RawMessage, why string) error {
	return wrap(o.decide(ctx, func(db *queue.DB) error {
		row, err := decidable(db, key, why)
		if err != nil {
			return err
		}
		if row.State != policy.Rejected {
			return fmt.Errorf("%w: %s %q has not been rejected, so the service may hold it as it is", ErrNotAllowed, row.Kind, row.ID)
		}
		e, err := entry.Parse(row.Kind, body)
		if err != nil {
			return err
		}
		if row.MayBeHeld && (entry.Fold(e.Kind, e.ID) != entry.Fold(e.Kind, row.ID) || e.RunID != row.RunID) {
			return fmt.Errorf("%w: the service may hold %s %q from an earlier attempt, so a correction must keep its id", ErrNotAllowed, row.Kind, row.ID)
		}
		return db.Amend(row, e, why)
	}), "amend")
}

// MarkSent records a person's decision that the service has an unsent row.
// The row then counts as sent, and is never pruned. Only [Outbox.ResendRun] sends it again.
func (o *Outbox) MarkSent(ctx context.Context, key Key, why string) error {
	return wrap(o.conclude(ctx, key, policy.Marked, ActionMarkSent, why), "mark as sent")
}

// Discard records a person's decision to give up an unsent row. The row stays
// in the file as discarded, and is never pruned or sent. The service may hold it
// all the same: see [Row.MayBeHeld].
func (o *Outbox) Discard(ctx context.Context, key Key, why string) error {
	return wrap(o.conclude(ctx, key, policy.Discarded, ActionDiscard, why), "discard")
}

func (o *Outbox) conclude(ctx context.Context, key Key, state policy.State, action Action, why string) error {
	return o.queue.Write(ctx, func(db *queue.DB) error {
		row, err := decidable(db, key, why)
		if err != nil {
			return err
		}
		return db.Conclude(row.Key, state, queue.Note{Action: string(action), Detail: why})
	})
}

// decidable returns a row that a person may decide.
func decidable(db *queue.DB, key Key, why string) (queue.Row, error) {
	if strings.TrimSpace(why) == "" {
		return queue.Row{}, fmt.Errorf("%w: a decision needs a reason", ErrNotAllowed)
	}
	return unsettled(db, key)
}

func unsettled(db *queue.DB, key Key) (queue.Row, error) {
	row, err := db.Row(int64(key))
	if state := shownAs[row.State]; err == nil && state != Pending && state != Stuck {
		err = fmt.Errorf("%w: %s %q is already %s", ErrNotAllowed, row.Kind, row.ID, state)
	}
	return row, err
}
