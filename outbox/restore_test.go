package outbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// restorable gives a device a service that knows the product "p". Calling
// backUp returns a function that restores the service to that moment.
func (d *device) restorable() (backUp func() (restore func())) {
	table := memstore.NewTable()
	d.serve(table)
	put := httptest.NewRequest(http.MethodPut, "/v1/products", strings.NewReader(`{"products":[{"product_id":"p"}]}`))
	put.Header.Set("Authorization", "Bearer "+d.token)
	d.service.ServeHTTP(httptest.NewRecorder(), put)
	return func() func() {
		backup := table.Copy()
		return func() {
			table = backup.Copy()
			d.serve(table)
		}
	}
}

// sell queues the sales first to last, and makes a pass.
func (d *device) sell(first, last int) {
	d.add(outbox.Sale, sales(last)[first-1:]...)
	d.sync()
}

// kindsOfRow make the nth row of each kind, and say where the service lists them.
var kindsOfRow = map[outbox.Kind]struct {
	row  func(n int) string
	list string
}{
	outbox.Event: {func(n int) string { return event("r", n, "{}") }, "/v1/runs/r/events"},
	outbox.Sale:  {func(n int) string { return sale(fmt.Sprint("r", n)) }, "/v1/sales"},
	outbox.StockMovement: {func(n int) string {
		return fmt.Sprintf(`{"local_id":"r%d","occurred_at":"2026-03-01T09:00:00Z","product_id":"p","quantity":-1,"reason":"sale"}`, n)
	}, "/v1/stock-movements"},
}

func TestRowsOfEveryKindThatARestoreLostAreSentAgain(t *testing.T) {
	for kind, rows := range kindsOfRow {
		for name, notice := range map[string]func(*device){
			"by the next upload": func(d *device) {
				d.add(outbox.Event, event("other", 1, "{}"))
				d.sync()
			},
			"by an upload whose first reply is lost": func(d *device) {
				d.add(outbox.Event, event("other", 1, "{}"))
				d.network = loseReply
				d.sync()
				d.network = nil
				d.sync()
			},
			"by an idle device": func(d *device) { d.pass(25 * time.Hour) },
			"by a command":      func(d *device) { must(d.up.Finish(d.Context())) },
		} {
			t.Run(fmt.Sprint(kind, " ", name), func(t *testing.T) {
				d := newDevice(t)
				backUp := d.restorable()
				d.add(kind, rows.row(1))
				d.sync()
				restore := backUp()
				d.add(kind, rows.row(2), rows.row(3))
				d.sync()
				restore()
				d.wantHeld(rows.list, 1)
				d.start(outbox.Options{})
				notice(d)
				d.wantHeld(rows.list, 3)
			})
		}
	}
}

func TestARowThatWasConfirmedAsADuplicateIsStillMissed(t *testing.T) {
	d := newDevice(t)
	backUp := d.restorable()
	d.add(outbox.Sale, sale("before"))
	d.sync()
	restore := backUp()
	d.add(outbox.Sale, sale("lost"))
	d.network = loseReply
	d.sync()
	d.network = nil
	d.sync()
	restore()
	d.add(outbox.Sale, sale("after"))
	d.sync()
	d.wantHeld("/v1/sales", 3)
}

func TestAnOldDuplicateDoesNotHideARestore(t *testing.T) {
	d := newDevice(t)
	backUp := d.restorable()
	d.add(outbox.Event, event("old", 1, "{}"))
	d.sync()
	restore := backUp()
	d.add(outbox.Sale, sale("lost"))
	d.sync()
	must(d.box.Resend(t.Context(), "old"))
	d.sync()
	restore()
	d.pass(25 * time.Hour)
	d.wantHeld("/v1/sales", 1)
}

func TestALostReplyToTheLastRowSentAgainDoesNotHideARestore(t *testing.T) {
	d := newDevice(t)
	restore := d.restorable()()
	d.add(outbox.Sale, sale("lost"))
	d.sync()
	d.add(outbox.Event, event("r", 1, "{}"))
	d.sync()
	restore()
	must(d.box.Resend(t.Context(), "r"))
	d.network = func(r request) (*http.Response, error) {
		if r.URL.Path != wire.EventsPath {
			return r.deliver()
		}
		d.network = nil
		return loseReply(r)
	}
	d.pass(time.Minute)
	d.wantHeld("/v1/sales", 1)
}

func TestNoRowIsPrunedWhileTheServiceCannotVouchForIt(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(2)...)
	d.sync()
	d.serve(emptyTable.Copy())
	d.network = unreachable
	d.now = d.now.AddDate(0, 0, 10)
	d.step()
	d.network = nil
	d.pass(10 * time.Minute)
	d.wantHeld("/v1/sales", 2)
}

func TestOneRowFromAFileWithManySentRunsTakesTwoRequests(t *testing.T) {
	d := newReportingDevice(t, 1, outbox.Options{})
	var rows []string
	for i := range 600 {
		rows = append(rows, event(fmt.Sprint("r", i), i+1, "{}"))
	}
	d.add(outbox.Event, rows...)
	d.sync()
	d.requests, d.now = nil, d.now.Add(25*time.Hour)
	d.start(outbox.Options{})
	d.add(outbox.Sale, sale("a"))
	d.sync()
	must(d.up.Finish(t.Context()))
	d.wantRequests(2) // The upload, and the day's report.
}

func TestRestoringOneBackupAndThenANewerOneLosesNothing(t *testing.T) {
	d := newDevice(t)
	backUp := d.restorable()
	restoreFirst := backUp()
	d.sell(1, 5)
	restoreSecond := backUp()
	restoreFirst()
	d.sell(6, 25)
	restoreSecond()
	d.sell(26, 26)
	d.wantHeld("/v1/sales", 26)
}

func TestAnotherSenderOfTheLastRowDoesNotHideARestore(t *testing.T) {
	d := newDevice(t)
	restore := d.restorable()()
	d.sell(1, 50)
	restore()
	other := newDevice(t)
	other.service = d.service
	other.sell(50, 50)
	d.sell(51, 51)
	d.wantHeld("/v1/sales", 51)
}

func TestRestoresThatLoseNothingUseUpNoRepairs(t *testing.T) {
	d := newDevice(t)
	backUp := d.restorable()
	restoreEmpty := backUp()
	d.sell(1, 20)
	for _, restore := range []func(){backUp(), backUp(), backUp(), backUp(), restoreEmpty} {
		restore()
		d.pass(25 * time.Hour)
		d.wantHeld("/v1/sales", 20)
	}
}

func TestABackupBetweenTriesThatGotNoReplyHidesNoLoss(t *testing.T) {
	d := newDevice(t)
	backUp := d.restorable()
	d.network = unreachable
	d.sell(1, 2)
	d.network = loseReply
	d.sell(3, 3) // The probe is the new row, so the last row is stored first.
	restore := backUp()
	d.network = nil
	d.sync()
	restore()
	d.sell(4, 4)
	d.wantHeld("/v1/sales", 4)
}

func TestAClockThatIsAWeekAheadPrunesNothing(t *testing.T) {
	d := newDevice(t)
	restore := d.restorable()()
	d.sell(1, 50)
	d.start(outbox.Options{Now: func() time.Time { return d.now.AddDate(0, 0, 7) }})
	d.step()
	d.wantCounts(0, 0, 50)
	d.start(outbox.Options{})
	restore()
	d.sell(51, 51)
	d.wantHeld("/v1/sales", 51)
}

func TestRowsArePrunedOnceBothClocksAgree(t *testing.T) {
	d := newDevice(t)
	d.sell(1, 2)
	d.pass(71 * time.Hour)
	d.wantCounts(0, 0, 2)
	d.pass(2 * time.Hour)
	d.wantCounts(0, 0, 0)
}

func TestAReplyThatOvertakesAnotherKeepsBothMarks(t *testing.T) {
	d := newDevice(t)
	restore := d.restorable()()
	other := *d
	other.start(outbox.Options{})
	d.network = func(r request) (*http.Response, error) {
		// Another process's upload is confirmed, and lost, before this one arrives.
		d.network, other.network = nil, nil
		other.sell(2, 2)
		restore()
		r.service = d.service
		return r.deliver()
	}
	d.sell(1, 1)
	d.sell(3, 3)
	d.wantHeld("/v1/sales", 3)
}

func TestADeviceReportsItsStuckRowAgainAfterARestore(t *testing.T) {
	d := newReportingDevice(t, 1, outbox.Options{})
	restore := d.restorable()()
	reports := d.deliveredReports()
	d.add(outbox.Sale, invalidSale("stuck"))
	d.sell(1, 1)
	restore()
	d.now = d.now.Add(time.Hour)
	d.sell(2, 2)
	if len(*reports) != 2 || (*reports)[1].Stuck != 1 {
		t.Errorf("reports = %+v", *reports)
	}
}

func TestResendingARunSendsMarkedRowsAndNamesPrunedOnes(t *testing.T) {
	d, ctx := newDevice(t), t.Context()
	d.add(outbox.Event, event("r", 1, "{}"), event("r", 2, "{}"))
	d.sync()
	d.now = d.now.AddDate(0, 0, 4)
	must(d.box.Prune(ctx, d.now))
	d.add(outbox.Event, event("r", 3, "{}"), event("r", 4, "{}"), event("r", 5, "{}"), event("r", 6, "1"))
	ok(d.box.MarkSent(ctx, d.row(eventID(4)).Key, "why"))
	ok(d.box.Discard(ctx, d.row(eventID(5)).Key, "why"))
	d.sync()
	got := must(d.box.ResendRun(ctx, "r"))
	if got.Queued != 2 || got.Marked != 1 || got.Stuck != 1 || got.Discarded != 1 || !slices.Equal(got.Missing, []wire.SeqRange{{1, 2}}) {
		t.Errorf("resent = %+v", got)
	}
	d.sync()
	d.wantHeld("/v1/runs/r/events", 4)
}
