// Package rows answers questions about the declared meters, for one account or for all.
package rows

import (
	"context"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/catalog/declare"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// maxAccountsExamined is how many accounts one page looks at before it is cut short.
const maxAccountsExamined = 300

// Answer is a page of a meter's rows.
type Answer struct {
	Rows []report.Row `json:"rows"`
	// Final means that the rows will never change.
	Final bool `json:"final"`
	// Partial means that what was stored before the meter was declared is still being counted.
	Partial    bool   `json:"partial,omitempty"`
	Overflow   bool   `json:"overflow,omitempty"`
	NextCursor string `json:"nextCursor,omitempty"`
}

// Read returns a page of a meter's rows. A scope with no account is all accounts.
func Read(ctx context.Context, d deps.Deps, name string, scope records.Scope, question report.Question, req paging.Request) (answer Answer, err error) {
	err = d.Catalog().Steady(ctx, func(c *catalog.Catalog) error {
		m := c.Meter(name)
		if m == nil {
			return declare.NoSuchMeter(name)
		}
		query, err := question.Check(m)
		if err != nil {
			return err
		}
		r := reader{Deps: d, catalog: c, query: query, scope: scope, ofRuns: m.Source == meter.Events || m.Source == meter.Runs}
		if r.ofRuns && scope.Branch != nil {
			return apierr.BadRequest("meter %s counts %ss, which are in no branch; leave branch out", name, m.Source)
		}
		answer, err = r.answer(ctx, req)
		return err
	})
	return answer, err
}

type reader struct {
	deps.Deps
	catalog *catalog.Catalog
	query   report.Query
	scope   records.Scope
	ofRuns  bool
}

func (r reader) answer(ctx context.Context, req paging.Request) (Answer, error) {
	answer := Answer{Partial: r.catalog.IsPartial(r.query.Meter.ID)}
	if r.query.Meter.Time == meter.Received && !answer.Partial {
		through, err := views.VouchedThrough(ctx, r.Deps, r.scope.Account)
		if err != nil {
			return answer, err
		}
		answer.Final = !through.Before(r.query.End)
	}
	read := func(gen views.Generation) (*report.Page, error) { return r.readPage(ctx, gen, req) }
	var page *report.Page
	var err error
	if r.ofRuns {
		page, err = views.Live(ctx, r.Table, read)
	} else {
		page, err = read(0)
	}
	if err != nil {
		return answer, err
	}
	answer.Rows, answer.Overflow, answer.NextCursor = page.Items, page.Overflow, page.NextCursor
	return answer, nil
}

func (r reader) readPage(ctx context.Context, gen views.Generation, req paging.Request) (*report.Page, error) {
	page, err := report.Start(r.query, req)
	if err != nil {
		return nil, err
	}
	if r.scope.Account != "" {
		if page.Account != "" && page.Account != r.scope.Account {
			return nil, paging.ErrCursor
		}
		err = r.addAccount(ctx, gen, r.scope.Account, page)
		for i := range page.Items {
			page.Items[i].Account = ""
		}
		return page, err
	}
	accounts := store.Range{Partition: records.AccountsPartition, From: store.Join(page.Account), Limit: maxAccountsExamined + 1}
	if r.ofRuns {
		accounts.Partition = views.Accounts().Partition
	}
	listed, err := r.Table.Query(ctx, accounts)
	if err != nil {
		return nil, fmt.Errorf("list the accounts: %w", err)
	}
	for i, account := range views.AccountsOf(listed.Items) {
		if i == maxAccountsExamined {
			page.CutBefore(account)
		} else if err := r.addAccount(ctx, gen, account, page); err != nil {
			return nil, err
		}
		if page.NextCursor != "" {
			break
		}
	}
	return page, nil
}

func (r reader) addAccount(ctx context.Context, gen views.Generation, account string, page *report.Page) (err error) {
	ledgers := []ledger.Ledger{gen.Ledger(account)}
	if !r.ofRuns {
		if ledgers, err = (records.Store{Deps: r.Deps}).Ledgers(ctx, r.catalog, records.Scope{Account: account, Branch: r.scope.Branch}); err != nil {
			return err
		}
	}
	return page.AddAccount(ctx, r.Deps, account, ledgers)
}
