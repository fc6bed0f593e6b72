package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
)

// issuerAlgorithms are those with a public key. HS256 never sees one, or the
// issuer's published key would serve anyone as a secret.
var issuerAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

var parser = jwt.NewParser(jwt.WithJSONNumber(), jwt.WithoutClaimsValidation())

type verifier struct {
	Config
	secrets *keyCache[string]          // Nil without FetchSecrets.
	keys    *keyCache[jose.JSONWebKey] // Nil without an Issuer.
}

// New returns the Verifier for a Config. It makes no network call: keys are
// fetched when a token first needs them.
func New(cfg Config) (Verifier, error) {
	v, _, err := NewWithRenewer(cfg)
	return v, err
}

// NewWithRenewer also returns a Signer that shares the Verifier's fetched secrets, so that a
// renewal costs no fetch. The token that it replaces was checked by the same secrets.
func NewWithRenewer(cfg Config) (Verifier, Signer, error) {
	cfg, err := cfg.complete()
	if err != nil {
		return nil, nil, err
	}
	v := &verifier{Config: cfg}
	if cfg.FetchSecrets != nil {
		v.secrets = newKeyCache(cfg.Now, v.fetchSecrets)
		cfg.FetchSecrets = func(ctx context.Context) ([]string, error) {
			newest, err := v.secrets.find(ctx, func(string) bool { return true })
			return []string{newest}, err
		}
	}
	if cfg.Issuer.Name != "" {
		v.keys = newKeyCache(cfg.Now, cfg.Issuer.fetchKeys)
	}
	return v, cfg.Signer(), nil
}

func (v *verifier) fetchSecrets(ctx context.Context) ([]string, error) {
	secrets, err := v.FetchSecrets(ctx)
	if err != nil {
		return nil, err
	}
	if len(secrets) == 0 {
		return nil, errors.New("the source holds no secret")
	}
	return secrets, checkSecrets(secrets...)
}

func (v *verifier) Verify(ctx context.Context, text string) (Principal, error) {
	var keyErr error
	body := jwt.MapClaims{}
	token, err := parser.ParseWithClaims(text, body, func(token *jwt.Token) (key any, _ error) {
		key, keyErr = v.signer(ctx, token)
		return key, keyErr
	})
	switch {
	case errors.Is(keyErr, errNoKey):
		return Principal{}, errors.New("the token's signature matches no key that this service trusts")
	case keyErr != nil:
		return Principal{}, keyErr
	case err != nil: // The library's message may quote the token.
		return Principal{}, errors.New("the token is not a JWT")
	case token.Method == jwt.SigningMethodHS256:
		return claims{body}.ofSecret(v.Config)
	default:
		return claims{body}.ofIssuer(v.Config)
	}
}

// signer finds the trusted key that signed a token.
func (v *verifier) signer(ctx context.Context, token *jwt.Token) (any, error) {
	signed := token.Raw[:strings.LastIndexByte(token.Raw, '.')]
	signedBy := func(key any) bool { return token.Method.Verify(signed, token.Signature, key) == nil }
	alg := token.Method.Alg()
	switch {
	case alg == "HS256" && v.hasSecrets():
		secret, err := v.secret(ctx, func(secret string) bool { return signedBy([]byte(secret)) })
		return []byte(secret), err
	case slices.Contains(issuerAlgorithms, alg) && v.keys != nil:
		kid, _ := token.Header["kid"].(string)
		key, err := v.keys.find(ctx, func(key jose.JSONWebKey) bool {
			return (kid == "" || kid == key.KeyID) && (key.Algorithm == "" || key.Algorithm == alg) && signedBy(key.Key)
		})
		return key.Key, err
	default:
		return nil, fmt.Errorf("the token's alg is %s, which this service is not set up to trust", alg)
	}
}

func (v *verifier) secret(ctx context.Context, fits func(string) bool) (string, error) {
	secrets, err := v.nearSecrets()
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(secrets, fits); i >= 0 {
		return secrets[i], nil
	}
	if v.secrets == nil {
		return "", errNoKey
	}
	return v.secrets.find(ctx, fits)
}

// nearSecrets returns the secrets that need no fetch, the newest first.
func (c Config) nearSecrets() ([]string, error) {
	if c.ReadSecrets == nil {
		return c.Secrets, nil
	}
	read, err := c.ReadSecrets()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return slices.Concat(c.Secrets, read), nil
}
