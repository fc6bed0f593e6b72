package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
)

func TestSignInTakesAPastedTokenAndKeepsItFromScripts(t *testing.T) {
	s := newSite(t)
	token := s.token(auth.Owner, "acme")
	for _, pasted := range []string{token, " Bearer " + token + "\n", `"` + token[:40] + "\r\n" + token[40:] + `"`} {
		r := form("/signin?next=%2Fusage", "token="+url.QueryEscape(pasted))
		r.Header.Set("X-Forwarded-Proto", "https")
		reply := s.serve(r)
		s.has(reply.Header().Get("Set-Cookie"), "__Host-counterfoil="+token+";", "HttpOnly", "Secure", "SameSite=Lax")
		s.has(reply.Header().Get("Location"), "/usage")
	}
	s.has(s.serve(form("/signin", "token="+s.token(auth.Device, "acme"))).Body.String(), "can only upload")
	s.has(s.serve(form("/signin", "token=nonsense")).Body.String(), `role="alert"`)
}

func TestSignInLeadsOnlyToTheConsolesOwnPages(t *testing.T) {
	s := newSite(t)
	for _, next := range []string{"https://other.example/", "//other.example", `/\other.example`, "/v1/runs"} {
		if to := s.serve(form("/signin?next="+url.QueryEscape(next), "token="+s.token(auth.Owner, "acme"))).Header().Get("Location"); to != "./?account=acme" {
			t.Errorf("next=%s leads to %q", next, to)
		}
	}
}

func TestNoPageOpensWithoutASession(t *testing.T) {
	s := newSite(t)
	s.fill()
	for _, target := range []string{"/", "/run?id=bad", "/run/payload?id=bad&seq=3", "/usage.csv", "/accounts.csv", "/tills", "/tills.csv", "/tills/takings", "/tills/stock.csv", "/review"} {
		for _, visitor := range []session{{s, "expired"}, s.as(auth.Device, "acme")} {
			reply := visitor.do(httptest.NewRequest(http.MethodGet, target, nil))
			s.has(reply.Header().Get("Location"), "/signin")
			s.has(reply.Header().Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
			s.lacks(reply.Header().Get("Content-Security-Policy"), "unsafe")
		}
	}
}

func TestOneAccountNeverSeesAnothers(t *testing.T) {
	s := newSite(t)
	s.fill()
	other := s.as(auth.Owner, "other")
	s.has(other.page(http.StatusOK, "/"), "No runs yet")
	s.has(other.page(http.StatusOK, "/usage"), "No usage")
	s.lacks(other.page(http.StatusOK, "/tills?branch=north"), "R-1")
	for _, target := range []string{"/run?id=bad", "/run/payload?id=bad&seq=3", "/tills/record?branch=north&id=R-1", "/tills/record.json?branch=north&id=R-1"} {
		other.page(http.StatusNotFound, target)
		other.page(http.StatusForbidden, target+"&account=acme")
		s.as(auth.Auditor, "").page(http.StatusOK, target+"&account=acme")
	}
	for _, target := range []string{"/tills/takings?account=acme", "/tills/stock?account=acme", "/tills.csv?account=acme", "/review", "/review/flag?id=odd", "/accounts", "/accounts.csv", "/usage.csv?account=acme"} {
		other.page(http.StatusForbidden, target)
	}
	s.lacks(s.as(auth.Owner, "acme").page(http.StatusOK, "/run?id=odd"), "Events after finish")
}

func TestFormsNeedTheirSiteTheirSessionAndTheirRole(t *testing.T) {
	s := newSite(t)
	s.fill()
	admin, auditor := s.as(auth.Admin, "acme"), s.as(auth.Auditor, "acme")
	state := func() string {
		return s.api("acme", http.MethodGet, "/v1/review", "") + s.api("acme", http.MethodGet, "/v1/stock-movements?branch=north", "")
	}
	for _, target := range []string{"/review/decide?id=odd&rule=events_after_finish", "/tills/void?kind=stock-movement&branch=north&id=M-1"} {
		const fields = "decision=dismissed&note=why&key="
		before, crossSite := state(), form(target, fields+admin.formKey())
		crossSite.Header.Set("Sec-Fetch-Site", "cross-site")
		s.has(admin.do(crossSite).Body.String(), "another site")
		s.has(admin.do(form(target, fields+auditor.formKey())).Body.String(), "another sign-in")
		s.has(auditor.do(form(target, fields+auditor.formKey())).Body.String(), "needs the role")
		if state() != before {
			t.Errorf("a refused POST %s changed something", target)
		}
		if status := admin.do(form(target, fields+admin.formKey())).Code; status != http.StatusSeeOther || state() == before {
			t.Errorf("POST %s answers %d, and leaves %s", target, status, state())
		}
	}
}
