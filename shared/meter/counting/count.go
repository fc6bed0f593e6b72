package counting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/runs/kept"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
)

// keysPerCount is how much of the table one pass goes through for a change to the catalog.
const keysPerCount = 1000

// count is the duty that handles the next page of a scan, after a change to the catalog.
// It is the one way in which stored rows get into new figures: those of a new or changed
// meter, of a rebuild, and of an upgrade. It also removes the figures that are of no more use.
//
// What the scan misses was stored after it began, and so was counted on arrival.
func (p pass) count(ctx context.Context) error {
	c, err := p.Catalog().Current(ctx)
	if err != nil || c.Counted >= c.Version {
		return err
	}
	if c.ChangedAt == 0 { // Functions of the release before may still be at work.
		if err := p.EditCatalog(ctx, func(c *catalog.Catalog) { c.ChangedAt = max(c.ChangedAt, p.Now().UnixMilli()) }); err != nil {
			return err
		}
		if c, err = p.Catalog().Current(ctx); err != nil {
			return err
		}
	}
	if p.Catalog().Unsettled(c) > 0 {
		return nil
	}
	scan, err := catalog.ReadScan(ctx, p.Table, c)
	if err != nil {
		return err
	}
	page, err := p.Table.Scan(ctx, scan.After, keysPerCount)
	if err != nil {
		return fmt.Errorf("scan the table: %w", err)
	}
	keys := store.Keys(page.Items)
	if err := cmp.Or(p.countRecords(ctx, c, keys, &scan), p.countRuns(ctx, c, keys), p.clearFigures(ctx, c, keys)); err != nil {
		return err
	}
	p.Advanced, p.Report.More = true, page.More || c.Building != 0
	if page.More {
		scan.After, scan.Items = keys[len(keys)-1], scan.Items+len(keys)
		return store.IgnoreStale(scan.Save(ctx, p.Table))
	}
	if err := p.keepBranchFigures(ctx, c, scan.Damaged); err != nil {
		return err
	}
	return p.EditCatalog(ctx, func(now *catalog.Catalog) { now.EndScan(c, p.Now()) })
}

func (p pass) countRecords(ctx context.Context, c *catalog.Catalog, keys []store.Key, scan *catalog.Scan) error {
	held := shop.New(p.Deps)
	count := held.Count
	if c.Counted == 0 || c.Building != 0 {
		count = held.CountAndRepair
	}
	unreadable, err := count(ctx, c, keys)
	for branch, why := range unreadable {
		p.Problem(ctx, janitor.Problem{Account: branch.Account, Reason: fmt.Sprintf("a record is in no new meter, and its branch's figures are not rebuilt: %v", why)})
		if names := [2]string{branch.Account, branch.Name}; c.Building != 0 && !slices.Contains(scan.Damaged, names) {
			scan.Damaged = append(scan.Damaged, names)
		}
	}
	return err
}

// keepBranchFigures gives branches the same figures after a rebuild as before, since one of their records cannot be counted again.
func (p pass) keepBranchFigures(ctx context.Context, c *catalog.Catalog, branches [][2]string) error {
	for _, names := range branches {
		branch := records.Branch{Account: names[0], Name: names[1]}
		if err := branch.Ledger(c.Building).Match(ctx, p.Deps, branch.Ledger(c.Generation)); err != nil && !store.Unreadable(err) {
			return err
		}
	}
	return nil
}

func (p pass) countRuns(ctx context.Context, c *catalog.Catalog, keys []store.Key) error {
	if len(c.MetersOf(meter.Events, c.Counted, c.Version))+len(c.MetersOf(meter.Runs, c.Counted, c.Version)) == 0 {
		return nil
	}
	if kept.Needed(c) { // Derive does this too, but not for a slot that was archived just as it counted it.
		if err := (retention.Remover{Pass: p.Pass}).KeepArchivedFigures(ctx, keys); err != nil {
			return err
		}
	}
	runs := runlog.RunsWithSlots(keys)
	for i, err := range p.Deriver.Derive(ctx, runs) {
		if store.Unreadable(err) {
			p.RunProblem(ctx, runs[i], fmt.Errorf("it is in no new figures: %w", err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// clearFigures deals with those of keys that hold figures which are retired, replaced or in an old form.
func (p pass) clearFigures(ctx context.Context, c *catalog.Catalog, keys []store.Key) error {
	gens, err := views.ReadGenerations(ctx, p.Table)
	if err != nil {
		return err
	}
	var dead []store.Key
	var last string
	for _, key := range keys {
		l, owner, isLedger := ledger.Of(key)
		account, isOldCounter := views.OldCounterOf(key)
		gen, ofRuns := views.GenerationOf(key)
		switch {
		case shop.IsOldCounter(key), isLedger && owner.OfRecords && c.IsReplaced(catalog.Version(owner.Generation)):
			dead = append(dead, key)
		case kept.IsKey(key) && len(c.Retired) > 0:
			err = p.purgeKept(ctx, c, key)
		case key.Partition == last, ofRuns && !slices.Contains(gens.Active(), gen): // A rebuild deletes its own.
		case isOldCounter:
			last, err = key.Partition, views.AdoptOldCounters(ctx, p.Deps, gen, account)
		case isLedger && len(c.Retired) > 0:
			last, err = key.Partition, p.folder(c).Purge(ctx, l, c.Retired)
		}
		if store.Unreadable(err) {
			p.Problem(ctx, janitor.Problem{Reason: err.Error()})
		} else if err != nil {
			return err
		}
		err = nil
	}
	if len(dead) == 0 {
		return nil
	}
	return errors.Join(p.DeleteKeys(ctx, dead), p.MarkScrubDue(ctx))
}

// purgeKept removes what only retired meters needed of some payloads.
func (p pass) purgeKept(ctx context.Context, c *catalog.Catalog, key store.Key) error {
	return kept.Purge(ctx, p.Table, c, key, func(run store.Run) (*catalog.Catalog, error) {
		if err := p.Deriver.Derive(ctx, []store.Run{run})[0]; err != nil && !store.Unreadable(err) {
			return nil, err
		}
		return p.Catalog().Current(ctx)
	})
}
