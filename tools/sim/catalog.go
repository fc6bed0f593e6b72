package sim

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
)

// form is a declared kind of record. Its name is that of the runs' partitions too.
const form outbox.Kind = "log"

const formSchema = `{"schema":{"required":["total"],"properties":{"total":{"type":"number"}}}}`

// planCatalog has tills fill in forms, whose kind is declared at any moment, and has an admin change meters.
func (s *schedule) planCatalog() {
	d := newDice(s.seed, 70)
	if d.chance(0.5) {
		s.add(Transition{At: pick(d, 0, d.upTo(storm)), Condition: kindDeclared, device: theService})
		s.planForms(d)
	}
	if d.chance(0.3) {
		return
	}
	for i := range meters {
		if d.chance(0.3) && meters[i].source != string(form) {
			s.firstMeters = append(s.firstMeters, i)
		}
	}
	for range d.IntN(8) {
		s.add(Transition{At: s.nearUpkeep(d), Condition: pick(d, meterDeclared, meterDeclared, meterDeclared, meterDeleted), device: theService})
	}
	if d.chance(0.5) { // A ledger is folded only once it has grown.
		s.planBusyHour(d)
	}
}

func (s *schedule) planForms(d dice) {
	for device, setup := range s.devices {
		for n := range d.IntN(4) {
			if setup.who.Branch == "" {
				break
			}
			at := s.begin(d)
			r := &row{kind: form, id: fmt.Sprintf("form-%d", n), account: setup.who.Account, branch: setup.who.Branch, occurred: s.began.Add(at)}
			r.worth = pick(d, worths...)
			total := r.spelled
			if d.chance(0.2) {
				total, r.rejection, r.worth = `"12,50 €"`, "invalid_record", worths[0]
			}
			r.body = fmt.Sprintf(`{"local_id":%q,"occurred_at":%d,"total":%s,"cashier":%q}`, r.id, r.occurred.UnixMilli(), total, recordSecret(r))
			s.queue(write{at: at, device: device, rows: []*row{r}})
		}
	}
}

// planBusyHour gives the last till a few sales with many lines. In some schedules the
// lines are counted from the start, and each sale is long enough to ask for a fold by itself.
func (s *schedule) planBusyHour(d dice) {
	till, length := len(s.devices)-1, 100
	if newDice(s.seed, 72).chance(0.3) {
		length = 350
		s.firstMeters = append(s.firstMeters, slices.IndexFunc(meters, func(m plainMeter) bool { return m.name == linesMeter }))
	}
	who := s.devices[till].who
	for n := range 3 {
		at := s.begin(d)
		r := &row{kind: outbox.Sale, id: fmt.Sprintf("long-%d", n), account: who.Account, branch: who.Branch, occurred: s.began.Add(at)}
		r.worth = worths[0]
		var lines []byte
		for range length {
			item := line{fmt.Sprintf("%x%x%x%x%x%x", d.Uint64(), d.Uint64(), d.Uint64(), d.Uint64(), d.Uint64(), d.Uint64()), pick(d, worths...)}
			r.lines, lines = append(r.lines, item), fmt.Appendf(lines, `,{"product":%q,"price":%s}`, item.product, item.spelled)
		}
		r.body = fmt.Sprintf(`{"local_id":%q,"occurred_at":%d,"total":%s,"lines":[%s],"cashier":%q}`, r.id, r.occurred.UnixMilli(), r.spelled, lines[1:], recordSecret(r))
		s.queue(write{at: at, device: till, rows: []*row{r}})
	}
}

// line is one of a sale's.
type line struct {
	product string
	worth
}

func (call client) declareForms() error {
	return call.change(http.MethodPut, "/v1/kinds/"+string(form), formSchema)
}

func (o *operator) declareKind(*episode) bool {
	if o.cloud.customer().declareForms() != nil {
		return false
	}
	o.knowsForms = true
	return true
}

func (o *operator) declareFirstMeters() {
	for _, i := range o.firstMeters {
		o.ok(o.cloud.inspector().change(http.MethodPut, "/v1/meters/"+meters[i].name, meters[i].definition))
		o.declared[meters[i].name] = &declaration{plainMeter: &meters[i], sawAll: true}
	}
}

// declaration is a meter as the admin has last declared it.
type declaration struct {
	*plainMeter
	sawAll bool // It was there before any row.
}

// changeMeter declares, changes or deletes one. There is one admin, who does one thing at a time.
func (o *operator) changeMeter(e *episode) bool {
	if o.declaring {
		return false
	}
	o.declaring = true
	defer func() { o.declaring = false }()
	m := &meters[e.IntN(len(meters))]
	if m.source == string(form) && !o.knowsForms {
		return true
	}
	method, body := http.MethodPut, m.definition
	if e.Condition == meterDeleted {
		method, body = http.MethodDelete, ""
	}
	o.meterChanges++
	for !o.stopped {
		// During a restore, a meter may be missing only because it has not been repeated yet.
		status := o.cloud.customer()(method, "/v1/meters/"+m.name, body).status
		if status == http.StatusNoContent || status == http.StatusNotFound && o.restoring == 0 {
			break
		}
		o.sleep(time.Minute)
	}
	if delete(o.declared, m.name); e.Condition == meterDeclared {
		o.declared[m.name] = &declaration{plainMeter: m}
	}
	return true
}
