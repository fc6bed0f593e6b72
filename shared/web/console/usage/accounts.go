package usage

import (
	"cmp"
	"io"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/usagecsv"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// accountsPage is where staff pick an account, and see what all of them sent in a month.
type accountsPage struct {
	Then, Target     string // The section that a picked account opens in, and the link to it.
	Month, MonthName string
	Earlier, Later   string
	Accounts         []accountRow
	Final            bool
	Pager            ui.Pager
}

type accountRow struct {
	query.AccountUsage
	Href   string
	Blocks string  // Leads an admin to where the account is blocked, and let back in.
	Share  float64 // Of the page's largest, by events, in per cent.
}

func (v Visit) month() string { return cmp.Or(v.Typed("month"), v.Now().UTC().Format(ui.MonthLayout)) }

func (v Visit) AccountsPage() error {
	then := v.AccountSection(v.Params.Get("then"))
	page := accountsPage{Month: v.month(), Then: then.Name, Target: v.Relative(then.Path)}
	return ui.RenderFiltered(v.Visit, templates, "accounts", "Accounts", &page, v.addAccounts(&page, then))
}

func (v Visit) addAccounts(page *accountsPage, then ui.Section) error {
	list, err := v.RunReader().AccountsUsage(v.Ctx(), page.Month, v.PageRequest())
	if err != nil {
		return err
	}
	start, _ := time.Parse(ui.MonthLayout, page.Month) // AccountsUsage has checked it.
	page.MonthName, page.Final, page.Pager = ui.MonthName(page.Month), list.Final, v.Pager(list.NextCursor)
	page.Earlier = v.Relink("month", start.AddDate(0, -1, 0).Format(ui.MonthLayout))
	if next := start.AddDate(0, 1, 0); !next.After(v.Now()) {
		page.Later = v.Relink("month", next.Format(ui.MonthLayout))
	}
	most := int64(1)
	for _, a := range list.Accounts {
		most = max(most, a.Events)
	}
	for _, a := range list.Accounts {
		row := accountRow{AccountUsage: a, Href: v.LinkTo(a.Account, then.Path), Share: 100 * float64(a.Events) / float64(most)}
		if v.Who.Administers() {
			row.Blocks = v.LinkTo(a.Account, "/blocks")
		}
		page.Accounts = append(page.Accounts, row)
	}
	return nil
}

func (v Visit) AccountsCSV() error {
	month, final := v.month(), true
	var rows []usagecsv.Row
	err := ui.EachPage(func(req paging.Request) (string, error) {
		list, err := v.RunReader().AccountsUsage(v.Ctx(), month, req)
		final = final && list.Final // Rows read before the month became final may have changed since.
		for _, a := range list.Accounts {
			rows = append(rows, usagecsv.Row{Name: a.Account, Runs: a.Runs, Events: a.Events, Steps: a.Steps, Final: final})
		}
		return list.NextCursor, err
	})
	if err != nil {
		return err
	}
	file := &ui.Download{NameParts: []string{"accounts", month}, TooLarge: "get it with counterfoil usage --csv"}
	return v.SendCSV(file, func(w io.Writer) error { return usagecsv.Write(w, "account", rows, true) })
}
