package auth_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"

	"github.com/counterfoil/counterfoil/shared/request/auth"
)

var (
	rsaKey, _ = rsa.GenerateKey(rand.Reader, 2048)
	ecKey, _  = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rsaJWK    = jose.JSONWebKey{Key: &rsaKey.PublicKey, KeyID: "one", Algorithm: "RS256", Use: "sig"}
	ecJWK     = jose.JSONWebKey{Key: &ecKey.PublicKey, KeyID: "two"}
)

// issuer serves a JWKS on loopback. An empty page is an outage.
type issuer struct {
	url     string
	page    atomic.Pointer[string]
	fetches atomic.Int64
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{}
	i.publish(rsaJWK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/.well-known/jwks.json" {
			i.fetches.Add(1)
		}
		if page := *i.page.Load(); page == "" || r.URL.Path != "/.well-known/jwks.json" {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			_, _ = io.WriteString(w, page)
		}
	}))
	t.Cleanup(server.Close)
	i.url = server.URL
	return i
}

func (i *issuer) publish(key jose.JSONWebKey) {
	text, _ := json.Marshal(key)
	i.page.Store(new(fmt.Sprintf(`{"keys":[{"kty":"future"},%s]}`, text)))
}

func (i *issuer) tokens(t *testing.T) (byRSA, byEC string) {
	body := with(plain, jwt.MapClaims{"iss": i.url})
	return rs256(t, body), sign(t, jwt.SigningMethodES256, "two", ecKey, body)
}

func rs256(t *testing.T, body jwt.MapClaims) string {
	return sign(t, jwt.SigningMethodRS256, "one", rsaKey, body)
}

func TestCognitoRecipe(t *testing.T) {
	const pool = "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_Example"
	s := newService(t, env{
		"JWT_ISSUER": pool, "JWKS_URL": newIssuer(t).url + "/.well-known/jwks.json", "JWKS_AUDIENCE": "phone-client, web-client",
		"ACCOUNT_CLAIM": "sub", "BRANCH_CLAIM": "custom:branch", "ROLE_CLAIM": "cognito:groups",
		"ROLE_MAP": "support=auditor, counterfoil-admins=admin", "JWT_SECRET": secret,
	}, nil)
	access := jwt.MapClaims{
		"sub": "5f1c", "iss": pool, "client_id": "web-client", "token_use": "access", "scope": "openid",
		"auth_time": start.Unix(), "iat": start.Unix(), "exp": start.Unix() + 3600, "username": "user-1",
	}
	id := with(access, jwt.MapClaims{"client_id": nil, "aud": "phone-client", "token_use": "id", "custom:branch": "north"})
	user := auth.Principal{Subject: "5f1c", Account: "5f1c", Role: auth.Device}

	s.accepts(rs256(t, access), user)
	s.accepts(rs256(t, with(access, jwt.MapClaims{"role": "admin", "cognito:groups": []string{"admin"}})), user)
	s.accepts(rs256(t, with(id, jwt.MapClaims{"cognito:groups": []string{"counterfoil-admins", "staff", "support"}})),
		auth.Principal{Subject: "5f1c", Account: "5f1c", Branch: "north", Role: auth.Admin})
	s.accepts(hs256(t, secret, nil), device)
	s.refuses(rs256(t, with(access, jwt.MapClaims{"client_id": "other-client"})), `"other-client"`)
	s.refuses(rs256(t, with(access, jwt.MapClaims{"aud": "other-api"})), `"other-api"`)
	s.refuses(rs256(t, with(access, jwt.MapClaims{"exp": start.Unix() - 1})), "expired")
}

func TestFirebaseRecipe(t *testing.T) {
	vars := env{
		"JWT_ISSUER": "https://securetoken.google.com/my-project", "JWKS_URL": newIssuer(t).url + "/.well-known/jwks.json",
		"JWKS_AUDIENCE": "my-project", "ACCOUNT_CLAIM": "sub", "ROLE_MAP": "owner=owner",
	}
	s := newService(t, vars, nil)
	id := jwt.MapClaims{
		"iss": vars["JWT_ISSUER"], "aud": "my-project", "sub": "kX9", "user_id": "kX9", "auth_time": start.Unix(),
		"iat": start.Unix(), "exp": start.Unix() + 3600, "firebase": jwt.MapClaims{"sign_in_provider": "password", "tenant": "shop-1"},
	}
	user := auth.Principal{Subject: "kX9", Account: "kX9", Role: auth.Device}
	s.accepts(rs256(t, id), user)
	s.accepts(rs256(t, with(id, jwt.MapClaims{"role": "admin"})), user)
	s.accepts(rs256(t, with(id, jwt.MapClaims{"role": "owner"})), auth.Principal{Subject: "kX9", Account: "kX9", Role: auth.Owner})
	// Google signs every project's tokens with the same keys.
	s.refuses(rs256(t, with(id, jwt.MapClaims{"iss": "https://securetoken.google.com/other"})), "iss is")

	vars["ACCOUNT_CLAIM"], user.Account = "firebase.tenant", "shop-1"
	newService(t, vars, nil).accepts(rs256(t, id), user)
}

func TestAPublicKeyIsNoSecret(t *testing.T) {
	i := newIssuer(t)
	token := sign(t, jwt.SigningMethodHS256, "one", x509.MarshalPKCS1PublicKey(&rsaKey.PublicKey), with(plain, jwt.MapClaims{"iss": i.url}))
	newService(t, env{"JWT_ISSUER": i.url}, nil).refuses(token, "alg is HS256")
	newService(t, env{"JWT_ISSUER": i.url, "JWT_SECRET": secret}, nil).refuses(token, "signature")
}

func TestKeysAreFetchedOnceAndFollowARotation(t *testing.T) {
	i := newIssuer(t)
	s := newService(t, env{"JWT_ISSUER": i.url}, nil)
	old, fresh := i.tokens(t)
	if n := i.fetches.Load(); n != 0 {
		t.Errorf("%d fetches before any token", n)
	}
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() { s.accepts(old, device) })
	}
	all.Wait()
	if n := i.fetches.Load(); n != 1 {
		t.Errorf("%d fetches for one key", n)
	}
	s.refuses(fresh, "signature")
	i.publish(ecJWK)
	s.accepts(fresh, device)
	for range 50 {
		s.refuses(old, "signature")
	}
	if n := i.fetches.Load(); n != 5 {
		t.Errorf("a flood of bad tokens made it %d fetches, want 5", n)
	}
}

func TestUnreachableKeysAreNeverABadToken(t *testing.T) {
	for _, page := range []string{"", "<html>Sign in</html>", "{}", `{"keys":[{"kty":"oct","k":"c2VjcmV0"}]}`} {
		i := newIssuer(t)
		s := newService(t, env{"JWT_ISSUER": i.url}, nil)
		known, unknown := i.tokens(t)
		i.page.Store(&page)
		for range 10 {
			s.cannotJudge(known)
		}
		i.publish(rsaJWK)
		s.now = s.now.Add(2 * time.Second)
		s.accepts(known, device)

		i.page.Store(&page)
		s.now = s.now.Add(59 * time.Minute)
		s.accepts(known, device)
		s.cannotJudge(unknown)
		s.now = s.now.Add(time.Minute)
		s.cannotJudge(known)
	}
}

func TestKeysAreFoundByDiscovery(t *testing.T) {
	keys := newIssuer(t).url + "/.well-known/jwks.json"
	for name, c := range map[string]struct{ issuerSuffix, keysURL, problem string }{
		"as it should be":   {"", keys, ""},
		"another issuer's":  {"/other", keys, "is that of issuer"},
		"keys not by https": {"", "ftp://127.0.0.1/keys", "not an https address"},
	} {
		provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/.well-known/openid-configuration" {
				fmt.Fprintf(w, `{"issuer":"http://%s","jwks_uri":%q}`, r.Host+c.issuerSuffix, c.keysURL)
			}
		}))
		defer provider.Close()
		who, err := newService(t, env{"JWT_ISSUER": provider.URL}, nil).Verify(t.Context(), rs256(t, with(plain, jwt.MapClaims{"iss": provider.URL, "paired": true})))
		if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) || who.Paired {
			t.Errorf("%s: %+v, %v", name, who, err)
		}
	}
}
