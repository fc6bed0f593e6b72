package auth

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v5"
)

const (
	accountClaim = "account"
	branchClaim  = "branch"
	roleClaim    = "role"
	pairedClaim  = "paired"

	issuerSkew = time.Minute // An issuer whose clock runs ahead makes tokens that are not valid yet.
)

// roles rise in rank. Someone in several groups has the highest of their roles.
var roles = []Role{Device, Owner, Auditor, Admin}

// ParseRole reads a role's name.
func ParseRole(name string) (Role, error) {
	if !slices.Contains(roles, Role(name)) {
		return "", fmt.Errorf("role %.40q is not device, owner, auditor or admin", name)
	}
	return Role(name), nil
}

// claims is the body of a token whose signature is good.
type claims struct{ jwt.MapClaims }

func (c claims) ofSecret(cfg Config) (Principal, error) {
	name, err := c.name(roleClaim)
	if err = cmp.Or(c.current(cfg.Now()), c.meantFor(c.texts("aud"), []string{cfg.Audience}), err); err != nil {
		return Principal{}, err
	}
	role, err := ParseRole(cmp.Or(name, string(Device)))
	if err != nil {
		return Principal{}, fmt.Errorf("the token's %w", err)
	}
	p, err := c.principal(role, accountClaim, branchClaim)
	p.Paired = p.Role == Device && c.value(pairedClaim) == true
	return p, err
}

func (c claims) ofIssuer(cfg Config) (Principal, error) {
	issuer := cfg.Issuer
	if name, _ := c.GetIssuer(); name != issuer.Name {
		return Principal{}, fmt.Errorf("the token's iss is %.200q, and this service trusts %q", name, issuer.Name)
	}
	audiences := c.texts("aud")
	if len(audiences) == 0 { // Cognito's access tokens have none.
		audiences = c.texts("client_id")
	}
	if err := cmp.Or(c.current(cfg.Now()), c.meantFor(audiences, issuer.Audiences)); err != nil {
		return Principal{}, err
	}
	rank := 0
	for _, group := range c.texts(issuer.RoleClaim) {
		rank = max(rank, slices.Index(roles, issuer.Roles[group]))
	}
	return c.principal(roles[rank], issuer.AccountClaim, issuer.BranchClaim)
}

func (c claims) current(now time.Time) error {
	expires, err := c.GetExpirationTime()
	if err != nil || expires == nil {
		return errors.New("the token needs an exp claim, in seconds since 1970")
	}
	if !now.Before(expires.Time) {
		return fmt.Errorf("the token expired at %s; get a new one", expires.UTC().Format(time.RFC3339))
	}
	begins, err := c.GetNotBefore()
	if err != nil || begins != nil && begins.After(now.Add(issuerSkew)) {
		return errors.New("the token is not valid yet, by its nbf claim")
	}
	return nil
}

func (claims) meantFor(audiences, trusted []string) error {
	if slices.ContainsFunc(audiences, func(audience string) bool { return slices.Contains(trusted, audience) }) {
		return nil
	}
	return fmt.Errorf("the token's audience (aud) is %.200q, and this service expects %q",
		strings.Join(audiences, ", "), strings.Join(trusted, ", "))
}

func (c claims) principal(role Role, accountFrom, branchFrom string) (Principal, error) {
	subject, subjectErr := c.name("sub")
	account, accountErr := c.name(accountFrom)
	branch, branchErr := c.name(branchFrom)
	if err := cmp.Or(subjectErr, accountErr, branchErr); err != nil {
		return Principal{}, err
	}
	p := Principal{Subject: subject, Account: account, Branch: branch, Role: role}
	if p.Account == "" && !p.SeesAll() {
		return Principal{}, fmt.Errorf("the token has no %q claim to name its account", accountFrom)
	}
	if err := p.checkNames(); err != nil {
		return Principal{}, fmt.Errorf("the token's %w", err)
	}
	return p, nil
}

func (p Principal) checkNames() error {
	return cmp.Or(checkName("account", p.Account), checkName("branch", p.Branch))
}

func checkName(what, name string) error {
	if n := utf8.RuneCountInString(name); n > MaxNameChars {
		return fmt.Errorf("%s has %d characters, over the limit of %d", what, n, MaxNameChars)
	}
	// JSON decoding turns every bad byte into U+FFFD, which would merge two accounts.
	if strings.ContainsRune(name, utf8.RuneError) {
		return fmt.Errorf("%s is not valid UTF-8", what)
	}
	return nil
}

// value finds a claim by its whole name or, failing that, by a dotted path into objects.
func (c claims) value(name string) any {
	if value, ok := c.MapClaims[name]; ok {
		return value
	}
	head, rest, _ := strings.Cut(name, ".")
	if inner, ok := c.MapClaims[head].(map[string]any); ok {
		return claims{inner}.value(rest)
	}
	return nil
}

// name reads a claim that is text, or an id written as a number. Absent is empty.
func (c claims) name(claim string) (string, error) {
	switch value := c.value(claim).(type) {
	case nil:
		return "", nil
	case string:
		return value, nil
	case json.Number:
		if !strings.ContainsAny(value.String(), ".eE") { // 7 and 7.0 must not be two accounts.
			return value.String(), nil
		}
	}
	return "", fmt.Errorf("the token's %q claim must be a string or an integer", claim)
}

// texts reads a claim that is a string or a list of them.
func (c claims) texts(claim string) (texts []string) {
	values, isList := c.value(claim).([]any)
	if !isList {
		values = []any{c.value(claim)}
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
