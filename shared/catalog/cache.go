package catalog

import (
	"context"
	"sync"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// CloudLife is how long a Lambda function goes by a catalog that it has read.
	CloudLife = 10 * time.Second
	// maxRequestLife is longer than any request goes on writing.
	maxRequestLife = 30 * time.Second
)

// Cache reads the catalog for one process.
type Cache struct {
	// Life is how long a catalog is used without reading it again. At zero it is
	// always read, and a write of records fails if it has changed since.
	Life time.Duration

	mu      sync.Mutex
	held    *Catalog
	readAt  time.Time
	schemas map[string]*schema.Schema // By hash.
}

// Reader is a Cache with what it reads from.
type Reader struct {
	*Cache
	Table store.Table
	Now   func() time.Time
}

// Recent returns a catalog that was current at most Life ago, and has at least some Version.
func (r Reader) Recent(ctx context.Context, atLeast Version) (*Catalog, error) {
	r.mu.Lock()
	held, age := r.held, r.Now().Sub(r.readAt)
	r.mu.Unlock()
	if held != nil && held.Version >= atLeast && age >= 0 && age < r.Life {
		return held, nil
	}
	return r.Current(ctx)
}

// Current reads the catalog from the table.
func (r Reader) Current(ctx context.Context) (*Catalog, error) {
	began := r.Now()
	items, err := r.Table.Get(ctx, key)
	if err != nil {
		return nil, readError(err)
	}
	r.mu.Lock()
	c := r.held
	r.mu.Unlock()
	if len(items) == 0 {
		c, err = first(ctx, r.Table)
	} else if c == nil || c.item.Rev != items[0].Rev {
		c, err = open(items[0])
	}
	if err != nil {
		return nil, readError(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held, r.readAt = c, began
	return c, nil
}

// Save stores an edited catalog, or returns store.ErrStale if another has been stored since it was read.
func (r Reader) Save(ctx context.Context, edited *Catalog) error {
	err := r.Table.Put(ctx, edited.put())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = nil
	return err
}

// Steady calls read with the current catalog, and again if its Version has changed
// meanwhile: the figures that read found may then have been half deleted.
func (r Reader) Steady(ctx context.Context, read func(*Catalog) error) error {
	before, err := r.Current(ctx)
	for err == nil {
		readErr := read(before)
		var after *Catalog
		if after, err = r.Current(ctx); err == nil && after.Version == before.Version {
			return readErr
		}
		before = after
	}
	return err
}

// Fence returns the writes that make a transaction fail if the catalog is no longer c.
// A cache with a Life has none, since every DynamoDB transaction would conflict over the one
// item. The janitor then waits for those who hold an older catalog: see Unsettled.
func (r Reader) Fence(c *Catalog) []store.Put {
	if r.Life > 0 {
		return nil
	}
	if !c.isStored() {
		return []store.Put{c.put()}
	}
	return []store.Put{{Item: c.item, If: c.item.Rev}}
}

// Unsettled returns how much longer rows may be stored that are counted by a Version before c's.
func (r Reader) Unsettled(c *Catalog) time.Duration {
	if r.Life == 0 {
		return 0
	}
	return max(0, r.Life+maxRequestLife-r.Now().Sub(time.UnixMilli(c.ChangedAt)).Abs())
}
