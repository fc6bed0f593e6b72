// Package counting is the upkeep of meters: it adds stored rows to new ones,
// and folds the ledgers.
package counting

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/janitor"
)

type pass struct{ *janitor.Pass }

// Count goes on with the scan that follows a change to the catalog.
var Count = janitor.Duty{Name: "count", Share: 3, LongRunning: true, Run: func(ctx context.Context, p *janitor.Pass) error {
	return pass{p}.count(ctx)
}}

// Fold folds the ledgers that have asked for it.
var Fold = janitor.Duty{Name: "fold-ledgers", Share: 3, Run: func(ctx context.Context, p *janitor.Pass) error {
	return pass{p}.foldLedgers(ctx)
}}
