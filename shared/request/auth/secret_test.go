package auth_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/counterfoil/counterfoil/shared/request/auth"
)

const (
	secret    = "0123456789abcdef0123456789abcdéf"
	newSecret = "another secret of over thirty-two bytes"
)

var start = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

type env map[string]string

// service is a Verifier with a clock that the test moves.
type service struct {
	*testing.T
	auth.Verifier
	now time.Time
}

func configure(vars env) (auth.Config, error) {
	return auth.FromEnv(func(name string) string { return vars[strings.TrimPrefix(name, "COUNTERFOIL_")] })
}

func newService(t *testing.T, vars env, fetch func(context.Context) ([]string, error)) *service {
	t.Helper()
	s := &service{T: t, now: start}
	cfg, err := configure(vars)
	if err == nil {
		cfg.Now, cfg.FetchSecrets = func() time.Time { return s.now }, fetch
		s.Verifier, err = auth.New(cfg)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *service) accepts(token string, want auth.Principal) {
	s.Helper()
	if got, err := s.Verify(s.Context(), token); err != nil || got != want {
		s.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func (s *service) refuses(token, because string) {
	s.Helper()
	_, err := s.Verify(s.Context(), token)
	if err == nil || errors.Is(err, auth.ErrUnavailable) || !strings.Contains(err.Error(), because) || strings.Contains(err.Error(), token) {
		s.Errorf("got %v, want a refusal that says %q", err, because)
	}
}

func (s *service) cannotJudge(token string) {
	s.Helper()
	if _, err := s.Verify(s.Context(), token); !errors.Is(err, auth.ErrUnavailable) {
		s.Errorf("got %v, want ErrUnavailable", err)
	}
}

func with(base, changes jwt.MapClaims) jwt.MapClaims {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	return merged
}

func sign(t *testing.T, method jwt.SigningMethod, kid string, key any, body jwt.MapClaims) string {
	t.Helper()
	token := jwt.NewWithClaims(method, body)
	token.Header["kid"] = kid
	text, err := token.SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var (
	plain  = jwt.MapClaims{"sub": "phone", "aud": "counterfoil", "exp": start.Add(24 * time.Hour).Unix(), "account": "acme"}
	device = auth.Principal{Subject: "phone", Account: "acme", Role: auth.Device}
)

func hs256(t *testing.T, secret string, changes jwt.MapClaims) string {
	t.Helper()
	return sign(t, jwt.SigningMethodHS256, "", []byte(secret), with(plain, changes))
}

func TestSecretTokensNameTheirHolder(t *testing.T) {
	s := newService(t, env{"JWT_SECRET": secret}, nil)
	s.accepts(hs256(t, secret, nil), device)
	s.accepts(hs256(t, secret, jwt.MapClaims{"aud": []string{"other", "counterfoil"}, "nbf": start.Unix() + 30}), device)
	s.accepts(hs256(t, secret, jwt.MapClaims{"role": "owner", "account": 9007199254740995, "branch": "สาขา 1", "sub": nil}),
		auth.Principal{Account: "9007199254740995", Branch: "สาขา 1", Role: auth.Owner})
	s.accepts(hs256(t, secret, jwt.MapClaims{"role": "auditor", "account": nil}), auth.Principal{Subject: "phone", Role: auth.Auditor})
}

func TestBadTokensAreRefusedWithTheirCause(t *testing.T) {
	s := newService(t, env{"JWT_SECRET": secret}, nil)
	for because, changes := range map[string]jwt.MapClaims{
		"expired at 2026-03-01T00:00:00Z": {"exp": start.Unix()},
		"needs an exp":                    {"exp": nil},
		"in seconds":                      {"exp": "2030-01-01"},
		"not valid yet":                   {"nbf": start.Unix() + 600},
		`(aud) is "other"`:                {"aud": "other"},
		`(aud) is ""`:                     {"aud": nil, "client_id": "counterfoil"},
		`no "account" claim`:              {"account": nil, "role": "owner"},
		`"account" claim must be`:         {"account": []string{"a", "b"}},
		`"branch" claim must be`:          {"branch": 1.5},
		`role "root"`:                     {"role": "root"},
		"129 characters":                  {"account": strings.Repeat("é", 129)},
		"not valid UTF-8":                 {"account": "a\xff"},
	} {
		s.refuses(hs256(t, secret, changes), because)
	}
	s.refuses(hs256(t, newSecret, nil), "signature")
	s.refuses(sign(t, jwt.SigningMethodNone, "", jwt.UnsafeAllowNoneSignatureType, plain), "alg is none")
	s.refuses(sign(t, jwt.SigningMethodHS512, "", []byte(secret), plain), "alg is HS512")
	s.refuses("abc.def.ghi", "not a JWT")
}

func TestSignedTokensVerifyThroughARotation(t *testing.T) {
	till := auth.Principal{Subject: "till-1", Account: "acme", Branch: "north", Role: auth.Owner}
	token, err := auth.Config{Secrets: []string{secret}, Audience: "shop"}.Sign(till, start.Add(time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	newService(t, env{"JWT_SECRET": newSecret, "JWT_PREVIOUS_SECRET": secret, "JWT_AUDIENCE": "shop"}, nil).accepts(token, till)
	newService(t, env{"JWT_SECRET": newSecret, "JWT_AUDIENCE": "shop"}, nil).refuses(token, "signature")
}

func TestFetchedSecretsAreCachedAndFollowARotation(t *testing.T) {
	var held []string
	calls, failure := 0, errors.New("throttled")
	s := newService(t, nil, func(context.Context) ([]string, error) { calls++; return held, failure })
	old, fresh := hs256(t, secret, nil), hs256(t, newSecret, nil)
	s.cannotJudge(old)
	held, failure = []string{"too short"}, nil
	s.cannotJudge(old)

	held = []string{secret}
	s.accepts(old, device)
	s.accepts(old, device)
	held = []string{newSecret, secret}
	s.accepts(fresh, device)
	s.accepts(old, device)
	if calls != 4 {
		t.Errorf("fetched %d times, want 4", calls)
	}
	held, s.now = []string{newSecret}, start.Add(5*time.Minute)
	s.refuses(old, "signature")
}

func TestBadSettingsNameTheirVariable(t *testing.T) {
	for want, vars := range map[string]env{
		"set COUNTERFOIL_JWT_SECRET":                   {},
		"COUNTERFOIL_JWT_SECRET: the secret has 5":     {"JWT_SECRET": "short"},
		"needs COUNTERFOIL_JWT_ISSUER":                 {"JWKS_URL": "https://id.example/keys"},
		"plain http is for loopback only":              {"JWT_ISSUER": "http://id.example"},
		`COUNTERFOIL_ROLE_MAP: "admins" is not of the`: {"ROLE_MAP": "admins"},
		`COUNTERFOIL_ROLE_MAP: role "root"`:            {"ROLE_MAP": "admins=root"},
	} {
		cfg, err := configure(vars)
		if err == nil {
			_, err = auth.New(cfg)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOwnerTagNeverChanges(t *testing.T) {
	if got := (auth.Principal{Subject: "any", Account: "acme", Branch: "north"}).OwnerTag(); got != "94706f43a6914d61d5650215a6a68e6a" {
		t.Fatal(got)
	}
}

func TestARenewalCostsNoFetchAndAPairingTakesTheNewestSecret(t *testing.T) {
	held, fetches := []string{secret}, 0
	cfg := auth.Config{FetchSecrets: func(context.Context) ([]string, error) {
		fetches++
		return held, nil
	}}
	verifier, renew, err := auth.NewWithRenewer(cfg)
	if err != nil {
		t.Fatal(err)
	}
	till := auth.Principal{Subject: "till", Account: "acme", Role: auth.Device, Paired: true}
	signAndVerify := func(sign auth.Signer, wantFetches int) {
		t.Helper()
		token, signErr := sign(t.Context(), till, time.Now().Add(time.Hour))
		if who, err := verifier.Verify(t.Context(), token); signErr != nil || err != nil || who != till || fetches != wantFetches {
			t.Errorf("%+v after %d fetches, want %d: %v, %v", who, fetches, wantFetches, signErr, err)
		}
	}
	signAndVerify(renew, 1)
	signAndVerify(renew, 1)
	held = []string{secret + "rotated"}
	signAndVerify(cfg.Signer(), 3)
}
