package sim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var accounts = []string{leaver, shop, stranger}

// arrival is when a row reached the service, which the network decided.
type arrival struct {
	at     time.Time
	erased bool
}

func (w *world) validRows() []*row {
	return slices.DeleteFunc(slices.Clone(w.rows), func(r *row) bool { return r.rejection != "" })
}

// verify judges the service once everything has come to rest.
func (w *world) verify() {
	w.judgeDecisions()
	w.judgeRestores()
	if err := w.mustHold(w.cloud.inspector(), w.validRows()); err != nil {
		w.fail(sentIsHeld, "confirmed rows cannot be read: %v", err)
	}
	if w.failure != nil {
		return
	}
	arrivals := w.arrivals()
	w.verifyUsage(arrivals)
	gone := w.erasedWithAccount(arrivals)
	w.verifyFigures(gone)
	w.verifyMeters(arrivals, gone)
	w.verifyNotices(gone)
	w.compareReads(w.cleanRun(gone))
	w.verifyNowhere(gone)
	w.verifyUpkeep()
}

// judgeRestores takes the service's word for what restores have left to chance.
func (w *world) judgeRestores() {
	for _, r := range w.rows {
		if r.contested || r.mayBeGone {
			if r.rejection = givenUp; w.cloud.find(r).held {
				r.rejection = ""
			}
		}
		if r.voided && !r.voidConfirmed {
			held, err := w.cloud.inspector().record(r)
			r.voided = w.ok(err) && bytes.HasPrefix(held.Voided, []byte("{"))
		}
	}
}

func (w *world) arrivals() map[*row]arrival {
	arrivals, byID := map[*row]arrival{}, map[string]*row{}
	for _, r := range w.validRows() {
		if byID[strings.ToLower(r.id)] = r; r.kind != outbox.Event {
			held, err := w.cloud.inspector().record(r)
			w.ok(err)
			arrivals[r] = arrival{held.ReceivedAt, held.Erased}
		}
	}
	for _, run := range w.runs {
		events, err := w.cloud.inspector().events(run, 0)
		w.ok(err)
		for _, e := range events {
			arrivals[byID[e.ID]] = arrival{e.ReceivedAt, e.Erased}
		}
	}
	return arrivals
}

// erasedWithAccount picks the rows that an account's erasure must have taken.
// For one that arrived during the very request, or that a restore has made arrive
// again before the erasure had reached it, it takes the service's word.
func (w *world) erasedWithAccount(arrivals map[*row]arrival) map[*row]bool {
	o, gone, runs := w.operator, map[*row]bool{}, map[store.Run]bool{}
	for _, r := range w.validRows() {
		a := arrivals[r]
		mayBeTaken := !a.at.After(o.erasedUntil) || o.switches > 0 && r.queuedAt.Before(o.erasedUntil)
		if o.erasingAccount && r.account == leaver && (r.taken || a.at.Before(o.erasedFrom) || a.erased && mayBeTaken && !w.isErasedAlone(r)) {
			gone[r], runs[r.run()] = true, true
		}
	}
	for _, r := range w.validRows() {
		gone[r] = gone[r] || r.kind == outbox.Event && runs[r.run()]
	}
	return gone
}

// isErasedAlone reports whether a row's run has been erased by itself, and not also with its account.
func (w *world) isErasedAlone(r *row) bool {
	if !slices.Contains(w.operator.erasedRuns, r.run()) {
		return false
	}
	log, err := runlog.Open(context.Background(), w.cloud.live.items, nil, r.run())
	return w.ok(err) && !log.Drop.Anonymous
}

// cleanRun gives a new service each valid row once, in order, with no fault,
// and then the same erasures.
func (w *world) cleanRun(gone map[*row]bool) client {
	clean := &world{schedule: w.schedule}
	c := newCloud(clean)
	call := c.inspector()
	w.ok(call.declareForms())
	rows := w.validRows()
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Or(cmp.Compare(a.shelf(), b.shelf()), cmp.Compare(a.seq, b.seq)) })
	w.ok(call.push(slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !gone[r] })))
	if w.operator.erasingAccount {
		w.ok(call.change(http.MethodDelete, "/v1/accounts/"+leaver, ""))
	}
	clean.elapsed += time.Minute
	w.ok(call.push(slices.DeleteFunc(rows, func(r *row) bool { return gone[r] })))
	for _, r := range w.validRows() {
		if r.voided {
			w.ok(call.void(r))
		}
	}
	for _, run := range w.operator.erasedRuns {
		w.ok(call.change(http.MethodDelete, runTarget(run, ""), ""))
	}
	if w.expires() {
		w.meet(payloadExpired)
		clean.elapsed += time.Hour
		_, err := c.janitor.Pass(sound, clean.now())
		w.ok(err)
	}
	w.failure = cmp.Or(w.failure, clean.failure)
	return call
}

// shelf is where a row is uploaded to.
func (r *row) shelf() string {
	if r.kind == outbox.Event {
		return wire.EventsPath + "?account=" + r.account
	}
	return recordsTarget(":push", r.kind, r.account, r.branch)
}

func (call client) push(rows []*row) error {
	const maxRows, maxBytes = 200, 2 << 20
	for len(rows) > 0 {
		var bodies []string
		member := "records"
		if rows[0].kind == outbox.Event {
			member = "events"
		}
		for size := 0; len(bodies) < min(len(rows), maxRows) && size < maxBytes && rows[len(bodies)].shelf() == rows[0].shelf(); {
			size += len(rows[len(bodies)].body)
			bodies = append(bodies, rows[len(bodies)].body)
		}
		if err := call.change(http.MethodPost, rows[0].shelf(), fmt.Sprintf(`{%q:[%s]}`, member, strings.Join(bodies, ","))); err != nil {
			return fmt.Errorf("the clean run: %w", err)
		}
		rows = rows[len(bodies):]
	}
	return nil
}

func (w *world) compareReads(clean client) {
	compare := func(target string, read func(client) []byte) {
		if got, want := read(w.cloud.inspector()), read(clean); !bytes.Equal(got, want) {
			same := 0
			for same < min(len(got), len(want)) && got[same] == want[same] {
				same++
			}
			from := max(0, same-100)
			w.fail(readsAreClean, "GET %s differs from byte %d on:\n  after faults: …%.300s\n  clean:        …%.300s", target, same, got[from:], want[from:])
		}
	}
	targets := []string{"/v1/review?limit=1000"}
	for _, account := range accounts {
		targets = append(targets, "/v1/runs?account="+account, "/v1/usage?account="+account)
	}
	for _, run := range w.runs {
		targets = append(targets, runTarget(run, ""), runTarget(run, "/events")+"&limit=1000")
	}
	for _, target := range targets {
		compare(target, func(call client) []byte { return call(http.MethodGet, target, "").body })
	}
	// Till records are listed in order of arrival, which the network may change.
	for _, d := range w.devices {
		for _, kind := range []outbox.Kind{outbox.Sale, outbox.StockMovement, form} {
			for _, account := range []string{d.who.Account, stranger} {
				if target := recordsTarget("", kind, account, d.who.Branch); d.who.Branch != "" {
					compare(target, func(call client) []byte { return w.sortedRecords(call, target) })
				}
			}
		}
	}
}

// voidTime matches the time of a void, which the faults may change.
var voidTime = regexp.MustCompile(`,"at":"[^"]*"`)

func (w *world) sortedRecords(call client, target string) (joined []byte) {
	p, err := call.read(target)
	w.ok(err)
	for _, record := range slices.SortedFunc(slices.Values(p.Records), func(a, b json.RawMessage) int { return bytes.Compare(a, b) }) {
		joined = append(joined, voidTime.ReplaceAll(record, nil)...)
	}
	return joined
}

func (w *world) verifyUpkeep() {
	for _, name := range []string{"", "check"} {
		task, err := w.cloud.janitor.Run(sound, upkeep.Task{Task: name})
		if w.ok(err) && (!task.OK || task.Check != nil && task.Check.Lagging > 0) {
			w.fail(upkeepIsSound, "with no fault left, the janitor reports %+v, and its check %+v", task.Report, task.Check)
		}
	}
}
