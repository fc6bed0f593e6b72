package console

import (
	"cmp"
	"io"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/usagecsv"
)

// accountsPage is where staff pick an account, and see what all of them sent in a month.
type accountsPage struct {
	Then, Target     string // The section that a picked account opens in, and the link to it.
	Month, MonthName string
	Earlier, Later   string
	Accounts         []accountRow
	Final            bool
	Pager            pager
}

type accountRow struct {
	query.AccountUsage
	Href   string
	Blocks string  // Leads an admin to where the account is blocked, and let back in.
	Share  float64 // Of the page's largest, by events, in per cent.
}

func (v *visit) month() string { return cmp.Or(v.typed("month"), v.Now().UTC().Format(monthLayout)) }

func (v *visit) accountsPage() error {
	then := accountSection(v.params.Get("then"))
	page := accountsPage{Month: v.month(), Then: then.name, Target: v.relative(then.path)}
	return renderFiltered(v, "accounts", "Accounts", &page, v.addAccounts(&page, then))
}

func (v *visit) addAccounts(page *accountsPage, then section) error {
	list, err := v.reader().AccountsUsage(v.ctx(), page.Month, v.page())
	if err != nil {
		return err
	}
	start, _ := time.Parse(monthLayout, page.Month) // AccountsUsage has checked it.
	page.MonthName, page.Final, page.Pager = monthName(page.Month), list.Final, v.pager(list.NextCursor)
	page.Earlier = v.relink("month", start.AddDate(0, -1, 0).Format(monthLayout))
	if next := start.AddDate(0, 1, 0); !next.After(v.Now()) {
		page.Later = v.relink("month", next.Format(monthLayout))
	}
	most := int64(1)
	for _, a := range list.Accounts {
		most = max(most, a.Events)
	}
	for _, a := range list.Accounts {
		row := accountRow{AccountUsage: a, Href: v.linkTo(a.Account, then.path), Share: 100 * float64(a.Events) / float64(most)}
		if v.who.Administers() {
			row.Blocks = v.linkTo(a.Account, "/blocks")
		}
		page.Accounts = append(page.Accounts, row)
	}
	return nil
}

func (v *visit) accountsCSV() error {
	month, final := v.month(), true
	var rows []usagecsv.Row
	err := eachPage(func(req paging.Request) (string, error) {
		list, err := v.reader().AccountsUsage(v.ctx(), month, req)
		final = final && list.Final // Rows read before the month became final may have changed since.
		for _, a := range list.Accounts {
			rows = append(rows, usagecsv.Row{Name: a.Account, Runs: a.Runs, Events: a.Events, Steps: a.Steps, Final: final})
		}
		return list.NextCursor, err
	})
	if err != nil {
		return err
	}
	file := &download{nameParts: []string{"accounts", month}, tooLarge: "get it with counterfoil usage --csv"}
	return v.sendCSV(file, func(w io.Writer) error { return usagecsv.Write(w, "account", rows, true) })
}
