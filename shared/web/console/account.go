package console

import (
	"fmt"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/runs/views"
)

// chooseAccount sets v.who to the account and branch that the address names.
func (v *visit) chooseAccount(needed bool) error {
	account, err := v.accountNamed("account")
	if err != nil {
		return err
	}
	if account == "" && v.holder.Account == "" {
		if needed {
			return errPickAccount
		}
		return nil
	}
	if account != "" && account != v.holder.Account && !v.holder.SeesAll() {
		return apierr.Forbidden("this address is for the account %.128q, and you are signed in to %q", account, v.holder.Account)
	}
	who, err := v.holder.ActingFor(account, v.params.Get("branch"))
	if err == nil {
		v.who = who
	}
	return err
}

// accountNamed reads a parameter that names an account. Spaces round the name
// are dropped, unless an account really has them.
func (v *visit) accountNamed(param string) (string, error) {
	exact, trimmed := v.params.Get(param), v.typed(param)
	if exact == trimmed || exact == v.holder.Account {
		return exact, nil
	}
	if _, invalid := v.holder.ActingFor(exact, ""); invalid == nil {
		if known, err := v.knowsAccount(exact); known || err != nil {
			return exact, err
		}
	}
	return trimmed, nil
}

// knowsAccount reports whether an account is the token's own, or has sent runs, till records or a device report.
func (v *visit) knowsAccount(account string) (bool, error) {
	if account == v.holder.Account {
		return true, nil
	}
	if enrolled, err := views.Enrolled(v.ctx(), v.Table, account); enrolled || err != nil {
		return enrolled, err
	}
	if branches, err := v.shop().Branches(v.ctx(), account); len(branches) > 0 || err != nil {
		return len(branches) > 0, err
	}
	return v.devices().HasAny(v.ctx(), account)
}

// refuseUnknown is for a page that found nothing. It returns a refusal if the
// account is unknown, since "nothing here" would then mislead.
func (v *visit) refuseUnknown(account string) error {
	if known, err := v.knowsAccount(account); known || err != nil {
		return err
	}
	message := fmt.Sprintf("the account %q is unknown: it has no runs, till records or devices", account)
	// One read of the list is enough for a hint, and holds thousands of names.
	listed, err := v.Table.Query(v.ctx(), views.Accounts())
	if err != nil {
		return fmt.Errorf("list the accounts: %w", err)
	}
	for _, name := range views.AccountsOf(listed.Items) {
		if strings.EqualFold(name, account) {
			return apierr.NotFound("%s. Letter case matters, and there is an account %q", message, name)
		}
	}
	return apierr.NotFound("%s", message)
}
