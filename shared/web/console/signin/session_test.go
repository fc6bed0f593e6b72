package signin_test

import (
	"net/url"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

func TestSignInTakesAPastedTokenAndKeepsItFromScripts(t *testing.T) {
	s := ct.New(t)
	token := s.Token(auth.Owner, "acme")
	for _, pasted := range []string{token, " Bearer " + token + "\n", `"` + token[:40] + "\r\n" + token[40:] + `"`} {
		r := ct.Form("/signin?next=%2Fusage", "token="+url.QueryEscape(pasted))
		r.Header.Set("X-Forwarded-Proto", "https")
		reply := s.Serve(r)
		s.Has(reply.Header().Get("Set-Cookie"), "__Host-counterfoil="+token+";", "HttpOnly", "Secure", "SameSite=Lax")
		s.Has(reply.Header().Get("Location"), "/usage")
	}
	s.Has(s.Serve(ct.Form("/signin", "token="+s.Token(auth.Device, "acme"))).Body.String(), "can only upload")
	s.Has(s.Serve(ct.Form("/signin", "token=nonsense")).Body.String(), `role="alert"`)
}

func TestSignInLeadsOnlyToTheConsolesOwnPages(t *testing.T) {
	s := ct.New(t)
	for _, next := range []string{"https://other.example/", "//other.example", `/\other.example`, "/v1/runs"} {
		if to := s.Serve(ct.Form("/signin?next="+url.QueryEscape(next), "token="+s.Token(auth.Owner, "acme"))).Header().Get("Location"); to != "./?account=acme" {
			t.Errorf("next=%s leads to %q", next, to)
		}
	}
}
