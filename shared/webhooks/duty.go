package webhooks

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/janitor"
)

// WatchBacklog is the janitor's duty that wakes the sender while any notice is undelivered, and reports the age of the oldest.
var WatchBacklog = janitor.Duty{Name: "watch-notices", Share: 1, Run: func(ctx context.Context, p *janitor.Pass) error {
	return Backlog{Deps: p.Deps}.watch(ctx)
}}
