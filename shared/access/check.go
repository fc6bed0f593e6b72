package access

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
)

const (
	// CloudLife is how long a Lambda function goes by blocks that it has read.
	CloudLife = 55 * time.Second
	// maxCached is how many accounts a cache holds before it starts afresh.
	maxCached = 10_000
)

// Cache holds the blocks that one process has read lately. A nil one holds none.
type Cache struct {
	life     time.Duration
	mu       sync.Mutex
	accounts map[string]cached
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
	return &Cache{life: life, accounts: map[string]cached{}}
}

func (c *Cache) get(account string, now time.Time) (held blocks, fresh bool) {
	if c == nil {
		return nil, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.accounts[account]
	return entry.blocks, found && !now.Before(entry.readAt) && now.Sub(entry.readAt) < c.life
}

func (c *Cache) put(account string, held blocks, readAt time.Time) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.accounts) == maxCached {
		clear(c.accounts)
	}
	c.accounts[account] = cached{held, readAt}
}

func (c *Cache) drop(account string) { c.put(account, nil, time.Time{}) }

// Check refuses a token that is blocked in its own account, or in the one that it acts for.
func (s Service) Check(ctx context.Context, holder auth.Principal, actsFor string) error {
	for _, account := range slices.Compact([]string{holder.Account, actsFor}) {
		if account == "" {
			continue
		}
		held, fresh := s.Cache.get(account, s.Now())
		if !fresh {
			var err error
			if held, err = s.read(ctx, account); err != nil {
				return err
			}
		}
		if err := held.refusal(holder); err != nil {
			return err
		}
	}
	return nil
}
