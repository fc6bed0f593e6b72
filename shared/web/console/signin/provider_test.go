package signin_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"

	"github.com/counterfoil/counterfoil/shared/access/openid"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

// providerSite is a console, and on loopback a provider whose ID tokens a test can spoil.
type providerSite struct {
	*ct.Site
	asked   url.Values // What the browser brought to the provider.
	changed jwt.MapClaims
	log     bytes.Buffer
}

func newProviderSite(t *testing.T) *providerSite {
	s := &providerSite{Site: ct.New(t)}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.Must(err)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		issuer := "http://" + r.Host
		switch {
		case r.URL.Path == "/keys":
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &key.PublicKey}}})
		case r.URL.Path != "/token":
			fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/auth","token_endpoint":"%[1]s/token","jwks_uri":"%[1]s/keys",`+
				`"id_token_signing_alg_values_supported":["ES256"]}`, issuer)
		case r.FormValue("code") != "the-code" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != s.asked.Get("code_challenge"):
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_grant"}`)
		default:
			claims := jwt.MapClaims{
				"iss": issuer, "aud": "console", "sub": "ann", "exp": time.Now().Add(time.Hour).Unix(), "nonce": s.asked.Get("nonce"), "account": "acme", "role": "managers",
			}
			maps.Copy(claims, s.changed)
			token, _ := jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(key)
			fmt.Fprintf(w, `{"access_token":"unused","token_type":"Bearer","id_token":%q}`, token)
		}
	}))
	t.Cleanup(provider.Close)
	s.Signer.Issuer = auth.Issuer{Name: provider.URL, Roles: map[string]auth.Role{"managers": auth.Owner}}
	s.Config.Verifier, err = auth.New(s.Signer)
	s.Must(err)
	env := map[string]string{"COUNTERFOIL_CONSOLE_CLIENT_ID": "console"}
	s.Config.Provider, err = openid.FromEnv(func(name string) string { return env[name] }, s.Signer, func(context.Context) (string, error) { return "", nil })
	s.Must(err)
	s.Config.Log = slog.New(slog.NewJSONHandler(&s.log, nil))
	s.Handler = service.Handler(s.Config)
	return s
}

// begin leaves for the provider, and returns the cookie that the browser then holds.
func (s *providerSite) begin(next string) *http.Cookie {
	reply := s.Serve(httptest.NewRequest(http.MethodGet, ct.Link(s.WithToken("").Page(http.StatusOK, "/signin?next="+url.QueryEscape(next)), "provider"), nil))
	page, err := url.Parse(reply.Header().Get("Location"))
	s.Must(err)
	s.asked = page.Query()
	return reply.Result().Cookies()[0]
}

// comeBack returns the reply, and the session's token if there is one.
func (s *providerSite) comeBack(held *http.Cookie, query string) (reply *httptest.ResponseRecorder, token string) {
	r := httptest.NewRequest(http.MethodGet, s.asked.Get("redirect_uri")+"?"+query, nil)
	r.AddCookie(held)
	reply = s.Serve(r)
	for _, c := range reply.Result().Cookies() {
		if c.Name == "counterfoil" {
			token = c.Value
		}
	}
	return reply, token
}

func (s *providerSite) answer() string { return "code=the-code&state=" + s.asked.Get("state") }

func TestSigningInThroughAProviderLeadsOnlyToTheConsolesOwnPages(t *testing.T) {
	s := newProviderSite(t)
	for next, want := range map[string]string{
		"/usage?from=2026-02": "../usage?account=acme&from=2026-02", "//elsewhere.test/": "../?account=acme", "/signin/provider": "../?account=acme",
	} {
		held := s.begin(next)
		reply, token := s.comeBack(held, s.answer())
		if got := reply.Header().Get("Location"); got != want || !held.HttpOnly {
			t.Fatalf("%s led to %q, want %s: %s", next, got, want, reply.Body)
		}
		s.Has(s.WithToken(token).Page(http.StatusOK, "/"), "Signed in as ann", ">owner<")
		s.Lacks(s.log.String(), "the-code", token)

		api := httptest.NewRequest(http.MethodGet, "/v1/runs", nil)
		api.Header.Set("Authorization", "Bearer "+token)
		s.Has(s.Serve(api).Body.String(), "audience")
	}
	s.As(auth.Owner, "acme").Page(http.StatusOK, "/") // A pasted token still works.
}

func TestASignInThatIsNotThisBrowsersOrThisConsolesIsRefused(t *testing.T) {
	s := newProviderSite(t)
	refused := func(held *http.Cookie, query, why string) {
		t.Helper()
		reply, token := s.comeBack(held, query)
		if token != "" || !strings.Contains(reply.Body.String(), why) || strings.Contains(reply.Body.String(), "the-code") {
			t.Errorf("want %q, got a session %q and %s", why, token, reply.Body)
		}
	}
	for why, changed := range map[string]jwt.MapClaims{
		"another sign-in": {"nonce": "other"}, "expected audience": {"aud": "counterfoil"}, "another client": {"azp": "other"},
		"expired": {"exp": 1}, "different provider": {"iss": "http://127.0.0.1:1"}, "can only upload": {"role": "owner"},
	} {
		s.changed = changed
		refused(s.begin(""), s.answer(), why)
	}
	s.changed = nil
	earlier, held := s.begin(""), s.begin("")
	refused(earlier, s.answer(), "not begun in this browser")
	refused(held, s.answer()+"x", "not begun in this browser")
	refused(held, "code=the-code", "not begun in this browser")
	refused(held, "error=access_denied&state="+s.asked.Get("state"), "access_denied")
	refused(held, "code=another&state="+s.asked.Get("state"), "invalid_grant")
}
