package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	deniedHost   = "denied.example"
	knownProduct = "85123A"
)

// row is something that an app queues, as the simulator knows it.
type row struct {
	happening
	trade
	kind            outbox.Kind
	id              string
	account, branch string
	runID           string
	seq             int
	occurred        time.Time
	queuedAt        time.Time // By the true clock, on its first device.
	body            string
	rejection       string // The code that the service must park it with, if it is invalid.
	confirmed       bool   // By any device: two may hold the same event.
	stored          bool   // The service has acknowledged it, though the device may not have heard.
	lost            bool   // A restore has taken it from the service at some time.
	taken           bool   // An account's erasure had taken it before some restore.
	mayBeGone       bool   // A device has rightly pruned it, and a restore has taken it.
	// contested is set for both of two clashing events if a restore may let either stand.
	contested bool
}

func (r *row) run() store.Run { return store.Run{Account: r.account, ID: r.runID} }

func (r *row) String() string {
	if r.kind == outbox.Event {
		return fmt.Sprintf("seq %d of %v", r.seq, r.run())
	}
	return fmt.Sprintf("%s %s of branch %q", r.kind, r.id, r.branch)
}

// stamp gives an event its time, and so its body.
func (r *row) stamp(at time.Time) {
	r.occurred = at
	spelled := at.UTC().Format("2006-01-02T15:04:05.000Z")
	if r.rejection == "invalid_time" {
		spelled = at.Format("01/02/2006")
	}
	r.body = fmt.Sprintf(`{"id":%q,"runId":%q,"seq":%d,"type":%q,"occurredAt":%q,"payload":%s}`, r.id, r.runID, r.seq, r.eventType, spelled, r.payload)
}

// write is one call of an app to its outbox.
type write struct {
	at       time.Duration
	device   int
	rows     []*row
	recorded bool // One event, through a Recorder. Otherwise the app made the bodies.
	// rival, if set, must have been confirmed, or the write is left out: which of
	// two clashing events stands would depend on the network.
	rival *row
}

func runSecret(run store.Run) string          { return "~" + run.Account + "/" + run.ID + "~" }
func recordSecret(r *row) string              { return "~" + r.account + "/" + r.branch + "/" + r.id + "~" }
func (s *schedule) queue(w write)             { w.at = min(max(w.at, 0), storm); s.writes = append(s.writes, w) }
func (s *schedule) endOfMonth() time.Duration { return s.monthEnd.Sub(s.began) }

func (s *schedule) planWork(d dice) {
	enrol := func(name, account, branch string) int {
		s.devices = append(s.devices, deviceSetup{
			name: name, who: auth.Principal{Account: account, Branch: branch}, knowsOwner: d.chance(0.5),
			batchRows: pick(d, 3, 10, wire.MaxEntries), keepSent: pick(d, 5*time.Minute, 72*time.Hour),
		})
		return len(s.devices) - 1
	}
	phones := []int{enrol("phone 1", pick(d, shop, leaver), ""), enrol("phone 2", pick(d, shop, leaver), "")}
	if d.chance(0.2) {
		phones = append(phones, enrol("phone 3", shop, ""))
	}
	for _, phone := range phones {
		for range 1 + d.IntN(2) {
			s.planRun(d, phone, pick(d, graphs...), 5)
		}
	}
	if d.chance(0.2) { // Enough slots for a checkpoint.
		s.planRun(d, phones[0], polling, 16)
	}
	if d.chance(0.01) { // Enough events to fill one.
		s.devices[phones[1]].batchRows = wire.MaxEntries
		s.planImport(d, phones[1], polling, 700, 100)
	}
	s.planImport(d, pick(d, phones...), pick(d, polling, graphs[1]), 5, 3)
	s.planTill(d, enrol("till 1", pick(d, shop, leaver), "north"))
	if d.chance(0.2) {
		s.planTill(d, enrol("till 2", shop, "south"))
	}
	slices.SortStableFunc(s.writes, func(a, b write) int { return cmp.Compare(a.at, b.at) })
}

// begin favours the month's last moments, where a late write would change an invoice.
func (s *schedule) begin(d dice) time.Duration {
	return pick(d, d.upTo(storm*3/4), d.upTo(storm/2), s.endOfMonth()-d.upTo(20*time.Second))
}

// newRun numbers runs within each account, so that two accounts share run ids.
func (s *schedule) newRun(d dice, phone int, g graph, steps, firstSeq int) []*row {
	run := store.Run{Account: s.devices[phone].who.Account}
	for n := 1; run.ID == "" || slices.Contains(s.runs, run); n++ {
		run.ID = fmt.Sprintf("run-%d", n)
	}
	s.runs = append(s.runs, run)
	var rows []*row
	for i, h := range g.walk(d, runSecret(run), steps) {
		rows = append(rows, &row{happening: h, kind: outbox.Event, id: d.uuid(), account: run.Account, runID: run.ID, seq: firstSeq + i})
	}
	return rows
}

func (s *schedule) planRun(d dice, phone int, g graph, steps int) {
	at, pace := s.begin(d), pick(d, 50*time.Millisecond, 5*time.Second, 90*time.Second)
	if g.name == polling.name {
		pace = 40 * time.Second
	}
	rows := s.newRun(d, phone, g, steps, 1)
	for _, r := range rows {
		s.queue(write{at: at, device: phone, rows: []*row{r}, recorded: true})
		at += d.upTo(pace)
	}
	if d.chance(0.15) {
		rival := pick(d, rows...)
		clash := *rival
		clash.id, clash.rejection = d.uuid(), "conflict"
		clash.stamp(s.began)
		s.queue(write{at: at + d.upTo(storm/2), device: phone, rows: []*row{&clash}, rival: rival})
	}
}

// planImport queues a run that was recorded elsewhere: in any order, spread over
// months, with invalid events that leave gaps, and partly on two phones at once.
func (s *schedule) planImport(d dice, phone int, g graph, steps, rowsAtOnce int) {
	rows := s.newRun(d, phone, g, steps, d.IntN(2))
	occurred, pace := s.monthEnd.Add(-d.upTo(time.Minute)), pick(d, 20*time.Second, 200*24*time.Hour/time.Duration(steps)*10)
	large := steps < 10 && d.chance(0.01)
	for i, r := range rows {
		switch {
		case i > 0 && d.chance(0.05):
			r.rejection = "invalid_time"
		case i > 0 && d.chance(0.1): // A second start or end, or a type from a newer app.
			r.eventType = pick(d, wire.RunStarted, wire.RunFinished, "NodeSkipped")
		case large: // Two do not fit one slot.
			r.payload = `{"blob":"` + strings.Repeat("x", 170<<10) + `",` + r.payload[1:]
		}
		if d.chance(0.2) {
			r.id = strings.ToUpper(r.id)
		}
		r.stamp(occurred)
		occurred = occurred.Add(d.upTo(pace))
	}
	d.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	at, gap := s.begin(d), pick(d, time.Second, 6*time.Minute)
	for some := range slices.Chunk(rows, rowsAtOnce) {
		s.queue(write{at: at, device: phone, rows: some})
		for other, setup := range s.devices {
			if other != phone && setup.who == s.devices[phone].who && d.chance(0.5) {
				s.queue(write{at: at + d.upTo(50*time.Millisecond), device: other, rows: some[d.IntN(len(some)):]})
			}
		}
		at += d.upTo(gap)
	}
}

func (s *schedule) planTill(d dice, till int) {
	who, at := s.devices[till].who, s.begin(d)
	goods := newDice(s.seed, uint64(60+till))
	for n := range 3 + d.IntN(6) {
		r := &row{kind: outbox.Sale, id: fmt.Sprintf("loc-%04d", n), account: who.Account, branch: who.Branch}
		r.occurred = s.began.Add(at - pick(goods, 0, 0, goods.upTo(30*time.Hour)))
		r.trade = trade{worth: pick(goods, worths...), currency: pick(goods, "EUR", "EUR", "THB", ""), product: knownProduct}
		fields := fmt.Sprintf(`"total":%s,"currency":%q%s`, r.spelled, strings.ToLower(r.currency), pick(d, "", `,"lines":[],"voided":true`))
		if d.chance(0.15) {
			fields, r.rejection = `"total":"12,50 €"`, "invalid_total"
			r.worth, r.currency = worths[0], "" // What a person corrects it to.
		}
		if d.chance(0.4) {
			if who.Account != shop { // It has no product list.
				r.product = pick(goods, knownProduct, "another product")
			}
			product, reason := r.product, "sale"
			if r.kind, r.rejection = outbox.StockMovement, ""; d.chance(0.15) {
				reason, r.rejection = "void", "void_not_allowed"
			} else if who.Account == shop && d.chance(0.15) {
				product, r.rejection = "unlisted", "unknown_product"
			}
			fields = fmt.Sprintf(`"product_id":%q,"quantity":%s,"reason":%q`, product, r.spelled, reason)
		}
		r.body = fmt.Sprintf(`{"local_id":%q,"occurred_at":%d,%s,"cashier":%q}`, r.id, r.occurred.UnixMilli(), fields, recordSecret(r))
		s.queue(write{at: at, device: till, rows: []*row{r}})
		at += d.upTo(pick(d, time.Second, 5*time.Minute))
	}
}
