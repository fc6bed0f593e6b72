package janitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// StartRebuild begins a new generation of derived state, in place of any that
// was being built, and one of the records' figures. Every pass continues
// both, and so does ContinueRebuild.
func (j *Janitor) StartRebuild(ctx context.Context) error {
	if err := j.editCatalog(ctx, func(c *catalog.Catalog) { c.Building = c.Advance(j.Now()) }); err != nil {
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
func (j *Janitor) ContinueRebuild(ctx context.Context) (Report, error) {
	report, _, err := j.runDuties(ctx, time.Time{}, rebuildDuty, countDuty)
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
func (p *pass) rebuild(ctx context.Context) error {
	gens, err := views.ReadGenerations(ctx, p.Table)
	if err != nil || gens.Building == 0 && !gens.Clearing {
		return err
	}
	page, err := p.Table.Scan(ctx, gens.Scanned, checksPerPass)
	if err != nil {
		return fmt.Errorf("scan the table: %w", err)
	}
	if gens.Clearing {
		_, err = p.deleteDead(ctx, gens, page.Items)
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
		p.report.More = true
	}
	return store.IgnoreStale(err)
}

// build derives the runs that items belong to into the generation being built.
func (p *pass) build(ctx context.Context, gens views.Generations, items []store.Item) error {
	runs := runsWithSlots(store.Keys(items))
	for i, err := range p.Deriver.Build(ctx, gens, runs) {
		if err == nil {
			p.report.Rebuilt++
			continue
		}
		// A newer version's run stops the rebuild: finishing would delete that version's summaries.
		if errors.Is(err, store.ErrDamaged) {
			p.runProblem(ctx, runs[i], fmt.Errorf("not rebuilt, so its summary and usage stay as they were: %w", err))
			if err = p.Deriver.CarryOver(ctx, gens, runs[i]); store.Unreadable(err) {
				p.runProblem(ctx, runs[i], err)
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("rebuild: %w", err)
		}
	}
	return nil
}

// runsWithSlots returns the runs whose slots are among the keys of a scan, which gives a run's together.
func runsWithSlots(keys []store.Key) (runs []store.Run) {
	for _, key := range keys {
		if run, _, isSlot := runlog.ParseKey(key); isSlot {
			runs = append(runs, run)
		}
	}
	return slices.Compact(runs)
}

// deleteDead deletes those of items that belong to a generation which was replaced
// or given up. It returns true if there were any.
func (p *pass) deleteDead(ctx context.Context, gens views.Generations, items []store.Item) (bool, error) {
	dead := slices.DeleteFunc(slices.Clone(items), func(item store.Item) bool {
		gen, isDerived := views.GenerationOf(item.Key)
		return !isDerived || gen == gens.Live || gen >= max(gens.Live, gens.Building)
	})
	return len(dead) > 0, cmp.Or(p.Each(len(dead), func(i int) error { return p.Table.Delete(ctx, dead[i].Key, store.Any) })...)
}

// deleteOldSummaries removes payload text that only a dead generation still holds.
// A slow deriver can write to one after it was cleared. Nothing reads such an
// item, and it stays until this or the next rebuild meets it.
func (p *pass) deleteOldSummaries(ctx context.Context, run store.Run) (bool, error) {
	page, err := p.Table.Query(ctx, store.Range{Partition: views.SummaryPartition(run)})
	if err != nil {
		return false, err
	}
	gens, err := views.ReadGenerations(ctx, p.Table)
	if err != nil {
		return false, err
	}
	return p.deleteDead(ctx, gens, page.Items)
}
