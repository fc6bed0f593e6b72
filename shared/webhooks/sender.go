package webhooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	maxInFlight = 16
	// lookEvery is how often the sender looks for new notices while it waits for something else.
	lookEvery = time.Second
	// finishWithin is kept back from a deadline, for the calls in flight and for storing their results.
	finishWithin = CallTimeout + 5*time.Second
)

// Sender delivers notices. One goroutine uses it at a time. A deployment runs
// one sender, which is what bounds the rate; a second would only cause repeats.
type Sender struct {
	deps.Deps
	Receiver Receiver
	// Rate is the most calls that begin in a second. Zero is defaultRate.
	Rate int
	// Wait waits for the whole of a duration, where Deps.Sleep may wait less. Nil uses the real clock.
	Wait func(context.Context, time.Duration) error

	nextCall time.Time
}

// run is one call of SendDue.
type run struct {
	*Sender
	state, stored senderState
	loaded        bool
	inFlight      map[string]bool // By sort key.
	results       chan attempt
	// unsettled is set when a round has not simply delivered all that it found, so that another must look.
	unsettled    bool
	settingAside bool // The last round set notices aside.
	retries      due  // Only next is used: the first retry that this run has scheduled and not yet seen come.
	err          error
}

// SendDue tries notices until none is due, or ctx's deadline is near. It returns
// when the next is due, or the zero time if it knows of none. A notice that fails
// is no error: an error means that the table failed.
func (s *Sender) SendDue(ctx context.Context) (next time.Time, err error) {
	r := &run{Sender: s, inFlight: map[string]bool{}, results: make(chan attempt, maxInFlight)}
	for done := false; !done && r.err == nil; {
		if !hasTime(ctx) {
			next = s.Now()
			break
		}
		next, done = r.round(ctx)
	}
	for len(r.inFlight) > 0 {
		r.finish(<-r.results)
	}
	return next, cmp.Or(r.err, r.saveState(ctx))
}

func hasTime(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() == nil && (!limited || time.Until(deadline) > finishWithin)
}

// round begins the calls that are due. It does not wait for them all, so a call
// that hangs delays no other. done says that nothing is due or in flight.
func (r *run) round(ctx context.Context) (next time.Time, done bool) {
	if r.err = r.loadState(ctx); r.err != nil {
		return next, false
	}
	found, err := r.findDue(ctx)
	if r.err = err; err != nil {
		return next, false
	}
	r.unsettled = false
	r.beginAll(ctx, found)
	if found.more && len(found.notices) > 0 {
		r.unsettled = true
	} else {
		r.awaitCalls()
	}
	r.err = cmp.Or(r.err, r.saveState(ctx))
	if r.retries.next.After(r.Now()) { // The index may not list it yet.
		found.expect(r.retries.next)
	}
	return found.next, !r.unsettled && len(r.inFlight) == 0
}

// beginAll tries the notices that a round found, or sets them aside.
func (r *run) beginAll(ctx context.Context, found due) {
	var aside []waiting
	for _, w := range found.notices {
		for len(r.inFlight) == maxInFlight || len(r.results) > 0 {
			r.finish(<-r.results)
		}
		h := r.state.Accounts[w.notice.Account]
		inTheWay := w.isNew() && found.crowded && h.holdsRetries()
		if w.unreadable == nil && !w.isRequested() && (inTheWay || !h.allows(w.isFirstTry(), r.Now())) {
			aside = append(aside, w)
		} else if !r.begin(ctx, w) {
			r.unsettled = true
			break
		}
		if r.state.Retrying && !w.isNew() {
			r.state.RetriedThrough = w.SortKey()
		}
	}
	if r.settingAside = len(aside) > 0; r.settingAside && r.err == nil {
		r.err, r.unsettled = r.setAside(ctx, aside), true
		r.expectRetry(r.Now().Add(indexLag))
	}
}

// begin starts one notice's try, once the rate allows.
// It returns false if the notice has to wait for a later round.
func (r *run) begin(ctx context.Context, w waiting) bool {
	if r.err != nil || !hasTime(ctx) || !r.state.Receiver.allows(w.isFirstTry(), r.Now()) {
		return false
	}
	r.state.noteSending(w, r.Now())
	if r.err = r.pace(ctx); r.err != nil {
		return false
	}
	if r.Concurrency == 1 {
		r.finish(r.try(ctx, w))
		return true
	}
	r.inFlight[w.SortKey()] = true
	go func() { r.results <- r.try(ctx, w) }()
	return true
}

// pace waits until the rate allows one more call.
func (s *Sender) pace(ctx context.Context) error {
	gap := time.Second / time.Duration(cmp.Or(s.Rate, defaultRate))
	now := s.Now()
	pause := min(max(s.nextCall.Sub(now), 0), gap) // The clock may have been put back.
	s.nextCall = now.Add(pause + gap)
	if pause == 0 {
		return nil
	}
	return s.wait(ctx, pause)
}

func (s *Sender) wait(ctx context.Context, d time.Duration) error {
	if s.Wait != nil {
		return s.Wait(ctx, d)
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitCalls waits for the calls in flight, but no longer than lookEvery.
func (r *run) awaitCalls() {
	for timeout := time.After(lookEvery); len(r.inFlight) > 0; {
		select {
		case a := <-r.results:
			r.finish(a)
		case <-timeout:
			return
		}
	}
}

func (r *run) finish(a attempt) {
	delete(r.inFlight, a.SortKey())
	wasHeld := r.state.Receiver.holdsRetries() || r.state.Accounts[a.notice.Account].holdsRetries()
	if a.called {
		r.state.noteResult(a.waiting, a.sendErr, r.Now())
	}
	r.unsettled = r.unsettled || wasHeld || a.sendErr != nil
	if a.sendErr != nil {
		r.expectRetry(a.retryAt)
	}
	if a.storeErr != nil {
		r.err = errors.Join(r.err, fmt.Errorf("store the result of webhook %s: %w", a.ID, a.storeErr))
	}
}

func (r *run) expectRetry(at time.Time) {
	if !r.retries.next.After(r.Now()) {
		r.retries.next = time.Time{}
	}
	r.retries.expect(at)
}

// loadState reads the state in a run's first round, and in every round looks for an admin's request.
func (r *run) loadState(ctx context.Context) error {
	stored, retryRequest, err := readState(ctx, r.Table)
	if err != nil {
		return err
	}
	if !r.loaded {
		r.state, r.stored, r.loaded = stored.clone(), stored, true
		r.state.forgetOld(r.Now())
	}
	r.state.takeUp(retryRequest)
	return nil
}

func (r *run) saveState(ctx context.Context) error {
	if reflect.DeepEqual(r.state, r.stored) {
		return nil
	}
	if err := stateFormat.Put(ctx, r.Table, stateKey, r.state, store.Any); err != nil {
		return fmt.Errorf("store the webhook sender's state: %w", err)
	}
	r.stored = r.state.clone()
	return nil
}
