package outbox_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// loseReply lets the service store a request, and cuts the connection.
func loseReply(r request) (*http.Response, error) {
	must(r.deliver()).Body.Close()
	return unreachable(r)
}

func TestRowsSentToAWrongAddressAreStuckUntilItIsMended(t *testing.T) {
	d := newDevice(t)
	d.url += "/v1"
	d.start(outbox.Options{})
	d.add(outbox.Sale, sales(450)...)
	d.step()
	d.wantRequests(1)
	d.wantCounts(0, 450, 0)
	if row := d.row("s450"); row.Detail != policy.Stalled || row.Code != wire.CodeNotFound || row.Error == "" || row.MayBeHeld {
		t.Errorf("row = %+v", row)
	}
	d.pass(time.Hour)
	if hold := must(d.box.Hold(t.Context())); !hold.Refused || hold.Status != 404 || hold.Until.Sub(hold.Since) != 5*time.Minute {
		t.Errorf("hold = %+v", hold)
	}

	d.url = strings.TrimSuffix(d.url, "/v1")
	d.start(outbox.Options{})
	d.step()
	d.wantHeld("/v1/sales", 450)
	if hold := must(d.box.Hold(t.Context())); hold != nil {
		t.Errorf("hold = %+v", hold)
	}
}

func TestATokenThatTheServiceComesToAcceptNeedsNobodysHelp(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(2)...)
	d.network = ownError(401, wire.CodeUnauthorized) // The service has the wrong secret.
	d.pass(time.Hour)
	d.network = nil
	d.pass(5 * time.Minute)
	d.wantCounts(0, 0, 2)
}

func TestARowThatTheServiceMayHoldCannotTakeANewID(t *testing.T) {
	for name, then := range map[string]network{
		"403": ownError(403, wire.CodeForbidden), "404": ownError(404, wire.CodeNotFound), "a proxy's 413": answer(413, "<html>"),
	} {
		t.Run(name, func(t *testing.T) {
			d := newDevice(t)
			d.add(outbox.Sale, sale("a"))
			d.network = loseReply
			d.sync()
			d.network = then
			d.sync()
			row := d.row("a")
			if row.State != outbox.Stuck || !row.MayBeHeld || row.Correctable {
				t.Errorf("row = %+v", row)
			}
			wantError(t, d.box.Amend(t.Context(), row.Key, []byte(sale("new")), "why"), outbox.ErrNotAllowed)
		})
	}
}

func TestARejectionByNameShowsThatTheServiceLacksARow(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, invalidSale("a"))
	d.network = loseReply
	d.sync()
	d.network = nil
	d.sync()
	ok(d.box.Amend(t.Context(), d.row("a").Key, []byte(sale("new")), "why"))
	ok(d.box.Discard(t.Context(), d.row("new").Key, "why"))
	if row := d.row("new"); row.MayBeHeld {
		t.Errorf("row = %+v", row)
	}
}

func TestARowMayBeHeldFromTheMomentThatItsRequestLeaves(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sale("a"))
	if d.row("a").MayBeHeld {
		t.Error("before any request")
	}
	d.network = func(r request) (*http.Response, error) {
		if !d.row("a").MayBeHeld {
			t.Error("not while the request is on its way")
		}
		return r.deliver()
	}
	d.sync()
}

func TestARefusalDoesNotHideAnotherProcesssLostReply(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sale("a"))
	other := *d
	other.start(outbox.Options{})
	other.network = func(r request) (*http.Response, error) {
		other.up.SetOnline(false) // So that it records no attempt, as if it had been killed.
		return loseReply(r)
	}
	d.network = func(r request) (*http.Response, error) {
		other.sync()
		return ownError(403, wire.CodeForbidden)(r)
	}
	d.sync()
	if row := d.row("a"); !row.MayBeHeld {
		t.Errorf("row = %+v", row)
	}
}

func TestAPersonsRetryDoesNotWaitForTheHold(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(2)...)
	d.network = unreachable
	d.pass(time.Hour)
	d.network = nil
	must(d.box.RetryAll(t.Context()))
	d.step()
	d.wantCounts(0, 0, 2)
}

func TestTheHoldShowsARetryAfterWhileItLasts(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sale("a"))
	d.network = answer(429, "", "Retry-After", "100")
	d.step()
	want := outbox.Hold{
		Code: policy.CodeBusy, Message: d.row("a").Error, Status: 429, RetryAfter: true, Since: d.now, Until: d.now.Add(110 * time.Second),
	}
	if got := must(d.box.Hold(t.Context())); *got != want {
		t.Errorf("hold = %+v, want %+v", got, want)
	}
	ok(d.box.Discard(t.Context(), d.row("a").Key, "why"))
	if got := must(d.box.Hold(t.Context())); got != nil {
		t.Errorf("with no row waiting, hold = %+v", got)
	}
}

func TestATokenPastedFromAHeaderWorks(t *testing.T) {
	for _, prefix := range []string{"Bearer ", "bearer  ", " Bearer\t", " "} {
		d := newDevice(t)
		d.token = prefix + d.token + "\r\n"
		d.add(outbox.Sale, sale("a"))
		d.sync()
		d.wantCounts(0, 0, 1)
	}
}

func TestZeroLimitsSwitchOffTheWaitForCompanyAsksAndReports(t *testing.T) {
	d := newDevice(t)
	d.reports = true
	d.start(outbox.Options{Limits: limitsWith(func(l *policy.Limits) { l.Linger, l.AskEvery, l.ReportEvery = 0, 0, 0 })})
	for seq := range 2 {
		d.add(outbox.Event, event("r", seq+1, "{}"))
		d.step()
		d.wantCounts(0, 0, seq+1)
	}
	d.pass(48 * time.Hour)
	d.wantRequests(2)
}
