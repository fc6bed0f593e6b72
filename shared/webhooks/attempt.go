package webhooks

import (
	"context"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// attempt is how one try of a notice went.
type attempt struct {
	waiting
	called   bool      // False if the body could not be read, which says nothing of the receiver.
	sendErr  error     // Nil if the notice was delivered.
	retryAt  time.Time // Set if it was not.
	storeErr error     // Set if the result could not be stored, so that the notice is still due.
}

// try sends one notice, and then deletes it or schedules its next try.
func (s *Sender) try(ctx context.Context, w waiting) attempt {
	a := attempt{waiting: w}
	body, err := s.body(ctx, w)
	if err != nil {
		a.sendErr = fmt.Errorf("read the webhook's content: %w", err)
	} else {
		a.called, a.sendErr = true, s.Receiver.post(ctx, w.ID, body, s.Now())
	}
	if a.sendErr == nil {
		a.storeErr = s.Table.Delete(ctx, w.item.Key, store.Any)
		return a
	}
	if ctx.Err() != nil { // The sender is stopping, which is no failure of the notice or the receiver.
		return attempt{waiting: w, storeErr: ctx.Err()}
	}
	s.Log.WarnContext(ctx, "webhook failed", "id", w.ID, "type", w.notice.Type, "attempts", w.Attempts+1, "error", a.sendErr)
	a.retryAt = s.Now().Add(retryDelay(w.ID, w.Attempts+1, a.sendErr))
	if w.unreadable != nil {
		a.retryAt = s.Now().Add(maxRetryDelay)
	}
	a.storeErr = s.replace(ctx, change{w, w.afterFailure(a.sendErr, a.retryAt)})
	return a
}

// change is a notice as it was read, and the item that is to take its place.
type change struct {
	was  waiting
	item store.Item
}

// replace stores one change, or several of new notices. A notice that an admin has given up meanwhile stays so.
func (s *Sender) replace(ctx context.Context, changes ...change) error {
	if first := changes[0]; !first.was.isNew() {
		return store.IgnoreStale(s.Table.Put(ctx, store.Put{Item: first.item, If: first.was.item.Rev}))
	}
	var move store.Tx
	var givenUp []store.Key
	for _, c := range changes {
		move.Puts = append(move.Puts, store.Put{Item: c.item, If: store.Any})
		move.Deletes = append(move.Deletes, c.was.item.Key)
		givenUp = append(givenUp, givenUpKey(c.was.Ref))
	}
	if err := s.Table.Transact(ctx, move); err != nil {
		return err
	}
	// A transaction's delete has no condition, so the decisions are looked for afterwards.
	decisions, err := s.Table.Get(ctx, givenUp...)
	if err != nil {
		return err
	}
	for _, decision := range decisions {
		if err := s.Table.Delete(ctx, failedKey(notice.ParseRef(decision.Key.Sort)), store.Any); err != nil {
			return err
		}
	}
	return nil
}
