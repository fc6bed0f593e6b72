package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// afresh makes a row pending, with nothing held against it.
const afresh = `state = 'pending', attempts = 0, halvings = 0, due_at = NULL, sent_at = NULL, confirmed_at = NULL, code = '', error = ''`

// decide is a write by which a person queues rows again. They go without
// waiting for the queue's hold.
func (o *Outbox) decide(ctx context.Context, work func(*database) error) error {
	return o.offer(ctx, func(db *database) error {
		if err := work(db); err != nil {
			return err
		}
		return db.wake(o.rules, (*machine.Machine).Wake)
	})
}

// Retry returns stuck rows to pending, with their attempts at zero. If any of
// them is sent or discarded, the error is [ErrNotAllowed] and none changes.
func (o *Outbox) Retry(ctx context.Context, keys ...Key) error {
	return o.decide(ctx, func(db *database) error {
		for _, key := range keys {
			row, err := db.unsettled(key)
			if err == nil {
				_, err = o.requeue(db, ActionRetry, `WHERE key = ?`, row.Key)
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
	err = o.decide(ctx, func(db *database) error {
		n, err = o.requeue(db, ActionRetry, stateFilters[Stuck])
		return err
	})
	return n, wrap(err, "retry stuck rows")
}

// Resend queues a run's confirmed rows again, and says how many are still
// kept. Stuck rows, and those that a person settled, stay as they are.
func (o *Outbox) Resend(ctx context.Context, runID string) (n int, err error) {
	err = o.decide(ctx, func(db *database) error {
		n, err = o.requeue(db, ActionResend, `INDEXED BY by_run WHERE run_id = ? AND run_id <> '' AND state = 'sent'`, runID)
		return err
	})
	return n, wrap(err, "resend run %q", runID)
}

// ResendAll does what [Outbox.Resend] does, for rows of every run and kind.
func (o *Outbox) ResendAll(ctx context.Context) (n int, err error) {
	err = o.decide(ctx, func(db *database) error {
		n, err = o.requeue(db, ActionResend, `WHERE state = 'sent'`)
		return err
	})
	return n, wrap(err, "resend all rows")
}

// requeue makes rows pending again, with their count of repairs at zero.
func (o *Outbox) requeue(db *database, action Action, where string, args ...any) (int, error) {
	return o.changeRows(db, afresh+`, repairs = 0`, Note{Action: action}, where, args...)
}

// changeRows updates the rows of a selection, adds a note to the history of
// each, and says how many there were.
func (o *Outbox) changeRows(db *database, set string, note Note, where string, args ...any) (int, error) {
	var keys []Key
	var key Key
	err := db.Each(`SELECT key FROM queued_events `+where, args, []any{&key}, func() error {
		keys = append(keys, key)
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, key := range keys {
		err := db.Exec(`UPDATE queued_events SET `+set+` WHERE key = ?`, key)
		if err == nil {
			err = o.note(db, key, note)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(keys), nil
}

// Amend replaces a rejected row with a corrected one, which may have a new id,
// and queues it. The history keeps the old body and the reason.
//
// Only a row whose Detail is [policy.Rejected] can be amended. The service may
// already hold any other, and a copy under a new id would count twice. For the
// same reason a rejected row keeps its id unless it is [Row.Correctable].
func (o *Outbox) Amend(ctx context.Context, key Key, body json.RawMessage, why string) error {
	return wrap(o.decide(ctx, func(db *database) error {
		row, err := db.decidable(key, why)
		if err != nil {
			return err
		}
		if row.Detail != policy.Rejected {
			return fmt.Errorf("%w: %s %q has not been rejected, so the service may hold it as it is", ErrNotAllowed, row.Kind, row.ID)
		}
		e, err := entry.Parse(string(row.Kind), body)
		if err != nil {
			return err
		}
		if !row.Correctable && (entry.Fold(e.Kind, e.ID) != entry.Fold(e.Kind, row.ID) || e.RunID != row.RunID) {
			return fmt.Errorf("%w: the service may hold %s %q from an earlier attempt, so a correction must keep its id", ErrNotAllowed, row.Kind, row.ID)
		}
		if twin, _, err := db.twin(e); err != nil {
			return err
		} else if twin != 0 && twin != key {
			return fmt.Errorf("%s %q is %w", e.Kind, e.ID, ErrConflict)
		}
		err = db.Exec(`UPDATE queued_events SET `+afresh+`, revision = revision + 1, repairs = 0,
			id = ?, folded_id = ?, run_id = ?, seq = ?, occurred_at = ?, checksum = ?, body = ? WHERE key = ?`,
			e.ID, entry.Fold(e.Kind, e.ID), e.RunID, e.Seq, e.OccurredAt, entry.Checksum(e.Body), e.Body, key)
		if err != nil {
			return err
		}
		return o.note(db, key, Note{Action: ActionAmend, Detail: why, OldID: row.ID, OldBody: string(row.Body)})
	}), "amend")
}

// MarkSent records a person's decision that the service has an unsent row.
// The row then counts as sent, and is never pruned. Only [Outbox.ResendRun] sends it again.
func (o *Outbox) MarkSent(ctx context.Context, key Key, why string) error {
	return wrap(o.conclude(ctx, key, policy.Marked, Note{Action: ActionMarkSent, Detail: why}), "mark as sent")
}

// Discard records a person's decision to give up an unsent row. The row stays
// in the file as discarded, and is never pruned or sent. The service may hold it
// all the same: see [Row.MayBeHeld].
func (o *Outbox) Discard(ctx context.Context, key Key, why string) error {
	return wrap(o.conclude(ctx, key, policy.Discarded, Note{Action: ActionDiscard, Detail: why}), "discard")
}

func (o *Outbox) conclude(ctx context.Context, key Key, state policy.State, note Note) error {
	return o.write(ctx, func(db *database) error {
		if _, err := db.decidable(key, note.Detail); err != nil {
			return err
		}
		if err := db.Exec(`UPDATE queued_events SET state = ? WHERE key = ?`, state, key); err != nil {
			return err
		}
		return o.note(db, key, note)
	})
}

// decidable returns a row that a person may decide.
func (db *database) decidable(key Key, why string) (Row, error) {
	if strings.TrimSpace(why) == "" {
		return Row{}, fmt.Errorf("%w: a decision needs a reason", ErrNotAllowed)
	}
	return db.unsettled(key)
}

func (db *database) unsettled(key Key) (Row, error) {
	row, err := db.row(key)
	if err == nil && row.State != Pending && row.State != Stuck {
		err = fmt.Errorf("%w: %s %q is already %s", ErrNotAllowed, row.Kind, row.ID, row.State)
	}
	return row, err
}
