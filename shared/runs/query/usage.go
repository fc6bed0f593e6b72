package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// UsageFilter chooses months. Both bounds are like 2026-03, included, and optional.
type UsageFilter struct {
	Basis    usage.Basis // Empty is usage.Occurred.
	From, To string
}

// Month is one month of an account's usage.
type Month struct {
	Month string `json:"month"`
	usage.Totals
	Final *bool `json:"final,omitempty"` // Only by month received.
}

// UsageList is a page of months.
type UsageList struct {
	Months     []Month `json:"months"`
	NextCursor string  `json:"nextCursor,omitempty"`
}

// Usage lists an account's months, oldest first. Its pages hold paging.MaxLimit
// months unless told otherwise, so that a bill is not cut short by default.
func (r Reader) Usage(ctx context.Context, account string, filter UsageFilter, req paging.Request) (UsageList, error) {
	basis, from, to := cmp.Or(filter.Basis, usage.Occurred), cmp.Or(filter.From, "0000-01"), cmp.Or(filter.To, "9999-12")
	firstEnd, fromErr := monthEnd("from", from)
	lastEnd, toErr := monthEnd("to", to)
	req.Limit = cmp.Or(req.Limit, paging.MaxLimit)
	page, err := paging.Start[Month]("usage", req)
	switch {
	case fromErr != nil || toErr != nil || err != nil:
		return UsageList{}, cmp.Or(fromErr, toErr, err)
	case basis != usage.Occurred && basis != usage.Received:
		return UsageList{}, apierr.BadRequest("basis %q is not occurred or received", basis)
	case from > to:
		return UsageList{}, apierr.BadRequest("from %s is after to %s", from, to)
	}
	var finalThrough time.Time
	if basis == usage.Received {
		if finalThrough, err = views.FinalThrough(ctx, r.Deps, account); err != nil {
			return UsageList{}, err
		}
	}
	tallies, err := views.Live(ctx, r.Table, func(gen views.Generation) ([]usage.Tally, error) {
		return views.ReadUsage(ctx, r.Deps, gen, firstEnd.AddDate(0, -1, 0), lastEnd, account)
	})
	if err != nil {
		return UsageList{}, err
	}
	tally := tallies[0]
	for _, cell := range slices.Sorted(maps.Keys(tally)) {
		m := Month{Month: cell.Month(), Totals: tally[cell]}
		if cell.Basis() != basis || m.Month <= page.After {
			continue
		}
		if basis == usage.Received {
			end, _ := monthEnd("", m.Month)
			m.Final = new(!finalThrough.Before(end))
		}
		if !page.Add(m, m.Month) {
			break
		}
	}
	return UsageList{page.Items, page.NextCursor}, nil
}

func monthEnd(name, month string) (time.Time, error) {
	start, err := time.Parse("2006-01", month)
	if err != nil {
		return start, apierr.BadRequest("%s %q is not a month such as 2026-03", name, month)
	}
	return start.AddDate(0, 1, 0), nil
}

// AccountUsage is one account's part in a month.
type AccountUsage struct {
	Account string `json:"account"`
	usage.Totals
}

// AccountList is a page of accounts.
type AccountList struct {
	Accounts   []AccountUsage `json:"accounts"`
	Final      bool           `json:"final"`
	NextCursor string         `json:"nextCursor,omitempty"`
}

// AccountsUsage lists what every account sent in one month, by the service's clock.
func (r Reader) AccountsUsage(ctx context.Context, month string, req paging.Request) (AccountList, error) {
	end, err := monthEnd("month", month)
	if err != nil {
		return AccountList{}, err
	}
	finalThrough, err := views.FinalThrough(ctx, r.Deps, "")
	if err != nil {
		return AccountList{}, err
	}
	return views.Live(ctx, r.Table, func(gen views.Generation) (AccountList, error) {
		page, err := paging.Start[AccountUsage]("accounts", req)
		if err == nil {
			err = r.fillAccounts(ctx, gen, end, page)
		}
		if err != nil {
			return AccountList{}, err
		}
		return AccountList{page.Items, !finalThrough.Before(end), page.NextCursor}, nil
	})
}

func (r Reader) fillAccounts(ctx context.Context, gen views.Generation, end time.Time, page *paging.Page[AccountUsage]) error {
	start := end.AddDate(0, -1, 0)
	cell := usage.At(usage.Received, start.UnixMilli())
	accounts := views.Accounts().After(page.After)
	accounts.Limit = min(page.Limit+1, itemsPerRead)
	examined := 0
	for items, err := range store.Items(ctx, r.Table, accounts) {
		if err != nil {
			return fmt.Errorf("list the accounts: %w", err)
		}
		names := views.AccountsOf(items)
		tallies, err := views.ReadUsage(ctx, r.Deps, gen, start, end, names...)
		if err != nil {
			return err
		}
		for i, name := range names {
			sum, position := AccountUsage{name, tallies[i][cell]}, items[i].Key.Sort
			if sum.Totals != (usage.Totals{}) && !page.Add(sum, position) {
				return nil
			}
			if examined++; examined == maxExamined {
				page.CutAt(position)
				return nil
			}
		}
	}
	return nil
}
