package outbox_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestA401RefreshesTheTokenAtOnce(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sale("a"))
	d.token = "expired"
	d.refresh = func() (string, error) { return "", errors.New("the sign-in service is down") }
	d.sync()
	d.wantCounts(1, 0, 0)
	d.refresh = func() (string, error) { return tokenOf("acme", "north"), nil }
	d.sync()
	d.wantCounts(0, 0, 1)
}

func TestRowsRefusedWith401ReturnWhenTheTokenChanges(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(2)...)
	d.token = "expired"
	d.live(time.Hour)
	d.start(outbox.Options{})
	d.sync()
	d.wantCounts(0, 2, 0)
	wantError(t, d.box.Amend(t.Context(), d.row("s1").Key, []byte(sale("new")), "why"), outbox.ErrNotAllowed)
	d.token = tokenOf("acme", "north")
	d.pass(time.Minute)
	d.wantCounts(0, 0, 2)
}

func TestASourceThatCouldNotRefreshIsAskedAgain(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sale("a"))
	d.token = "expired"
	d.live(time.Hour)
	d.wantCounts(0, 1, 0)
	d.refresh = func() (string, error) {
		d.token = tokenOf("acme", "north")
		return d.token, nil
	}
	d.live(time.Minute)
	d.wantCounts(0, 0, 1)
}

func TestOneUsersBacklogNeverGoesToTheNext(t *testing.T) {
	for name, establish := range map[string]func(*device){
		"set by the app": func(d *device) { d.start(outbox.Options{Owner: outbox.Owner("acme", "north")}) },
		"learned": func(d *device) {
			d.add(outbox.Event, event("r", 1, "{}"))
			d.sync()
			must(d.box.Prune(t.Context(), d.now.AddDate(1, 0, 0)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeviceOf(t, outbox.FirstToSignIn)
			establish(d)
			d.add(outbox.Sale, sale("a"))
			for _, d.token = range []string{tokenOf("other", "north"), tokenOf("acme", "south")} {
				d.sync()
				d.wantHeld("/v1/sales", 0)
				if row := d.row("a"); row.Detail != policy.Locked || row.Code != "wrong_owner" {
					t.Fatalf("row = %+v", row)
				}
			}
			_, err := outbox.Open(d.path, outbox.Options{Owner: outbox.Owner("other", "north")})
			wantError(t, err, outbox.ErrWrongOwner)
			d.token = tokenOf("acme", "north")
			d.sync()
			d.wantCounts(0, 0, 1)
		})
	}
}

func TestAnOutboxDoesNotOpenWithoutAChoiceOfOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "outbox.db")
	for _, owner := range []string{"", "acme", strings.ToUpper(ofAcme.Owner)} {
		if _, err := outbox.Open(path, outbox.Options{Owner: owner}); err == nil || !strings.Contains(err.Error(), "FirstToSignIn") {
			t.Errorf("owner %q: %v", owner, err)
		}
	}
	_, err := os.Stat(path)
	wantError(t, err, os.ErrNotExist)
}

func TestASaleWhoseFirstReplyIsLostIsNeverInTwoAccounts(t *testing.T) {
	d := newDeviceOf(t, outbox.FirstToSignIn)
	d.network = func(r request) (*http.Response, error) {
		if r.URL.Path == wire.WhoAmIPath {
			return r.deliver()
		}
		return loseReply(r)
	}
	d.sell(1, 1)
	d.wantHeld("/v1/sales", 1)
	d.network, d.token = nil, tokenOf("other", "north")
	d.sync()
	d.wantHeld("/v1/sales", 0)
	d.wantCounts(0, 1, 0)
}

func TestAnOwnerSetWhileTheServiceIsBeingAskedIsRespected(t *testing.T) {
	d := newDeviceOf(t, outbox.FirstToSignIn)
	d.network = func(r request) (*http.Response, error) {
		ok(must(outbox.Open(d.path, outbox.Options{Owner: outbox.Owner("other", "")})).Close())
		return r.deliver()
	}
	d.sell(1, 1)
	d.wantCounts(0, 1, 0)
	d.wantHeld("/v1/sales", 0)
}

func TestTheServiceAndTheTokenNameTheSameOwner(t *testing.T) {
	d := newDevice(t)
	opts := outbox.UploaderOptions{URL: d.url, Transport: d, Token: outbox.StaticToken(tokenOf("a|b", "ร้าน"))}
	if asked, read := must(outbox.AskOwner(t.Context(), opts)), must(outbox.OwnerOfToken(tokenOf("a|b", "ร้าน"))); asked != read {
		t.Errorf("the service says %s, and the token %s", asked, read)
	}
	d.network = answer(200, "<html>")
	if _, err := outbox.AskOwner(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "login page") {
		t.Errorf("behind a portal: %v", err)
	}
}
