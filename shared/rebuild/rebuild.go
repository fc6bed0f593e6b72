package rebuild

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/meter/counting"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// StartRebuild begins a new generation of derived state, in place of any that
// was being built, and one of the records' figures. Every pass continues
// both, and so does ContinueRebuild.
func (j Rebuilder) StartRebuild(ctx context.Context) error {
	if err := j.EditCatalog(ctx, func(c *catalog.Catalog) { c.Building = c.Advance(j.Now()) }); err != nil {
		return err
	}
	return j.RetryIfStale(ctx, func() error {
		gens, err := views.ReadGenerations(ctx, j.Table)
		if err != nil {
			return err
		}
		gens.Building = max(gens.Live, gens.Building) + 1
		gens.Clearing, gens.Scanned = false, store.Key{}
		return gens.Save(ctx, j.Table)
	})
}

// ContinueRebuild does a bounded part of the rebuild under way, if there is one.
func (j Rebuilder) ContinueRebuild(ctx context.Context) (janitor.Report, error) {
	report, _, err := j.RunDuties(ctx, time.Time{}, Continue, counting.Count)
	if err != nil || report.More {
		return report, err
	}
	c, err := j.Catalog().Current(ctx)
	if err != nil || c.Building == 0 {
		return report, err
	}
	report.More = true // The records are counted once no function holds the catalog from before.
	return report, j.Sleep(ctx, j.Catalog().Unsettled(c)+time.Second)
}

// rebuild is the duty that handles the next page of a rebuild. A rebuild scans
// the table twice. The first scan derives every run into the new generation,
// which then becomes the live one. The second deletes the old generation.
//
// Scanning makes it depend on no index and no derived state. A slot that the
// scan misses was written after the rebuild began, and whoever derives such a
// slot writes both generations.
func (p pass) rebuild(ctx context.Context) error {
	gens, err := views.ReadGenerations(ctx, p.Table)
	if err != nil || gens.Building == 0 && !gens.Clearing {
		return err
	}
	page, err := p.Table.Scan(ctx, gens.Scanned, janitor.ChecksPerPass)
	if err != nil {
		return fmt.Errorf("scan the table: %w", err)
	}
	if gens.Clearing {
		_, err = gens.DeleteDead(ctx, p.Deps, page.Items)
	} else {
		err = p.build(ctx, gens, page.Items)
	}
	if err != nil {
		return err
	}
	gens.Scanned = store.Key{}
	switch {
	case page.More:
		gens.Scanned = page.Items[len(page.Items)-1].Key
	case gens.Clearing:
		gens.Clearing = false
	default:
		gens.Live, gens.Building, gens.Clearing = gens.Building, 0, true
	}
	err = gens.Save(ctx, p.Table)
	if gens.Building != 0 || gens.Clearing || errors.Is(err, store.ErrStale) {
		p.Report.More = true
	}
	return store.IgnoreStale(err)
}

// build derives the runs that items belong to into the generation being built.
func (p pass) build(ctx context.Context, gens views.Generations, items []store.Item) error {
	c, err := p.Catalog().Recent(ctx, 0)
	if err != nil {
		return err
	}
	runs := runlog.RunsWithSlots(store.Keys(items))
	for i, err := range p.Deriver.Build(ctx, gens, runs) {
		if err == nil {
			p.Report.Rebuilt++
			continue
		}
		// A newer version's run stops the rebuild: finishing would delete that version's summaries.
		if errors.Is(err, store.ErrDamaged) && c.HasFinalAnswers() {
			err = fmt.Errorf("%v must be put back or erased first, since leaving it out of a meter would change a final answer: %w", runs[i], err)
		} else if errors.Is(err, store.ErrDamaged) {
			p.RunProblem(ctx, runs[i], fmt.Errorf("not rebuilt, so its summary and usage stay as they were: %w", err))
			if err = p.Deriver.CarryOver(ctx, gens, runs[i]); store.Unreadable(err) {
				p.RunProblem(ctx, runs[i], err)
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("rebuild: %w", err)
		}
	}
	return nil
}
