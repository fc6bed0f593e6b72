// Package report reads a meter's figures from the ledgers, as rows by window and group.
package report

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// ledgersAtOnce bounds the branches whose rows are in memory together.
const ledgersAtOnce = 16

// Question is what is asked of a meter, as the API spells it. Every field may be empty.
type Question struct{ From, To, Zone, DayStart, Window, By string }

// Query is a Question that has been checked.
type Query struct {
	Meter *meter.Meter
	Calendar
	By []meter.Path
}

// Check reads a question about a meter.
func (q Question) Check(m *meter.Meter) (Query, error) {
	days, err := period.ParseShifted(q.From, q.To, q.Zone, q.DayStart)
	query := Query{Meter: m, Calendar: Calendar{days, Window(cmp.Or(q.Window, string(All)))}, By: m.By}
	if err != nil {
		return query, err
	}
	if !slices.Contains([]Window{Hour, Day, Month, All}, query.Window) {
		return query, apierr.BadRequest("window %.100q is not hour, day, month or all", q.Window)
	}
	if q.By == "" {
		return query, nil
	}
	query.By = nil
	for name := range strings.SplitSeq(q.By, ",") {
		switch path := meter.Path(strings.TrimSpace(name)); {
		case slices.Contains(query.By, path):
		case slices.Contains(m.By, path):
			query.By = append(query.By, path)
		case q.By != "none":
			return query, apierr.BadRequest("by names %.200q, but meter %s is grouped by %q; give some of those, or none", path, m.Name, m.By)
		}
	}
	return query, nil
}

// Row is one group's figures in one window.
type Row struct {
	Account string `json:"account,omitempty"` // Only in an answer for all accounts.
	Period  string `json:"period,omitempty"`
	// Group has each chosen path's text, or nil.
	Group       map[meter.Path]*string `json:"group"`
	Count       int64                  `json:"count"`
	Skipped     int64                  `json:"skipped,omitempty"`
	Value       *amount.Amount         `json:"value"`
	Percentiles *Percentiles           `json:"percentiles,omitempty"`
}

// Page gathers one page of an answer, an account at a time.
type Page struct {
	*paging.Page[Row]
	Query
	// Overflow is set if a row of the page is past a limit on groups or values.
	Overflow bool
	// Account is the one in which the page begins, or "" at the start.
	Account string

	after *rowKey
}

// Start begins a page. It has up to 1,000 rows by default.
func Start(query Query, req paging.Request) (*Page, error) {
	req.Limit = cmp.Or(req.Limit, paging.MaxLimit)
	page, err := paging.StartLong[Row]("meter-"+query.Meter.Name, req)
	p := &Page{Page: page, Query: query}
	if err != nil || page.After == "" {
		return p, err
	}
	names := store.Split(page.After)
	if p.Account = names[0]; len(names) == 1 {
		return p, nil
	}
	window, windowErr := strconv.ParseInt(names[1], 10, 48)
	group, groupErr := base64.RawURLEncoding.DecodeString(names[len(names)-1])
	if len(names) != 3 || windowErr != nil || groupErr != nil {
		return nil, paging.ErrCursor
	}
	p.after = &rowKey{window, tally.Group(group)}
	return p, nil
}

// CutBefore ends the page, so that the next begins with an account.
func (p *Page) CutBefore(account string) { p.CutAt(store.Join(account)) }

// AddAccount adds the rows of one account, whose figures are in some ledgers, until the page is full.
func (p *Page) AddAccount(ctx context.Context, d deps.Deps, account string, ledgers []ledger.Ledger) error {
	all := &table{meter: p.Meter, want: p.Limit - len(p.Items) + 1, rows: map[rowKey]*figure{}}
	for _, path := range p.By {
		all.by = append(all.by, slices.Index(p.Meter.By, path))
	}
	calendar := p.Calendar
	if account == p.Account && p.after != nil {
		all.after = p.after
		// A window's number is within two days of its start.
		if resume := time.Unix(p.after.window, 0).AddDate(0, 0, -2); p.Window != All && resume.After(calendar.Start) {
			calendar.Start = resume
		}
	}
	for some := range slices.Chunk(ledgers, ledgersAtOnce) {
		tables := make([]*table, len(some))
		if err := cmp.Or(d.Each(len(some), func(i int) error {
			return some[i].Read(ctx, d, func(s *ledger.Snapshot) error {
				tables[i] = all.empty()
				return tables[i].read(ctx, s, calendar)
			})
		})...); err != nil {
			return err
		}
		for _, t := range tables {
			all.merge(t)
		}
	}
	p.addRows(account, all)
	return nil
}

func (p *Page) addRows(account string, t *table) {
	var position string
	for _, key := range t.sortedKeys() {
		f := t.rows[key]
		position = store.Join(account, strconv.FormatInt(key.window, 10), base64.RawURLEncoding.EncodeToString([]byte(key.group)))
		if f.total.Rows <= 0 && f.skipped <= 0 {
			continue
		}
		row := Row{Account: account, Period: p.Name(key.window), Group: map[meter.Path]*string{}, Count: f.total.Rows, Skipped: f.skipped}
		row.Value, row.Percentiles = f.value(p.Meter)
		for i, value := range key.group.Values() {
			row.Group[p.By[i]] = nil
			if text, isText := value.Text(); isText {
				row.Group[p.By[i]] = &text
			}
		}
		if !p.Add(row, position) {
			return
		}
		p.Overflow = p.Overflow || f.overflow
	}
	if t.last != nil { // Some of the rows that were kept have turned out to be empty.
		p.CutAt(position)
	}
}
