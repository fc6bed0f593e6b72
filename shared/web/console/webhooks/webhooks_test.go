package webhooks_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestTheWebhooksPageSaysHowToSwitchThemOn(t *testing.T) {
	s := ct.New(t)
	s.Has(s.As(auth.Auditor, "").Page(http.StatusOK, "/webhooks"), "Webhooks are off", "COUNTERFOIL_WEBHOOK_URL")
	s.As(auth.Owner, "acme").Page(http.StatusForbidden, "/webhooks")
}

func TestAnAdminRetriesWebhooksAndGivesOneUp(t *testing.T) {
	s := ct.New(t)
	s.WithDeadReceiver()
	auditor, admin := s.As(auth.Auditor, ""), s.As(auth.Admin, "acme")
	seen := auditor.Page(http.StatusOK, "/webhooks")
	s.Has(seen, "run.finished", "The receiver answered 502 Bad Gateway", `id="hold"`)
	s.Lacks(seen, ct.Markup, "Retry all now", "Give up")

	submit := func(who ct.Session, path, fields string) int {
		return who.Do(ct.Form(formAction(s, admin.Page(http.StatusOK, "/webhooks"), path), "key="+admin.FormKey()+fields)).Code
	}
	for _, step := range []struct {
		who          ct.Session
		path, fields string
		want         int
	}{
		{auditor, "/webhooks/retry", "", http.StatusForbidden},
		{auditor, "/webhooks/give-up", "&note=why", http.StatusForbidden},
		{admin, "/webhooks/give-up", "&note=+", http.StatusBadRequest},
		{admin, "/webhooks/give-up", "&note=" + url.QueryEscape("obsolete "+ct.Markup), http.StatusOK},
		{admin, "/webhooks/retry", "", http.StatusSeeOther},
	} {
		if got := submit(step.who, step.path, step.fields); got != step.want {
			t.Errorf("POST %s with %q: %d, want %d", step.path, step.fields, got, step.want)
		}
	}
	s.Lacks(admin.Page(http.StatusOK, "/webhooks"), `id="hold"`)
	decided := auditor.Page(http.StatusOK, "/webhooks?list=given-up")
	s.Has(decided, "obsolete", "the admin")
	s.Lacks(decided, ct.Markup)
}

func TestASecondAdminIsToldThatANoticeWasAlreadyGivenUp(t *testing.T) {
	s := ct.New(t)
	s.WithDeadReceiver()
	admin := s.As(auth.Admin, "acme")
	action := regexp.MustCompile(`action="\.(/webhooks/give-up[^"]*)"`).FindStringSubmatch(admin.Page(http.StatusOK, "/webhooks"))[1]
	giveUp := func(reason string) string {
		return admin.Do(ct.Form(html.UnescapeString(action), "key="+admin.FormKey()+"&note="+reason)).Body.String()
	}
	s.Has(giveUp("obsolete"), "Its tries have ended")
	s.Has(giveUp("obsolete"), "Its tries have ended")
	s.Has(giveUp("a+test"), "obsolete", "Your reason was not recorded: a test")
}

// formAction returns the address that a page's first form for a path posts to.
func formAction(s *ct.Site, page, path string) string {
	s.Helper()
	match := regexp.MustCompile(`action="\.(` + path + `\?[^"]*)"`).FindStringSubmatch(page)
	if match == nil {
		s.Fatalf("no form posts to %s", path)
	}
	return html.UnescapeString(match[1])
}

func TestAnAdminWithNoAccountRetriesAndGivesUpWebhooks(t *testing.T) {
	s := ct.New(t)
	s.WithDeadReceiver()
	admin := s.As(auth.Admin, "")
	page := admin.Page(http.StatusOK, "/webhooks")
	fields := "note=obsolete&key=" + regexp.MustCompile(`name="key" value="(\w+)"`).FindStringSubmatch(page)[1]
	s.Has(admin.Do(ct.Form(formAction(s, page, "/webhooks/give-up"), fields)).Body.String(), "Its tries have ended")
	s.Has(admin.Do(ct.Form(formAction(s, page, "/webhooks/retry"), fields)).Header().Get("Location"), "../webhooks")
}

func TestNoticesAreCountedAndFilteredByAccountAndType(t *testing.T) {
	s := ct.New(t)
	s.WithDeadReceiver()
	s.Sell("north", "R-1", "2026-03-10T09:00:00Z", "1")
	s.Upload("acme", ct.Event("a", 1, wire.RunFinished, `{}`))
	for params, want := range map[string]int{"": 27, "only=acme": 2, "type=sale.received": 1, "only=acme&type=run.finished": 1} {
		page := s.As(auth.Auditor, "").Page(http.StatusOK, "/webhooks?"+params)
		s.Has(page, `id="count">`+strconv.Itoa(want)+" notice")
		if cards := strings.Count(page, `class="card webhook"`); cards != min(want, 25) {
			t.Errorf("%q lists %d notices", params, cards)
		}
	}
}

func TestOneNoticeIsRetriedAloneAndIsThenSaidToBeDelivered(t *testing.T) {
	s := ct.New(t)
	s.Config.Webhooks.Types = notice.AllTypes()
	s.Handler = service.Handler(s.Config)
	s.Upload("acme", ct.Event("a", 1, wire.RunFinished, `{}`), ct.Event("b", 1, wire.RunFinished, `{}`))
	s.SendWebhooks(http.StatusBadGateway)
	admin := s.As(auth.Admin, "acme")
	page := admin.Page(http.StatusOK, "/webhooks")
	submit := func(path string) string {
		return admin.Do(ct.Form(formAction(s, page, path), "note=why&key="+admin.FormKey())).Body.String()
	}
	s.Has(submit("/webhooks/retry-one"), "It is due now")
	if calls := s.SendWebhooks(http.StatusOK); calls != 1 {
		t.Errorf("the receiver was called %d times", calls)
	}
	for _, path := range []string{"/webhooks/retry-one", "/webhooks/give-up"} {
		answer := submit(path)
		s.Has(answer, `class="card webhook"`, ">Delivered<")
		s.Lacks(answer, "Retrying")
	}
}
