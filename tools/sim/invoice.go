package sim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
)

func monthOf(t time.Time) string { return t.UTC().Format("2006-01") }

func (w *world) endedMonth() string { return monthOf(w.monthEnd.Add(-time.Second)) }

// readInvoices reads the month that ends during the schedule by each route that
// bills it. It returns how many of them call it final.
func (o *operator) readInvoices(call client) (final int) {
	if o.now().Before(o.monthEnd) {
		return 0
	}
	month := o.endedMonth()
	for _, target := range []string{
		"/v1/accounts/usage?month=" + month,
		"/v1/usage?basis=received&from=" + month + "&to=" + month + "&account=" + pick(o.dice, shop, leaver),
	} {
		first, wasFinal := o.invoices[target] // Before the read, which others may overtake.
		p, err := call.read(target)
		if err != nil {
			continue
		}
		bills := slices.Concat(p.Accounts, p.Months)
		isFinal := p.Final || len(p.Months) > 0 && p.Months[0].Final
		for i := range bills {
			bills[i].Final = false
		}
		if isFinal {
			o.meet(finalMonthRead)
			if final++; !wasFinal {
				first, wasFinal = o.invoices[target]
			}
		}
		switch {
		case wasFinal && !slices.Equal(first, bills) && (isFinal || len(p.Months) > 0):
			o.fail(finalIsFinal, "GET %s was final with %+v, and now gives %+v", target, first, bills)
		case isFinal:
			o.invoices[target] = bills
		}
	}
	return final
}

// plainCount is usage as the contract words it, from the rows that were queued.
// It shares no code with the service.
type plainCount map[[2]string]bill // By account and month.

func (c plainCount) add(r *row, at time.Time, startsRun bool) {
	key := [2]string{r.account, monthOf(at)}
	b := c[key]
	if b.Events++; r.eventType == "NodeFinished" || r.eventType == "NodeFailed" {
		b.Steps++
	}
	if startsRun {
		b.Runs++
	}
	c[key] = b
}

// bills lists one account's months, or one month's accounts.
func (c plainCount) bills(account, month string) []bill {
	var bills []bill
	for _, key := range slices.SortedFunc(maps.Keys(c), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if b := c[key]; key[0] == account {
			b.Month = key[1]
			bills = append(bills, b)
		} else if key[1] == month {
			b.Account = key[0]
			bills = append(bills, b)
		}
	}
	return bills
}

func (w *world) verifyUsage(arrivals map[*row]arrival) {
	occurred, received := plainCount{}, plainCount{}
	for _, run := range w.runs {
		rows := slices.DeleteFunc(w.validRows(), func(r *row) bool { return r.kind != outbox.Event || r.run() != run })
		starts := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.eventType != "RunStarted" })
		var lowest, earliest *row
		if len(starts) > 0 {
			lowest = slices.MinFunc(starts, func(a, b *row) int { return cmp.Compare(a.seq, b.seq) })
			earliest = slices.MinFunc(starts, func(a, b *row) int {
				return w.cloud.trueTime(arrivals[a].at).Compare(w.cloud.trueTime(arrivals[b].at))
			})
		}
		for _, r := range rows {
			occurred.add(r, r.occurred, r == lowest)
			received.add(r, arrivals[r].at, r == earliest)
		}
	}
	expect := func(target string, want []bill) {
		p, err := w.cloud.inspector().read(target)
		got := slices.Concat(p.Months, p.Accounts)
		for i := range got {
			got[i].Final = false
		}
		if w.ok(err) && !slices.Equal(got, want) {
			w.fail(usageIsExact, "GET %s gives %+v, and the rows add up to %+v", target, got, want)
		}
	}
	for _, account := range accounts {
		expect("/v1/usage?account="+account, occurred.bills(account, ""))
		expect("/v1/usage?basis=received&account="+account, received.bills(account, ""))
	}
	for _, month := range []string{w.endedMonth(), monthOf(w.monthEnd)} {
		expect("/v1/accounts/usage?month="+month, received.bills("", month))
	}
	if w.operator.readInvoices(w.cloud.inspector()) == 0 {
		w.fail(upkeepIsSound, "%s is still not final", w.endedMonth())
	}
}
