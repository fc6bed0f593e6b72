// Package rebuild makes all derived state again from the raw events and records, or compares it with them.
package rebuild

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/janitor"
)

// Rebuilder does this package's work outside the passes.
type Rebuilder struct{ *janitor.Janitor }

type pass struct{ *janitor.Pass }

// Continue goes on with the rebuild under way, if there is one.
var Continue = janitor.Duty{Name: "rebuild", Share: 3, LongRunning: true, Run: func(ctx context.Context, p *janitor.Pass) error {
	return pass{p}.rebuild(ctx)
}}
