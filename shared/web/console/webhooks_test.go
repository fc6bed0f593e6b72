package console_test

import (
	"context"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// withDeadReceiver gives the site 25 finished runs, whose webhooks have failed until the receiver seems dead.
func (s *site) withDeadReceiver() {
	s.config.Webhooks.Types = notice.AllTypes()
	s.handler = service.Handler(s.config)
	for i := range 25 {
		s.upload(markup, event("run-"+strconv.Itoa(i), 1, wire.RunFinished, `{}`))
	}
	s.sendWebhooks(http.StatusBadGateway)
}

// sendWebhooks sends what is due to a receiver that answers with a status, and returns the number of calls.
func (s *site) sendWebhooks(status int) int64 {
	var calls atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(status)
	}))
	defer receiver.Close()
	sender := service.Sender(s.config, webhooks.NewReceiver(receiver.URL, func(context.Context) (*webhooks.Signer, error) {
		return webhooks.NewSigner("whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI=")
	}))
	sender.Wait = func(context.Context, time.Duration) error { return nil }
	_, err := sender.SendDue(s.Context())
	s.must(err)
	return calls.Load()
}

func TestTheWebhooksPageSaysHowToSwitchThemOn(t *testing.T) {
	s := newSite(t)
	s.has(s.as(auth.Auditor, "").page(http.StatusOK, "/webhooks"), "Webhooks are off", "COUNTERFOIL_WEBHOOK_URL")
	s.as(auth.Owner, "acme").page(http.StatusForbidden, "/webhooks")
}

func TestAnAdminRetriesWebhooksAndGivesOneUp(t *testing.T) {
	s := newSite(t)
	s.withDeadReceiver()
	auditor, admin := s.as(auth.Auditor, ""), s.as(auth.Admin, "acme")
	seen := auditor.page(http.StatusOK, "/webhooks")
	s.has(seen, "run.finished", "The receiver answered 502 Bad Gateway", `id="hold"`)
	s.lacks(seen, markup, "Retry all now", "Give up")

	submit := func(who session, path, fields string) int {
		return who.do(form(s.formAction(admin.page(http.StatusOK, "/webhooks"), path), "key="+admin.formKey()+fields)).Code
	}
	for _, step := range []struct {
		who          session
		path, fields string
		want         int
	}{
		{auditor, "/webhooks/retry", "", http.StatusForbidden},
		{auditor, "/webhooks/give-up", "&note=why", http.StatusForbidden},
		{admin, "/webhooks/give-up", "&note=+", http.StatusBadRequest},
		{admin, "/webhooks/give-up", "&note=" + url.QueryEscape("obsolete "+markup), http.StatusOK},
		{admin, "/webhooks/retry", "", http.StatusSeeOther},
	} {
		if got := submit(step.who, step.path, step.fields); got != step.want {
			t.Errorf("POST %s with %q: %d, want %d", step.path, step.fields, got, step.want)
		}
	}
	s.lacks(admin.page(http.StatusOK, "/webhooks"), `id="hold"`)
	decided := auditor.page(http.StatusOK, "/webhooks?list=given-up")
	s.has(decided, "obsolete", "the admin")
	s.lacks(decided, markup)
}

func TestASecondAdminIsToldThatANoticeWasAlreadyGivenUp(t *testing.T) {
	s := newSite(t)
	s.withDeadReceiver()
	admin := s.as(auth.Admin, "acme")
	action := regexp.MustCompile(`action="\.(/webhooks/give-up[^"]*)"`).FindStringSubmatch(admin.page(http.StatusOK, "/webhooks"))[1]
	giveUp := func(reason string) string {
		return admin.do(form(html.UnescapeString(action), "key="+admin.formKey()+"&note="+reason)).Body.String()
	}
	s.has(giveUp("obsolete"), "Its tries have ended")
	s.has(giveUp("obsolete"), "Its tries have ended")
	s.has(giveUp("a+test"), "obsolete", "Your reason was not recorded: a test")
}

// formAction returns the address that a page's first form for a path posts to.
func (s *site) formAction(page, path string) string {
	s.Helper()
	match := regexp.MustCompile(`action="\.(` + path + `\?[^"]*)"`).FindStringSubmatch(page)
	if match == nil {
		s.Fatalf("no form posts to %s", path)
	}
	return html.UnescapeString(match[1])
}

func TestAnAdminWithNoAccountRetriesAndGivesUpWebhooks(t *testing.T) {
	s := newSite(t)
	s.withDeadReceiver()
	admin := s.as(auth.Admin, "")
	page := admin.page(http.StatusOK, "/webhooks")
	fields := "note=obsolete&key=" + regexp.MustCompile(`name="key" value="(\w+)"`).FindStringSubmatch(page)[1]
	s.has(admin.do(form(s.formAction(page, "/webhooks/give-up"), fields)).Body.String(), "Its tries have ended")
	s.has(admin.do(form(s.formAction(page, "/webhooks/retry"), fields)).Header().Get("Location"), "../webhooks")
}

func TestNoticesAreCountedAndFilteredByAccountAndType(t *testing.T) {
	s := newSite(t)
	s.withDeadReceiver()
	s.sell("north", "R-1", "2026-03-10T09:00:00Z", "1")
	s.upload("acme", event("a", 1, wire.RunFinished, `{}`))
	for params, want := range map[string]int{"": 27, "only=acme": 2, "type=sale.received": 1, "only=acme&type=run.finished": 1} {
		page := s.as(auth.Auditor, "").page(http.StatusOK, "/webhooks?"+params)
		s.has(page, `id="count">`+strconv.Itoa(want)+" notice")
		if cards := strings.Count(page, `class="card webhook"`); cards != min(want, 25) {
			t.Errorf("%q lists %d notices", params, cards)
		}
	}
}

func TestOneNoticeIsRetriedAloneAndIsThenSaidToBeDelivered(t *testing.T) {
	s := newSite(t)
	s.config.Webhooks.Types = notice.AllTypes()
	s.handler = service.Handler(s.config)
	s.upload("acme", event("a", 1, wire.RunFinished, `{}`), event("b", 1, wire.RunFinished, `{}`))
	s.sendWebhooks(http.StatusBadGateway)
	admin := s.as(auth.Admin, "acme")
	page := admin.page(http.StatusOK, "/webhooks")
	submit := func(path string) string {
		return admin.do(form(s.formAction(page, path), "note=why&key="+admin.formKey())).Body.String()
	}
	s.has(submit("/webhooks/retry-one"), "It is due now")
	if calls := s.sendWebhooks(http.StatusOK); calls != 1 {
		t.Errorf("the receiver was called %d times", calls)
	}
	for _, path := range []string{"/webhooks/retry-one", "/webhooks/give-up"} {
		answer := submit(path)
		s.has(answer, `class="card webhook"`, ">Delivered<")
		s.lacks(answer, "Retrying")
	}
}
