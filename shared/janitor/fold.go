package janitor

import (
	"context"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/store"
)

func (j *Janitor) folder(c *catalog.Catalog) ledger.Folder {
	return ledger.Folder{Deps: j.Deps, IsRetired: c.IsRetired}
}

// foldLedgers is the duty that folds the ledgers whose deltas have asked for it.
func (p *pass) foldLedgers(ctx context.Context) error {
	return p.walk(ctx, walk{
		place: controlKey("folding"), partition: ledger.DuePartition, inIndex: true, budget: changesPerPass,
		visit: func(ctx context.Context, entries []store.Item) (changed bool, err error) {
			c, err := p.Catalog().Recent(ctx, 0)
			if err != nil {
				return false, err
			}
			entries = slices.CompactFunc(entries, func(a, b store.Item) bool { return a.Key.Partition == b.Key.Partition })
			for _, entry := range entries {
				l, owner, _ := ledger.Of(entry.Key)
				folded, err := p.folder(c).Fold(ctx, l)
				if err == nil && folded.Erased {
					err = p.markScrubDue(ctx)
				}
				p.report.Folded += folded.Deltas
				if changed = changed || err == nil && folded.Deltas > 0; err != nil {
					p.accountProblem(ctx, owner.Account, fmt.Errorf("its figures are slower to read until a rebuild, or until this passes: %w", err))
				}
			}
			return changed, nil
		},
	})
}
