package rebuild

import (
	"cmp"
	"context"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// runResult is what comparing one run found.
type runResult struct {
	run        store.Run
	counts     tally.Tally // What its events give, as far as its summary has come.
	unknown    bool        // What it has added to the ledger cannot be worked out.
	lagging    bool        // Its log goes on past its summary.
	difference string      // Empty if there is none.
}

// checkRuns compares the runs that a page of the scan meets, and adds them to the group's sums.
func (j Rebuilder) checkRuns(ctx context.Context, c *Check, cat *catalog.Catalog, items []store.Item) error {
	results := make([]*runResult, len(items))
	errs := j.Each(len(items), func(i int) (err error) {
		key := items[i].Key
		if run, n, isSlot := runlog.ParseKey(key); isSlot && n == 0 {
			results[i], err = j.checkRun(ctx, cat, c.Place, run, false)
		} else if run, isSummary := views.RunOf(key); isSummary && key.Sort == c.Place.Generation.String() {
			results[i], err = j.checkRun(ctx, cat, c.Place, run, true)
		}
		return err
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for _, result := range results {
		if result == nil {
			continue
		}
		c.Runs++
		l := c.Place.Generation.Ledger(result.run.Account)
		if c.Place.Group.add(l, result.counts); result.unknown {
			c.Place.Group.of(l).Unknown = true
		}
		if result.lagging {
			c.Lagging++
		}
		if result.difference != "" {
			c.differ(result.run, "%s", result.difference)
		}
	}
	return nil
}

// checkRun compares one run, or returns nil if this is not the place to do so.
// The scan meets a run twice, at its summary and at its first slot. It is
// compared at its summary, or at its first slot if it has no summary.
func (j Rebuilder) checkRun(ctx context.Context, cat *catalog.Catalog, place *checkPlace, name store.Run, atSummary bool) (*runResult, error) {
	if !place.Group.holds(name.Account) {
		return nil, nil
	}
	// An erasure can take payloads between reading the summary and reading the
	// log. A difference therefore stands only if the summary is then found unchanged.
	var result *runResult
	for comparedRev := store.Any; ; {
		runs, err := views.Read(ctx, j.Table, place.Generation, name)
		if err != nil {
			return nil, err
		}
		stored := runs[0]
		if stored.Rev == comparedRev {
			return result, nil
		}
		if hasSummary := stored.Rev != store.Absent; hasSummary != atSummary {
			return nil, nil
		}
		result, err = j.compare(ctx, cat, place, stored)
		if store.Unreadable(err) {
			result.unknown, result.difference, err = true, err.Error(), nil
		}
		if err != nil || result.difference == "" {
			return result, err
		}
		comparedRev = stored.Rev
	}
}

// compare folds a run's log afresh and compares the stored summary with that. It always returns a result.
func (j Rebuilder) compare(ctx context.Context, cat *catalog.Catalog, place *checkPlace, stored views.Run) (*runResult, error) {
	result := &runResult{run: stored.Name}
	fresh, err := j.Deriver.Recompute(ctx, cat, stored)
	if err = cmp.Or(stored.Err, err); err != nil {
		return result, err
	}
	result.counts, result.unknown = fresh.Counts, fresh.Replaying
	dropPending := false
	reader := &runlog.Reader{Table: j.Table, Run: stored.Name}
	for underived, err := range reader.Slots(ctx, stored.Slot) {
		if err != nil {
			return result, err
		}
		result.lagging = true
		overdue, err := j.isOverdue(ctx, place, underived)
		if err != nil {
			return result, err
		}
		if overdue {
			result.difference = fmt.Sprintf("slot %d is not in its summary, though the janitor has passed it", underived.N)
			return result, nil
		}
		dropPending = dropPending || underived.Drop != runlog.Drop{}
	}
	// Until a drop is derived, the summary rightly still quotes payloads that may be gone already.
	if !fresh.Same && !dropPending {
		result.difference = "its summary or its flags are not what its events and the present rules give"
	} else if fresh.Uncounted {
		result.difference = "it is missing from a meter"
	}
	return result, nil
}

// isOverdue reports whether the janitor has passed a slot. It reads the watermark again,
// since an upload under a clock that was set back may have pulled it back meanwhile.
func (j Rebuilder) isOverdue(ctx context.Context, place *checkPlace, slot runlog.Slot) (bool, error) {
	if slot.Arrived.UnixMilli() >= place.Settled {
		return false, nil
	}
	settled, err := views.SettledThrough(ctx, j.Table, "")
	return slot.Arrived.Before(settled), err
}
