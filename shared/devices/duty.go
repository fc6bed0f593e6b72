package devices

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/janitor"
)

// ForgetSilent is the janitor's duty that deletes the devices which have not reported for ForgetAfter.
var ForgetSilent = janitor.Duty{Name: "forget-devices", Share: 1, Run: func(ctx context.Context, p *janitor.Pass) error {
	now, err := p.ExpiryTime(ctx)
	if err != nil {
		return err
	}
	forgotten, more, err := Store{Deps: p.Deps}.forgetOld(ctx, now, janitor.ChangesPerPass)
	p.Advanced, p.Report.More = forgotten > 0, more
	return err
}}
