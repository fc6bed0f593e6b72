// Package erasure erases runs and accounts,
// and repeats those and all other decisions after a restore.
package erasure

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
)

// Eraser does this package's work outside the passes.
type Eraser struct{ *janitor.Janitor }

type pass struct{ retention.Remover }

func passOf(p *janitor.Pass) pass { return pass{retention.Remover{Pass: p}} }

// FinishAccounts takes every unfinished erasure of an account a step further.
var FinishAccounts = janitor.Duty{Name: "erase-accounts", Share: 2, Run: func(ctx context.Context, p *janitor.Pass) error {
	return passOf(p).eraseAccounts(ctx)
}}
