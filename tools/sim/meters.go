package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// plainMeter is a meter's definition, and what it means for one row. It shares no code with the service.
type plainMeter struct {
	name, source, aggregate, definition string
	readsPayload                        bool
	items                               func(*row) []item
}

// item is one thing that a meter counts.
type item struct {
	group, text string // The text of its value.
	at          time.Time
	order       string // Among those of one instant.
}

func meterOf(name, source, aggregate, more string, items func(*row) []item) plainMeter {
	definition := fmt.Sprintf(`{"source":%q,"aggregate":%q,%s}`, source, aggregate, more)
	return plainMeter{name, source, aggregate, definition, strings.Contains(more, "payload."), items}
}

// meters has every aggregate of events and of records. Declaring one in place of another of its name changes that.
var meters = func() (all []plainMeter) {
	for i, aggregate := range []string{"sum", "avg", "min", "max", "unique", "latest", "percentiles"} {
		all = append(all,
			meterOf(fmt.Sprint("steps-", i/2), "event", aggregate, `"where":{"type":"NodeFinished"},"value":"payload.tokens","by":["payload.model"]`, stepItems),
			meterOf(fmt.Sprint("sales-", i/2), "sale", aggregate, `"value":"total","by":["branch"]`, func(r *row) []item { return []item{{group: r.branch, text: r.spelled}} }),
		)
	}
	return append(all,
		meterOf("steps-3", "event", "count", `"by":["type"]`, func(r *row) []item { return []item{{group: r.eventType}} }),
		meterOf(arrivalsMeter, "event", "count", `"time":"received"`, func(*row) []item { return []item{{}} }),
		meterOf("runs", "run", "max", `"value":"eventCount","by":["status"]`, nil),
		meterOf("runs", "run", "count", `"by":["status"]`, nil),
		meterOf("cashiers", string(form), "sum", `"value":"total","by":["cashier"]`, func(r *row) []item { return []item{{group: recordSecret(r), text: r.spelled}} }),
		meterOf(linesMeter, "sale", "sum", `"each":"lines","value":"lines.price","by":["lines.product"]`, lineItems),
		meterOf(linesMeter, "sale", "max", `"each":"lines","value":"lines.price","by":["lines.product"]`, lineItems),
	)
}()

const (
	arrivalsMeter = "arrivals"
	linesMeter    = "lines"
)

func stepItems(r *row) []item {
	var payload struct {
		Tokens json.RawMessage
		Model  string
	}
	if r.eventType != wire.NodeFinished || json.Unmarshal([]byte(r.payload), &payload) != nil {
		return nil
	}
	return []item{{group: payload.Model, text: string(payload.Tokens)}}
}

func lineItems(r *row) (items []item) {
	for _, l := range r.lines {
		items = append(items, item{group: l.product, text: l.spelled})
	}
	return items
}

// meterRow is a row of a meter's answer.
type meterRow struct {
	Period         string
	Group          map[string]string
	Count, Skipped int
	Value          string
}

func (r meterRow) cell() string {
	return r.Period + " " + strings.Join(slices.Collect(maps.Values(r.Group)), "")
}

func number(text string) *big.Rat {
	n, _ := new(big.Rat).SetString(strings.Trim(text, `"`))
	return n
}

// agrees reports whether a row of an answer is what some items come to.
func (m *plainMeter) agrees(got meterRow, items []item) bool {
	usable := slices.DeleteFunc(slices.Clone(items), func(i item) bool { return m.aggregate != "count" && number(i.text) == nil })
	if got.Count != len(usable) || got.Skipped != len(items)-len(usable) || len(usable) == 0 {
		return got.Count == len(usable) && got.Skipped == len(items)-len(usable) && got.Value == ""
	}
	want, allowed := m.value(usable), big.NewRat(1, 2_000_000_000_000)
	if m.aggregate == "percentiles" {
		allowed.Mul(want, big.NewRat(1, 100))
	}
	off := number(got.Value)
	return off != nil && off.Abs(off.Sub(off, want)).Cmp(allowed.Abs(allowed)) <= 0
}

func (m *plainMeter) value(items []item) *big.Rat {
	count, sum, distinct := big.NewRat(int64(len(items)), 1), new(big.Rat), map[string]bool{}
	if m.aggregate == "count" {
		return count
	}
	latest := slices.MaxFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.at.UnixMilli(), b.at.UnixMilli()), cmp.Compare(a.order, b.order))
	})
	var values []*big.Rat
	for _, i := range items {
		values, distinct[number(i.text).String()] = append(values, number(i.text)), true
		sum.Add(sum, number(i.text))
	}
	slices.SortFunc(values, (*big.Rat).Cmp)
	return map[string]*big.Rat{
		"sum": sum, "avg": new(big.Rat).Quo(sum, count), "min": values[0], "max": values[len(values)-1],
		"unique": big.NewRat(int64(len(distinct)), 1), "latest": number(latest.text), "percentiles": values[(len(values)-1)/2],
	}[m.aggregate]
}

// verifyMeters compares each declared meter, by day and group, with a plain count.
func (w *world) verifyMeters(arrivals map[*row]arrival, gone map[*row]bool) {
	p, err := w.cloud.inspector().read("/v1/meters?")
	var names []string
	for _, m := range p.Meters {
		names = append(names, m.Name)
	}
	if want := slices.Sorted(maps.Keys(w.operator.declared)); w.ok(err) && !slices.Equal(names, want) {
		w.fail(metersAreExact, "the meters are %q, and the admin has declared %q", names, want)
	}
	for _, name := range names {
		for _, account := range accounts {
			if w.failure == nil {
				w.verifyMeter(w.operator.declared[name], account, arrivals, gone)
			}
		}
	}
}

func (w *world) verifyMeter(m *declaration, account string, arrivals map[*row]arrival, gone map[*row]bool) {
	const zone = 5*time.Hour + 45*time.Minute
	target := "/v1/meters/" + m.name + "/rows?tz=Asia/Kathmandu&window=day&account=" + account
	want, valuesAreKnown := map[string][]item{}, true
	for _, r := range w.validRows() {
		if r.account != account || string(r.kind) != m.source || r.kind != outbox.Event && (r.voided || gone[r]) {
			continue
		}
		for _, i := range m.items(r) {
			if i.at, i.order = r.occurred, fmt.Sprintf("%s %09d", cmp.Or(r.runID, r.id), r.seq); m.name == arrivalsMeter {
				i.at = arrivals[r].at
			}
			if gone[r] {
				i.group = ""
			}
			// Whether a payload went before it was counted is a race.
			mayBeLate := (!m.sawAll || w.restores) && w.expires() || arrivals[r].erased && (!m.sawAll || w.restores || !w.operator.heldBeforeErasure[r])
			valuesAreKnown = valuesAreKnown && (!m.readsPayload || !mayBeLate)
			cell := i.at.UTC().Add(zone).Format(time.DateOnly) + " " + i.group
			want[cell] = append(want[cell], i)
		}
	}
	if m.source == "run" {
		target, want = "/v1/meters/"+m.name+"/rows?account="+account, w.finishedRuns(account, gone)
	}
	p, err := w.cloud.inspector().read(target)
	counted, all := 0, len(slices.Concat(slices.Collect(maps.Values(want))...))
	for _, got := range p.Rows {
		if counted += got.Count + got.Skipped; valuesAreKnown && !m.agrees(got, want[got.cell()]) {
			w.fail(metersAreExact, "GET %s of %s gives %+v, and the rows are %.1000s", target, m.definition, got, fmt.Sprint(want[got.cell()]))
		}
	}
	if w.ok(err) && (counted != all || p.Partial) {
		w.fail(metersAreExact, "GET %s of %s counts %d rows (partial: %v), and there are %d", target, m.definition, counted, p.Partial, all)
	}
}

// finishedRuns groups an account's runs by status. Their summaries are checked against a clean run.
func (w *world) finishedRuns(account string, gone map[*row]bool) map[string][]item {
	groups := map[string][]item{}
	for _, run := range w.runs {
		var summary struct {
			Status     string
			EventCount json.RawMessage
		}
		reply := w.cloud.inspector()(http.MethodGet, runTarget(run, ""), "")
		if run.Account != account || reply.status != http.StatusOK || !w.ok(json.Unmarshal(reply.body, &summary)) || summary.Status == "running" {
			continue
		}
		if slices.ContainsFunc(w.rows, func(r *row) bool { return gone[r] && r.run() == run }) {
			summary.Status = ""
		}
		groups[" "+summary.Status] = append(groups[" "+summary.Status], item{text: string(summary.EventCount)})
	}
	return groups
}

// finalAnswer is one that called itself final, and the state of things in which it did.
type finalAnswer struct {
	rows                   string
	meterChanges, switches int
}

// readFinalMeter reads the ended month of the meter of arrivals.
func (o *operator) readFinalMeter(call client) {
	now, before := finalAnswer{meterChanges: o.meterChanges, switches: o.switches}, o.finalMeter
	if o.declaring || o.declared[arrivalsMeter] == nil {
		return
	}
	p, err := call.read("/v1/meters/" + arrivalsMeter + "/rows?account=" + shop + "&to=" + o.monthEnd.Add(-time.Second).Format(time.DateOnly))
	if err != nil || o.meterChanges != now.meterChanges || o.restoring > 0 {
		return
	}
	now.rows = fmt.Sprint(p.Rows)
	if before.rows != "" && before.meterChanges == now.meterChanges && before.switches == now.switches && before != now {
		o.fail(finalIsFinal, "the meter of arrivals was final with %s, and now gives %s", before.rows, now.rows)
	}
	if p.Final {
		o.meet(finalMeterRead)
		o.finalMeter = now
	}
}

// readMeterAmidFolds reads a meter that can only grow. No read may show less than one before it, or more than was queued.
func (o *operator) readMeterAmidFolds() {
	m, changes, least := o.declared[linesMeter], o.meterChanges, 0
	isSteady := func() bool {
		return m != nil && !o.declaring && o.meterChanges == changes && !o.restores && !o.erasingAccount && len(o.voiding) == 0
	}
	for until := o.elapsed + 3*time.Second; isSteady() && o.elapsed < until && o.sleep(20*time.Millisecond); {
		p, err := o.cloud.customer().read("/v1/accounts/meters/" + linesMeter + "/rows?by=none")
		counted, queued := 0, 0
		for _, r := range p.Rows {
			counted += r.Count
		}
		for _, r := range o.rows {
			queued += len(r.lines)
		}
		if err != nil || !isSteady() {
			return
		}
		if counted < least || counted > queued {
			o.fail(metersAreExact, "the meter of lines counts %d, after %d, with %d queued", counted, least, queued)
		}
		if least = counted; queued == 0 {
			return
		}
	}
}
