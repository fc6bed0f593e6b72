package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"
)

const (
	// DefaultAudience is the aud that tokens must have, unless another is configured.
	DefaultAudience = "counterfoil"
	// MinSecretBytes is the size of HS256's hash. A shorter secret is easier to guess than the hash.
	MinSecretBytes = 32
)

// Config says whose tokens a deployment trusts: those of a secret, of an issuer, or both.
type Config struct {
	// Secrets verify HS256 tokens. There are several during a rotation, the newest first.
	Secrets []string
	// FetchSecrets, if set, supplies more. Its answer is cached, and its failure is ErrUnavailable.
	FetchSecrets func(context.Context) ([]string, error)
	// ReadSecrets, if set, supplies more from close by. It is asked for each token, so a change holds at once.
	ReadSecrets func() ([]string, error)
	// Audience is the aud of HS256 tokens. Empty means DefaultAudience.
	Audience string
	// Issuer is trusted if it has a Name.
	Issuer Issuer
	// Now defaults to time.Now.
	Now func() time.Time
}

// Issuer is an identity provider that publishes its keys as a JWKS.
type Issuer struct {
	Name         string          // Its tokens' iss.
	KeysURL      string          // Empty means the one that its discovery document names.
	Audiences    []string        // Empty means the Config's Audience.
	AccountClaim string          // Empty means "account".
	BranchClaim  string          // Empty means "branch".
	RoleClaim    string          // Empty means "role".
	Roles        map[string]Role // From a value of RoleClaim. Without a match the role is Device.
}

// FromEnv reads a Config from COUNTERFOIL_* variables. An empty one is unset,
// because a template cannot leave a variable out.
func FromEnv(getenv func(string) string) (Config, error) {
	get := func(name string) string { return strings.TrimSpace(getenv("COUNTERFOIL_" + name)) }
	cfg := Config{
		Audience: get("JWT_AUDIENCE"),
		Issuer: Issuer{
			Name:         get("JWT_ISSUER"),
			KeysURL:      get("JWKS_URL"),
			Audiences:    list(get("JWKS_AUDIENCE")),
			AccountClaim: get("ACCOUNT_CLAIM"),
			BranchClaim:  get("BRANCH_CLAIM"),
			RoleClaim:    get("ROLE_CLAIM"),
			Roles:        map[string]Role{},
		},
	}
	for _, name := range []string{"COUNTERFOIL_JWT_SECRET", "COUNTERFOIL_JWT_PREVIOUS_SECRET"} {
		if secret := getenv(name); secret != "" {
			if err := checkSecrets(secret); err != nil {
				return Config{}, fmt.Errorf("%s: %w", name, err)
			}
			cfg.Secrets = append(cfg.Secrets, secret)
		}
	}
	for _, pair := range list(get("ROLE_MAP")) {
		split := strings.LastIndex(pair, "=")
		if split < 1 {
			return Config{}, fmt.Errorf("COUNTERFOIL_ROLE_MAP: %q is not of the form group=role", pair)
		}
		role, err := ParseRole(strings.TrimSpace(pair[split+1:]))
		if err != nil {
			return Config{}, fmt.Errorf("COUNTERFOIL_ROLE_MAP: %w", err)
		}
		cfg.Issuer.Roles[strings.TrimSpace(pair[:split])] = role
	}
	return cfg, nil
}

func list(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func checkSecrets(secrets ...string) error {
	for _, secret := range secrets {
		if len(secret) < MinSecretBytes {
			return fmt.Errorf("the secret has %d bytes and needs %d or more; `openssl rand -hex 32` makes one", len(secret), MinSecretBytes)
		}
	}
	return nil
}

func (c Config) hasSecrets() bool {
	return len(c.Secrets) > 0 || c.FetchSecrets != nil || c.ReadSecrets != nil
}

// complete fills in the defaults, and checks the result.
func (c Config) complete() (Config, error) {
	c.Audience = cmp.Or(c.Audience, DefaultAudience)
	if c.Now == nil {
		c.Now = time.Now
	}
	if err := checkSecrets(c.Secrets...); err != nil {
		return c, err
	}
	issuer := &c.Issuer
	switch {
	case issuer.Name != "":
	case issuer.KeysURL != "":
		return c, errors.New("COUNTERFOIL_JWKS_URL needs COUNTERFOIL_JWT_ISSUER: one set of keys may sign for many issuers")
	case !c.hasSecrets():
		return c, errors.New("no token can be verified: set COUNTERFOIL_JWT_SECRET, COUNTERFOIL_JWT_ISSUER or both")
	default:
		return c, nil
	}
	issuer.AccountClaim = cmp.Or(issuer.AccountClaim, accountClaim)
	issuer.BranchClaim = cmp.Or(issuer.BranchClaim, branchClaim)
	issuer.RoleClaim = cmp.Or(issuer.RoleClaim, roleClaim)
	if len(issuer.Audiences) == 0 {
		issuer.Audiences = []string{c.Audience}
	}
	if err := CheckIssuerURL(cmp.Or(issuer.KeysURL, issuer.Name)); err != nil {
		return c, fmt.Errorf("COUNTERFOIL_JWKS_URL, or without it COUNTERFOIL_JWT_ISSUER: %w", err)
	}
	return c, nil
}

// CheckIssuerURL refuses an address at which anyone on the way to the issuer could put in a key of their own.
func CheckIssuerURL(text string) error {
	address, err := url.Parse(text)
	if err != nil {
		return err
	}
	loopback := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	if address.Scheme == "https" && address.Host != "" || address.Scheme == "http" && loopback {
		return nil
	}
	return fmt.Errorf("%q is not an https address; plain http is for loopback only", address.Redacted())
}
