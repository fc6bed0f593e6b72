// Package deps holds what every part of the service is handed: the table, the
// archive, the clock, logs and metrics. The Lambdas, serve and the simulator
// run the same logic, and differ only in these.
package deps

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// defaultConcurrency covers a batch of short runs in one wave, and keeps the
// slots that are open at once to some tens of megabytes.
const defaultConcurrency = 32

// Deps is passed by value. Call WithDefaults before use.
type Deps struct {
	Table   store.Table
	Archive store.Archive
	Log     *slog.Logger
	Metrics *metrics.Emitter
	Now     func() time.Time
	Sleep   func(context.Context, time.Duration) error
	// Concurrency bounds the storage calls that one request has in flight. At 1
	// no goroutine is started, which makes the order of calls repeatable.
	Concurrency int
	// ConfirmClockAfter is set where the clock may be wrong, as on a machine that
	// runs serve. A reading of it closes a month, or expires payloads, only after
	// the janitor's passes have agreed with it for this long, and each upload
	// checks the clock first. Zero trusts the clock, as on AWS.
	ConfirmClockAfter time.Duration
	// CatalogCache is shared by all that one process does.
	CatalogCache *catalog.Cache
	// Notices lists the types of webhook to write notices for. Empty is off.
	Notices notice.Types
	// NoticeWaker wakes the webhook sender. Table does so by itself after it has stored a notice.
	NoticeWaker notice.Waker
}

// WithDefaults fills in what is optional.
func (d Deps) WithDefaults() Deps {
	if d.Log == nil {
		d.Log = slog.New(slog.DiscardHandler)
	}
	if d.Now == nil {
		d.Now = time.Now
	}
	if d.Sleep == nil {
		d.Sleep = sleepWithJitter
	}
	if d.NoticeWaker == nil {
		d.NoticeWaker = notice.NoSender{}
	}
	if d.CatalogCache == nil {
		d.CatalogCache = &catalog.Cache{}
	}
	if d.Concurrency <= 0 {
		d.Concurrency = defaultConcurrency
	}
	return d
}

// Catalog returns the reader of the declared kinds and meters.
func (d Deps) Catalog() catalog.Reader {
	return catalog.Reader{Cache: d.CatalogCache, Table: d.Table, Now: d.Now}
}

// Each calls do for 0 to n-1, side by side. One call's failure stops no other.
func (d Deps) Each(n int, do func(i int) error) []error {
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(d.Concurrency)
	for i := range n {
		if n == 1 || d.Concurrency == 1 {
			errs[i] = do(i)
			continue
		}
		group.Go(func() error {
			errs[i] = do(i)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return errs
}

// EditCatalog saves what change does to the catalog.
func (d Deps) EditCatalog(ctx context.Context, change func(*catalog.Catalog)) error {
	return d.RetryIfStale(ctx, func() error {
		current, err := d.Catalog().Current(ctx)
		if err != nil {
			return err
		}
		edited := current.Edit()
		change(edited)
		return d.Catalog().Save(ctx, edited)
	})
}
