package console_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

func TestMarkupIsEscapedOnEveryPage(t *testing.T) {
	s := ct.New(t)
	for _, target := range s.FillWithMarkup() {
		page := s.As(auth.Admin, ct.Markup).Page(http.StatusOK, target)
		s.Has(page, "&lt;img src=x")
		s.Lacks(page, "<img src=x", "<script>alert")
	}
}

func TestNoPageOpensWithoutASession(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	for _, target := range []string{"/", "/run?id=bad", "/run/payload?id=bad&seq=3", "/usage.csv", "/accounts.csv", "/tills", "/tills.csv", "/tills/takings", "/tills/stock.csv", "/review"} {
		for _, visitor := range []ct.Session{s.WithToken("expired"), s.As(auth.Device, "acme")} {
			reply := visitor.Do(httptest.NewRequest(http.MethodGet, target, nil))
			s.Has(reply.Header().Get("Location"), "/signin")
			s.Has(reply.Header().Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
			s.Lacks(reply.Header().Get("Content-Security-Policy"), "unsafe")
		}
	}
}

func TestOneAccountNeverSeesAnothers(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	other := s.As(auth.Owner, "other")
	s.Has(other.Page(http.StatusOK, "/"), "No runs yet")
	s.Has(other.Page(http.StatusOK, "/usage"), "No usage")
	s.Lacks(other.Page(http.StatusOK, "/tills?branch=north"), "R-1")
	for _, target := range []string{"/run?id=bad", "/run/payload?id=bad&seq=3", "/tills/record?branch=north&id=R-1", "/tills/record.json?branch=north&id=R-1"} {
		other.Page(http.StatusNotFound, target)
		other.Page(http.StatusForbidden, target+"&account=acme")
		s.As(auth.Auditor, "").Page(http.StatusOK, target+"&account=acme")
	}
	for _, target := range []string{"/tills/takings?account=acme", "/tills/stock?account=acme", "/tills.csv?account=acme", "/review", "/review/flag?id=odd", "/accounts", "/accounts.csv", "/usage.csv?account=acme"} {
		other.Page(http.StatusForbidden, target)
	}
	s.Lacks(s.As(auth.Owner, "acme").Page(http.StatusOK, "/run?id=odd"), "Events after finish")
}

func TestFormsNeedTheirSiteTheirSessionAndTheirRole(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	admin, auditor := s.As(auth.Admin, "acme"), s.As(auth.Auditor, "acme")
	state := func() string {
		return s.API("acme", http.MethodGet, "/v1/review", "") + s.API("acme", http.MethodGet, "/v1/stock-movements?branch=north", "")
	}
	for _, target := range []string{"/review/decide?id=odd&rule=events_after_finish", "/tills/void?kind=stock-movement&branch=north&id=M-1"} {
		const fields = "decision=dismissed&note=why&key="
		before, crossSite := state(), ct.Form(target, fields+admin.FormKey())
		crossSite.Header.Set("Sec-Fetch-Site", "cross-site")
		s.Has(admin.Do(crossSite).Body.String(), "another site")
		s.Has(admin.Do(ct.Form(target, fields+auditor.FormKey())).Body.String(), "another sign-in")
		s.Has(auditor.Do(ct.Form(target, fields+auditor.FormKey())).Body.String(), "needs the role")
		if state() != before {
			t.Errorf("a refused POST %s changed something", target)
		}
		if status := admin.Do(ct.Form(target, fields+admin.FormKey())).Code; status != http.StatusSeeOther || state() == before {
			t.Errorf("POST %s answers %d, and leaves %s", target, status, state())
		}
	}
}
