package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

const (
	maxJWKSBytes = 1 << 20 // Real sets are a few KB.
	maxRedirects = 5
)

// IssuerClient makes the requests to an issuer. It follows no redirect away from HTTPS.
var IssuerClient = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	return CheckIssuerURL(next.URL.String())
}}

// fetchKeys returns the issuer's public signing keys. One that has no discovery
// document, as a back end that only signs tokens, has them at /.well-known/jwks.json.
func (i Issuer) fetchKeys(ctx context.Context) ([]jose.JSONWebKey, error) {
	if i.KeysURL != "" {
		return fetchKeySet(ctx, i.KeysURL)
	}
	wellKnown := strings.TrimSuffix(i.Name, "/") + "/.well-known/"
	var discovered struct {
		Issuer  string `json:"issuer"`
		KeysURL string `json:"jwks_uri"`
	}
	if undiscovered := fetchJSON(ctx, wellKnown+"openid-configuration", &discovered); undiscovered != nil || discovered.KeysURL == "" {
		keys, err := fetchKeySet(ctx, wellKnown+"jwks.json")
		if err != nil {
			return nil, errors.Join(undiscovered, err)
		}
		return keys, nil
	}
	if discovered.Issuer != i.Name {
		return nil, fmt.Errorf("the discovery document is that of issuer %.200q, and COUNTERFOIL_JWT_ISSUER is %q", discovered.Issuer, i.Name)
	}
	if err := CheckIssuerURL(discovered.KeysURL); err != nil {
		return nil, fmt.Errorf("the discovery document's jwks_uri: %w", err)
	}
	return fetchKeySet(ctx, discovered.KeysURL)
}

func fetchJSON[T any](ctx context.Context, address string, into *T) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	resp, err := IssuerClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", req.URL.Redacted(), resp.Status)
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxJWKSBytes)).Decode(into); err != nil {
		return fmt.Errorf("%s is not the JSON that an issuer publishes: %w", req.URL.Redacted(), err)
	}
	return nil
}

// fetchKeySet reads a JWKS. An answer without a signing key is an error: it is
// more likely a proxy's page than a revocation of every token.
func fetchKeySet(ctx context.Context, address string) ([]jose.JSONWebKey, error) {
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := fetchJSON(ctx, address, &set); err != nil {
		return nil, err
	}
	var keys []jose.JSONWebKey
	for _, raw := range set.Keys {
		// A key of an unknown kind must not take the others down with it.
		var key jose.JSONWebKey
		if json.Unmarshal(raw, &key) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New(`the issuer's JWKS lists no public signing key under "keys"`)
	}
	return keys, nil
}
