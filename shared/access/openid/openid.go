// Package openid signs people in to the console through OpenID Connect, by the code flow with PKCE.
package openid

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	defaultScopes = "openid profile email"
	callTimeout   = 10 * time.Second
)

type provider struct {
	auth.Verifier
	issuer, clientID, consoleURL string
	scopes                       []string
	clientSecret                 func(context.Context) (string, error)
	discovered                   atomic.Pointer[oidc.Provider]
}

// FromEnv returns the provider that the COUNTERFOIL_CONSOLE_* variables name, or nil if they name
// none. It makes no call. clientSecret may return "", for a public client.
func FromEnv(getenv func(string) string, trust auth.Config, clientSecret func(context.Context) (string, error)) (access.Provider, error) {
	get := func(name string) string { return strings.TrimSpace(getenv("COUNTERFOIL_CONSOLE_" + name)) }
	p := &provider{
		issuer: trust.Issuer.Name, clientID: get("CLIENT_ID"), clientSecret: clientSecret, consoleURL: strings.TrimRight(get("URL"), "/"),
		scopes: strings.Fields(strings.ReplaceAll(cmp.Or(get("SCOPES"), defaultScopes), ",", " ")),
	}
	switch {
	case p.clientID == "":
		return nil, nil
	case p.issuer == "":
		return nil, errors.New("COUNTERFOIL_CONSOLE_CLIENT_ID needs COUNTERFOIL_JWT_ISSUER, the provider to sign in through")
	}
	if err := auth.CheckIssuerURL(p.issuer); err != nil {
		return nil, fmt.Errorf("COUNTERFOIL_JWT_ISSUER: %w", err)
	}
	if address, err := url.Parse(p.consoleURL); p.consoleURL != "" && (err != nil || address.Host == "" || address.RawQuery != "") {
		return nil, errors.New("COUNTERFOIL_CONSOLE_URL is not an address such as https://example.com/counterfoil")
	}
	if !slices.Contains(p.scopes, oidc.ScopeOpenID) {
		p.scopes = append(p.scopes, oidc.ScopeOpenID)
	}
	if len(trust.Issuer.Audiences) == 0 {
		trust.Issuer.Audiences = []string{cmp.Or(trust.Audience, auth.DefaultAudience)}
	}
	trust.Issuer.Audiences = append(slices.Clone(trust.Issuer.Audiences), p.clientID)
	var err error
	p.Verifier, err = auth.New(trust)
	return p, err
}

func (p *provider) ConsoleURL() string { return p.consoleURL }

func calling(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(oidc.ClientContext(ctx, auth.IssuerClient), callTimeout)
}

// client finds the provider's addresses on first use, so that one which is down stops nothing else.
func (p *provider) client(ctx context.Context, attempt access.SignIn) (*oauth2.Config, error) {
	if p.discovered.Load() == nil {
		found, err := oidc.NewProvider(ctx, p.issuer)
		if err == nil {
			err = cmp.Or(auth.CheckIssuerURL(found.Endpoint().AuthURL), auth.CheckIssuerURL(found.Endpoint().TokenURL))
		}
		if err != nil {
			return nil, fmt.Errorf("read the discovery document of %s: %w", p.issuer, err)
		}
		p.discovered.Store(found)
	}
	return &oauth2.Config{ClientID: p.clientID, Endpoint: p.discovered.Load().Endpoint(), RedirectURL: attempt.ReturnURL, Scopes: p.scopes}, nil
}

func (p *provider) Begin(ctx context.Context, attempt access.SignIn) (string, error) {
	ctx, cancel := calling(ctx)
	defer cancel()
	client, err := p.client(ctx, attempt)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

func (p *provider) Finish(ctx context.Context, attempt access.SignIn, code string) (string, error) {
	ctx, cancel := calling(ctx)
	defer cancel()
	client, err := p.client(ctx, attempt)
	if err != nil {
		return "", err
	}
	if client.ClientSecret, err = p.clientSecret(ctx); err != nil {
		return "", fmt.Errorf("read the console's client secret: %w", err)
	}
	if client.ClientSecret == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if answer, answered := errors.AsType[*oauth2.RetrieveError](err); answered { // Its text could quote the code, so it is not passed on.
		return "", refused("the provider would not finish the sign-in (HTTP %d %.60s); try again, and if this goes on have the console's client id and secret checked",
			answer.Response.StatusCode, answer.ErrorCode)
	} else if err != nil {
		return "", fmt.Errorf("exchange the sign-in's code: %w", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	return raw, p.check(ctx, raw, attempt)
}

// check refuses an ID token that was not made for this console and this attempt.
func (p *provider) check(ctx context.Context, raw string, attempt access.SignIn) error {
	id, err := p.discovered.Load().Verifier(&oidc.Config{ClientID: p.clientID}).Verify(ctx, raw)
	if err != nil {
		return refused("the provider's ID token was refused: %.200v", err)
	}
	var claims struct {
		Party string `json:"azp"`
	}
	if err := id.Claims(&claims); err != nil || cmp.Or(claims.Party, p.clientID) != p.clientID {
		return refused("the provider's ID token was made for another client")
	}
	if subtle.ConstantTimeCompare([]byte(id.Nonce), []byte(attempt.Nonce)) != 1 {
		return refused("the provider's ID token belongs to another sign-in; try again")
	}
	return nil
}

func refused(format string, args ...any) error {
	return apierr.New(http.StatusUnauthorized, wire.CodeUnauthorized, format, args...)
}
