// Package inflight bounds the bytes of request bodies and replies that a server has in
// memory at once, and shares them fairly between accounts.
//
// An account may take more only while it leaves as much free as it then holds.
// So one account gets at most half of the budget, a second at most half of the
// rest, and however many are busy, there is room for a smaller request than theirs.
package inflight

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// maxWait is how long a request waits for room. It lets a short burst through whole.
const maxWait = time.Second

// ErrFull means that there was no room within maxWait.
var ErrFull = errors.New("too many bytes are in flight")

// Budget is the bytes that all requests share. A nil Budget has no limit.
type Budget struct {
	mu      sync.Mutex
	free    int64
	held    map[string]int64 // By account. One that holds nothing is left out.
	waiting []*waiter        // Smallest first.
	// exempt is the one claim that may grow without being counted. Requests that
	// each hold a gzipped body, and wait for room to inflate it, would otherwise all fail.
	exempt *Claim
}

type waiter struct {
	claim   *Claim
	bytes   int64
	granted chan struct{}
}

// NewBudget returns a budget of so many bytes.
func NewBudget(bytes int64) *Budget { return &Budget{free: bytes, held: map[string]int64{}} }

// Claim is the part of a Budget that one request holds.
type Claim struct {
	budget  *Budget
	account string
	bytes   int64
}

// Claim returns an empty claim. The caller must Release it.
func (b *Budget) Claim(account string) *Claim { return &Claim{budget: b, account: account} }

// Grow adds bytes to the claim, or returns ErrFull.
func (c *Claim) Grow(ctx context.Context, bytes int64) error {
	b := c.budget
	if b == nil {
		return nil
	}
	w := b.grantOrQueue(c, bytes)
	if w == nil {
		return nil
	}
	select {
	case <-w.granted:
		return nil
	case <-time.After(maxWait):
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.waiting, w)
	if i < 0 { // It was granted at the last moment.
		return nil
	}
	b.waiting = slices.Delete(b.waiting, i, i+1)
	return ErrFull
}

// grantOrQueue returns nil if the bytes are granted at once.
func (b *Budget) grantOrQueue(c *Claim, bytes int64) *waiter {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.grant(c, bytes) {
		return nil
	}
	w := &waiter{c, bytes, make(chan struct{})}
	// After those of its own size, which came before it.
	i, _ := slices.BinarySearchFunc(b.waiting, bytes+1, func(w *waiter, bytes int64) int { return cmp.Compare(w.bytes, bytes) })
	b.waiting = slices.Insert(b.waiting, i, w)
	return w
}

// grant adds bytes to a claim if the rules allow it. The caller holds b.mu.
func (b *Budget) grant(c *Claim, bytes int64) bool {
	if b.held[c.account]+bytes <= b.free-bytes {
		b.held[c.account] += bytes
		b.free -= bytes
		c.bytes += bytes
		return true
	}
	if b.exempt == nil && c.bytes > 0 {
		b.exempt = c
	}
	return b.exempt == c
}

// Release gives back all that the claim holds.
func (c *Claim) Release() {
	b := c.budget
	if b == nil || c.bytes == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free += c.bytes
	b.held[c.account] -= c.bytes
	if b.held[c.account] == 0 {
		delete(b.held, c.account)
	}
	c.bytes = 0
	if b.exempt == c {
		b.exempt = nil
	}
	var stillWaiting []*waiter
	for _, w := range b.waiting {
		if b.grant(w.claim, w.bytes) {
			close(w.granted)
		} else {
			stillWaiting = append(stillWaiting, w)
		}
	}
	b.waiting = stillWaiting
}
