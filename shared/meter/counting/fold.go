package counting

import (
	"context"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/store"
)

func (p pass) folder(c *catalog.Catalog) ledger.Folder {
	return ledger.Folder{Deps: p.Deps, IsRetired: c.IsRetired}
}

// foldLedgers is the duty that folds the ledgers whose deltas have asked for it.
func (p pass) foldLedgers(ctx context.Context) error {
	return p.Walk(ctx, janitor.Walk{
		Place: janitor.ControlKey("folding"), Partition: ledger.DuePartition, InIndex: true, Budget: janitor.ChangesPerPass,
		Visit: func(ctx context.Context, entries []store.Item) (changed bool, err error) {
			c, err := p.Catalog().Recent(ctx, 0)
			if err != nil {
				return false, err
			}
			entries = slices.CompactFunc(entries, func(a, b store.Item) bool { return a.Key.Partition == b.Key.Partition })
			for _, entry := range entries {
				l, owner, _ := ledger.Of(entry.Key)
				folded, err := p.folder(c).Fold(ctx, l)
				if err == nil && folded.Erased {
					err = p.MarkScrubDue(ctx)
				}
				p.Report.Folded += folded.Deltas
				if changed = changed || err == nil && folded.Deltas > 0; err != nil {
					p.AccountProblem(ctx, owner.Account, fmt.Errorf("its figures are slower to read until a rebuild, or until this passes: %w", err))
				}
			}
			return changed, nil
		},
	})
}
