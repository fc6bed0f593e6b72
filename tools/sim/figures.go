package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
)

// trade is what a till's row says, and what the owner has done about it.
type trade struct {
	worth
	currency      string // As it must be reported.
	product       string
	lines         []line
	voided        bool // The owner has begun to void it, and goes on until that is confirmed, or the row is gone.
	voidConfirmed bool
}

// worth is an amount as a till spells it, and as it must be added.
type worth struct {
	spelled    string
	millionths int64
	tooLarge   bool
}

var worths = []worth{
	{spelled: `12.50`, millionths: 12_500_000}, {spelled: `"-3.10"`, millionths: -3_100_000}, {spelled: `-6`, millionths: -6_000_000},
	{spelled: `1.2e3`, millionths: 1_200_000_000}, {spelled: `0.9999985`, millionths: 999_998}, {spelled: `"-0.0000015"`, millionths: -2},
	{spelled: `987654321012.5`, millionths: 987_654_321_012_500_000}, {spelled: `-0.00`}, {spelled: `1e15`, tooLarge: true},
}

// figure is a row of takings or of stock.
type figure struct {
	Date, Branch, Currency        string
	ProductID                     string `json:"product_id"`
	Receipts, Movements, Unsummed int
	Total, Refunds, Quantity      string
}

// plainFigures is takings or stock as the contract words them, from the rows that
// were queued. It shares no code with the service. Sums are in millionths.
type plainFigures map[figureName]plainFigure

type figureName struct{ date, branch, currency, product string }

type plainFigure struct {
	records, unsummed int
	sum, refunds      int64
}

func (p plainFigures) add(name figureName, w worth, countsRefunds bool) {
	f := p[name]
	f.records++
	f.sum += w.millionths
	if w.tooLarge {
		f.unsummed++
	}
	if countsRefunds && w.millionths < 0 {
		f.refunds += w.millionths
	}
	p[name] = f
}

// millionthsOf reads a decimal string of a reply. An absent one is 0.
func (w *world) millionthsOf(decimal string) int64 {
	n, ok := new(big.Rat).SetString(cmp.Or(decimal, "0"))
	if !ok || !n.Mul(n, big.NewRat(1_000_000, 1)).IsInt() {
		w.fail(figuresAreExact, "%q is not a decimal of at most six places", decimal)
		return 0
	}
	return n.Num().Int64()
}

// verifyFigures compares takings in two zones, and stock, with a plain count of the rows that still count.
func (w *world) verifyFigures(erased map[*row]bool) {
	zones := map[string]time.Duration{"UTC": 0, "Asia/Kathmandu": 5*time.Hour + 45*time.Minute}
	for _, account := range accounts {
		rows := slices.DeleteFunc(w.validRows(), func(r *row) bool { return r.account != account || r.voided || erased[r] })
		for _, zone := range slices.Sorted(maps.Keys(zones)) {
			takings := plainFigures{}
			for _, r := range rows {
				if r.kind == outbox.Sale {
					date := r.occurred.UTC().Add(zones[zone]).Format(time.DateOnly)
					takings.add(figureName{date: date, branch: r.branch, currency: r.currency}, r.worth, true)
				}
			}
			w.expectFigures("/v1/takings?account="+account+"&tz="+zone, takings)
		}
		stock := plainFigures{}
		for _, r := range rows {
			if r.kind == outbox.StockMovement {
				stock.add(figureName{branch: r.branch, product: r.product}, r.worth, false)
			}
		}
		w.expectFigures("/v1/stock?account="+account, stock)
	}
}

func (w *world) expectFigures(target string, want plainFigures) {
	p, err := w.cloud.inspector().read(target)
	got, rows := plainFigures{}, slices.Concat(p.Days, p.Stock)
	for _, f := range rows {
		got[figureName{f.Date, f.Branch, f.Currency, f.ProductID}] = plainFigure{
			records: f.Receipts + f.Movements, unsummed: f.Unsummed,
			sum: w.millionthsOf(cmp.Or(f.Total, f.Quantity)), refunds: w.millionthsOf(f.Refunds),
		}
	}
	if w.ok(err) && (len(rows) != len(want) || !maps.Equal(got, want)) {
		w.fail(figuresAreExact, "GET %s gives %+v, and the rows add up to %+v", target, got, want)
	}
}

// planVoids has dice of its own, so that it changes nothing else in a seed's schedule.
func (s *schedule) planVoids() {
	d := newDice(s.seed, 50)
	for range d.IntN(4) {
		at := s.nearUpkeep(d)
		for range 1 + d.IntN(2) { // Sometimes two owners at once.
			s.add(Transition{At: at, Condition: recordVoided, device: theService})
		}
	}
}

// voidLatest voids the till row that was confirmed last. After a failure it is
// called again, and goes on with the same row.
func (o *operator) voidLatest(e *episode) bool {
	if o.voiding[e] == nil {
		for _, r := range o.rows {
			if r.confirmed && r.kind != outbox.Event {
				o.voiding[e] = r
			}
		}
	}
	r := o.voiding[e]
	if r == nil {
		return true
	}
	if r.voided = true; o.cloud.customer().void(r) == nil {
		r.voidConfirmed = true
		return true
	}
	// A row that a restore has taken may never come back, if a person has decided it.
	return !r.stored && (r.mayBeGone || slices.ContainsFunc(o.decisions, func(d decision) bool { return d.row == r }))
}

func (call client) void(r *row) error {
	return call.change(http.MethodPost, recordsTarget(":void", r.kind, r.account, r.branch), fmt.Sprintf(`{"local_id":%q,"note":%q}`, r.id, recordSecret(r)))
}
