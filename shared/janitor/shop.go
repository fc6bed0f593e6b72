package janitor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/till"
)

// shopKeysPerPass is how much of the table one pass scans for the shop's figures.
const shopKeysPerPass = 1000

var shopDuty = duty{name: "count-shop", share: 2, longRunning: true, run: (*pass).countShop}

func (j *Janitor) tills() till.Store { return till.Store{Deps: j.Deps} }

// startShopRebuild begins a rebuild of takings and stock, in place of any scan that is under way.
func (j *Janitor) startShopRebuild(ctx context.Context) error {
	return j.RetryIfStale(ctx, func() error {
		progress, err := j.tills().ReadProgress(ctx)
		if err != nil {
			return err
		}
		progress.Scan = &till.Scan{Rebuild: true, Rules: till.CountingRules}
		return j.tills().SaveProgress(ctx, progress)
	})
}

// countShop is the duty that handles the next page of a scan for takings and
// stock. It starts an upgrade's scan by itself.
//
// A scan first recounts each record. What it misses was stored after it began,
// and so was counted on arrival. A rebuild then goes through the table again, and
// corrects each figure in place, so that readers and tills never wait for it.
func (p *pass) countShop(ctx context.Context) error {
	progress, err := p.tills().ReadProgress(ctx)
	if err != nil {
		return err
	}
	if progress.Scan == nil {
		if progress.Rules >= till.CountingRules {
			return nil
		}
		progress.Scan = &till.Scan{Rules: till.CountingRules}
	}
	page, err := p.Table.Scan(ctx, progress.Scan.After, shopKeysPerPass)
	if err != nil {
		return fmt.Errorf("scan the table: %w", err)
	}
	left, err := p.countPage(ctx, *progress.Scan, store.Keys(page.Items))
	for _, finding := range left {
		p.problem(ctx, Problem{Account: finding.Account, Reason: finding.Reason})
	}
	if err != nil {
		return err
	}
	progress = afterPage(progress, page, p.Now())
	err = p.tills().SaveProgress(ctx, progress)
	p.advanced, p.report.More = true, progress.Scan != nil || errors.Is(err, store.ErrStale)
	return store.IgnoreStale(err)
}

// countPage returns the figures that a rebuild had to leave as they are.
func (p *pass) countPage(ctx context.Context, scan till.Scan, keys []store.Key) ([]till.Finding, error) {
	if scan.AtFigures {
		return p.tills().RepairFigures(ctx, scan.After, keys)
	}
	if scan.Rebuild {
		if err := p.tills().DeleteDamagedCounters(ctx, keys); err != nil {
			return nil, err
		}
	}
	return nil, p.tills().Recount(ctx, keys)
}

// afterPage returns the progress once a page of its scan has been dealt with.
func afterPage(progress till.Progress, page store.Page, now time.Time) till.Progress {
	scan := *progress.Scan
	progress.Scan = &scan
	switch {
	case page.More:
		scan.After = page.Items[len(page.Items)-1].Key
	case scan.Rebuild && !scan.AtFigures:
		scan.AtFigures, scan.After = true, store.Key{}
	default:
		if progress.Counted == 0 {
			progress.Counted = now.UnixMilli()
		}
		progress.Rules, progress.Scan = max(progress.Rules, scan.Rules), nil
	}
	return progress
}

// checkShop compares the till records and figures on one page of a check's scan.
func (j *Janitor) checkShop(ctx context.Context, c *Check, items []store.Item) error {
	keys := store.Keys(items)
	records, err := j.tills().CheckRecords(ctx, keys)
	if err != nil {
		return err
	}
	figures, err := j.tills().CheckFigures(ctx, c.Place.Scanned, keys)
	c.Records += records.Compared
	c.Uncounted += records.Uncounted
	for _, finding := range append(records.Differences, figures...) {
		c.accountDiffers(finding.Account, "%s", finding.Reason)
	}
	return err
}
