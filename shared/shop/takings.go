package shop

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Day is what one branch took on one day, in one currency.
type Day struct {
	Date, Branch, Currency string
	Receipts               int64
	Total                  amount.Amount // The net sum, refunds included.
	Refunds                amount.Amount // The sum of the negative totals.
	Unsummed               int64         // Of the receipts, those whose total is too large to add.
}

// MarshalJSON gives the amounts as money.
func (d Day) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Date     string `json:"date"`
		Branch   string `json:"branch"`
		Currency string `json:"currency"`
		Receipts int64  `json:"receipts"`
		Total    string `json:"total"`
		Refunds  string `json:"refunds"`
		Unsummed int64  `json:"unsummed,omitempty"`
	}{d.Date, d.Branch, d.Currency, d.Receipts, d.Total.Money(), d.Refunds.Money(), d.Unsummed})
}

func (d Day) names() []string { return []string{d.Date, d.Branch, d.Currency} }

// Takings is a page of days, by date, branch and currency.
type Takings struct {
	Days       []Day  `json:"days"`
	Partial    bool   `json:"partial,omitempty"` // An upgrade is still counting old records.
	NextCursor string `json:"nextCursor,omitempty"`
}

// The signs by which takings are grouped, beside the currency.
var (
	taken    = tally.Text("+")
	refunded = tally.Text("-")
)

// countSale adds a sale to takings. One whose total is too large to add is skipped.
func countSale(sale meter.Record, into tally.Tally) {
	total, summed := amount.ParseMoney(decode.First(sale.JSON, "total"))
	sign, part := taken, tally.Total
	if !summed {
		part = tally.Skipped
	} else if total.Sign() < 0 {
		sign = refunded
	}
	key := meter.TakingsID.Key(tally.SpanAt(tally.Quarter, sale.Occurred), tally.Text(CurrencyOf(sale.JSON))+sign, part, "")
	into.Add(key, tally.Count{Rows: 1, Sum: total})
}

// Takings returns the days of a period that have receipts. A page has up to 1,000 by default.
func (s Store) Takings(ctx context.Context, scope records.Scope, days period.Period, req paging.Request) (takings Takings, err error) {
	req.Limit = cmp.Or(req.Limit, paging.MaxLimit)
	err = s.Catalog().Steady(ctx, func(c *catalog.Catalog) error {
		page, err := paging.Start[Day]("takings", req)
		if err != nil {
			return err
		}
		r := takingsReader{Store: s, account: scope.Account, generation: c.Generation, page: page, position: page.After}
		if r.branches, err = s.BranchesIn(ctx, scope); err == nil {
			err = r.fill(ctx, days)
		}
		takings = Takings{page.Items, c.IsPartial(meter.TakingsID), page.NextCursor}
		return err
	})
	return takings, err
}

// branchesAtOnce is how many branches are read together while a date is being finished.
const branchesAtOnce = 64

// takingsReader fills one page.
type takingsReader struct {
	Store
	account    string
	generation catalog.Version
	branches   []string
	page       *paging.Page[Day]
	position   string // Of the last day added.
}

// fill goes a date at a time from where the last page ended, for as long as one date may fill
// the page, and reads only as many branches as fit. So a page costs no more than its rows.
func (r *takingsReader) fill(ctx context.Context, days period.Period) (err error) {
	if r.position != "" {
		after := store.Split(r.position)
		if days, err = days.From(after[0]); err != nil || len(after) != 3 {
			return paging.ErrCursor
		}
		first, _ := slices.BinarySearch(r.branches, after[1])
		if days, err = r.addDate(ctx, r.branches[first:], days); err == nil && len(r.branches) > r.page.Limit {
			days, err = r.addDate(ctx, r.branches, days)
		}
		if err != nil || r.page.NextCursor != "" {
			return err
		}
	}
	return r.add(ctx, r.branches, days, (r.page.Limit-len(r.page.Items))/max(len(r.branches), 1)+1)
}

// addDate adds the first date of a period until the page is full, and returns the rest of the period.
func (r *takingsReader) addDate(ctx context.Context, branches []string, days period.Period) (later period.Period, err error) {
	date, later := days.CutAfter(days.Start.In(days.Zone).Format(time.DateOnly))
	for some := range slices.Chunk(branches, branchesAtOnce) {
		if err == nil && r.page.NextCursor == "" {
			err = r.add(ctx, some, date, 1)
		}
	}
	return later, err
}

// add adds whole dates of some branches to the page, in order: at least the first wantDates that have receipts.
func (r *takingsReader) add(ctx context.Context, branches []string, days period.Period, wantDates int) error {
	reads := make([]daysRead, len(branches))
	if err := cmp.Or(r.Each(len(branches), func(i int) error {
		return records.Branch{Account: r.account, Name: branches[i]}.Ledger(r.generation).Read(ctx, r.Deps, func(s *ledger.Snapshot) (err error) {
			reads[i], err = readDays(ctx, s, branches[i], days, wantDates)
			return err
		})
	})...); err != nil {
		return err
	}
	var all []Day
	var unreadFrom string
	for _, read := range reads {
		all = append(all, read.days...)
		if read.unreadFrom != "" {
			unreadFrom = min(cmp.Or(unreadFrom, read.unreadFrom), read.unreadFrom)
		}
	}
	slices.SortFunc(all, func(a, b Day) int { return slices.Compare(a.names(), b.names()) })
	after := store.Split(r.page.After)
	for _, day := range all {
		if slices.Compare(day.names(), after) <= 0 || unreadFrom != "" && day.Date >= unreadFrom {
			continue
		}
		if r.position = store.Join(day.names()...); !r.page.Add(day, r.position) {
			return nil
		}
	}
	if unreadFrom != "" {
		r.page.CutAt(r.position)
	}
	return nil
}

// daysRead is a branch's first days of a period.
type daysRead struct {
	days []Day
	// unreadFrom is the first date with receipts that was not read, or "" if all were.
	unreadFrom string
}

func readDays(ctx context.Context, s *ledger.Snapshot, branch string, days period.Period, wantDates int) (read daysRead, err error) {
	type dayKey struct {
		window   int64
		currency tally.Group
	}
	calendar := report.Calendar{Period: days, Window: report.Day}
	sums, dates := map[dayKey]Day{}, map[int64]bool{}
	err = report.Walk(ctx, s, meter.TakingsID, calendar, func(window int64, e tally.Entry) report.Step {
		if dates[window] = true; len(dates) > wantDates {
			read.unreadFrom = calendar.Name(window)
			return report.Stop
		}
		group, part, _ := e.Key.Split()
		values := group.Values()
		day := sums[dayKey{window, values[0]}]
		day.Receipts, day.Total = day.Receipts+e.Rows, day.Total.Add(e.Sum)
		if part == tally.Skipped {
			day.Unsummed += e.Rows
		} else if values[1] == refunded {
			day.Refunds = day.Refunds.Add(e.Sum)
		}
		sums[dayKey{window, values[0]}] = day
		return report.NextCount
	})
	for key, day := range sums {
		day.Date, day.Branch = calendar.Name(key.window), branch
		if day.Currency, _ = key.currency.Text(); day.Receipts > 0 {
			read.days = append(read.days, day)
		}
	}
	return read, err
}
