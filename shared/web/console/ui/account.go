package ui

import (
	"fmt"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/runs/views"
)

// chooseAccount sets v.Who to the account and branch that the address names.
func (v *Visit) chooseAccount(needed bool) error {
	account, err := v.AccountNamed("account")
	if err != nil {
		return err
	}
	if account == "" && v.Holder.Account == "" {
		if needed {
			return errPickAccount
		}
		return nil
	}
	if account != "" && account != v.Holder.Account && !v.Holder.SeesAll() {
		return apierr.Forbidden("this address is for the account %.128q, and you are signed in to %q", account, v.Holder.Account)
	}
	who, err := v.Holder.ActingFor(account, v.Params.Get("branch"))
	if err == nil {
		v.Who = who
	}
	return err
}

// AccountNamed reads a parameter that names an account. Spaces round the name
// are dropped, unless an account really has them.
func (v *Visit) AccountNamed(param string) (string, error) {
	exact, trimmed := v.Params.Get(param), v.Typed(param)
	if exact == trimmed || exact == v.Holder.Account {
		return exact, nil
	}
	if _, invalid := v.Holder.ActingFor(exact, ""); invalid == nil {
		if known, err := v.knowsAccount(exact); known || err != nil {
			return exact, err
		}
	}
	return trimmed, nil
}

// knowsAccount reports whether an account is the token's own, or has sent runs, till records or a device report.
func (v *Visit) knowsAccount(account string) (bool, error) {
	if account == v.Holder.Account {
		return true, nil
	}
	if enrolled, err := views.Enrolled(v.Ctx(), v.Table, account); enrolled || err != nil {
		return enrolled, err
	}
	if branches, err := v.Shop().Branches(v.Ctx(), account); len(branches) > 0 || err != nil {
		return len(branches) > 0, err
	}
	return v.Devices().HasAny(v.Ctx(), account)
}

// RefuseUnknown is for a page that found nothing. It returns a refusal if the
// account is unknown, since "nothing here" would then mislead.
func (v *Visit) RefuseUnknown(account string) error {
	if known, err := v.knowsAccount(account); known || err != nil {
		return err
	}
	message := fmt.Sprintf("the account %q is unknown: it has no runs, till records or devices", account)
	// One read of the list is enough for a hint, and holds thousands of names.
	listed, err := v.Table.Query(v.Ctx(), views.Accounts())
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
