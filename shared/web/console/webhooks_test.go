package console_test

import (
	"context"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/notice"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// withDeadReceiver gives the site 25 finished runs, whose webhooks have failed until the receiver seems dead.
func (s *site) withDeadReceiver() {
	s.config.Webhooks.Types = notice.AllTypes()
	s.handler = service.Handler(s.config)
	for i := range 25 {
		s.upload(markup, event("run-"+strconv.Itoa(i), 1, wire.RunFinished, `{}`))
	}
	dead := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer dead.Close()
	sender := service.Sender(s.config, webhooks.NewReceiver(dead.URL, func(context.Context) (*webhooks.Signer, error) {
		return webhooks.NewSigner("whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI=")
	}))
	sender.Wait = func(context.Context, time.Duration) error { return nil }
	_, err := sender.SendDue(s.Context())
	s.must(err)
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
		action := regexp.MustCompile(`action="\.(` + path + `[^"]*)"`).FindStringSubmatch(admin.page(http.StatusOK, "/webhooks"))[1]
		return who.do(form(html.UnescapeString(action), "key="+admin.formKey()+fields)).Code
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
