// Package retention moves old payloads to the archive,
// and removes those that have expired or are erased.
package retention

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/janitor"
)

// Remover does the part of this package's work that needs no Periods.
type Remover struct{ *janitor.Pass }

type pass struct {
	Remover
	Retention Periods
}

// FinishDrops goes on with every erasure and expiry that has begun.
var FinishDrops = janitor.Duty{Name: "finish-drops", Share: 2, Run: func(ctx context.Context, p *janitor.Pass) error {
	return Remover{p}.finishDrops(ctx)
}}

// Expire returns the duty that drops the payloads whose retention has ended.
func (r Periods) Expire() janitor.Duty {
	return janitor.Duty{Name: "expire", Share: 2, Run: func(ctx context.Context, p *janitor.Pass) error {
		return pass{Remover{p}, r}.expireOld(ctx)
	}}
}

// Archive returns the duty that moves payloads out of the table.
func (r Periods) Archive() janitor.Duty {
	return janitor.Duty{Name: "archive", Share: 3, Run: func(ctx context.Context, p *janitor.Pass) error {
		return pass{Remover{p}, r}.archiveOld(ctx)
	}}
}
