package access

import (
	"context"
	"sync"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
)

const (
	// CloudLife is how long a Lambda function goes by blocks that it has read.
	CloudLife = 55 * time.Second
	// maxCached is how many reads a cache holds before it starts afresh.
	maxCached = 10_000
	// readTimeout leaves room for the SDK to retry a connection that has died.
	readTimeout = 12 * time.Second
)

// Check refuses a token that is blocked. An auditor or an admin who is blocked
// in one account is refused in all, since many routes answer for every account.
func (s Service) Check(ctx context.Context, holder auth.Principal) error {
	where, now := scopeOf(holder), s.Now()
	held, fresh := s.Cache.get(where, now)
	if !fresh {
		var err error
		if held, err = s.read(ctx, where); err != nil {
			return err
		}
		s.Cache.put(where, held, now)
	}
	return held.refusal(holder)
}

// scope names the blocks that can stop a token: its account's, or for staff those of its sub.
type scope struct {
	ofStaff bool
	name    string
}

func scopeOf(holder auth.Principal) scope {
	if holder.SeesAll() {
		return scope{ofStaff: true, name: holder.Subject}
	}
	return scope{name: holder.Account}
}

func (s Service) read(ctx context.Context, where scope) (blocks, error) {
	// A time of its own, since a request's begins only when its body is in.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	if where.ofStaff {
		return s.ofSub(ctx, where.name)
	}
	held, _, err := s.ofAccount(ctx, where.name)
	return held, err
}

// Cache holds the blocks that one process has read lately. A nil one holds none.
type Cache struct {
	life  time.Duration
	mu    sync.Mutex
	reads map[scope]cached
}

type cached struct {
	blocks blocks
	readAt time.Time
}

// NewCache returns a cache whose entries last for life, or nil if that is zero.
func NewCache(life time.Duration) *Cache {
	if life == 0 {
		return nil
	}
	return &Cache{life: life, reads: map[scope]cached{}}
}

func (c *Cache) get(where scope, now time.Time) (held blocks, fresh bool) {
	if c == nil {
		return nil, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.reads[where]
	return entry.blocks, found && !now.Before(entry.readAt) && now.Sub(entry.readAt) < c.life
}

func (c *Cache) put(where scope, held blocks, readAt time.Time) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.reads) == maxCached {
		clear(c.reads)
	}
	c.reads[where] = cached{held, readAt}
}

func (c *Cache) clear() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.reads)
}
