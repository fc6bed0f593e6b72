package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Signer makes tokens that the deployment trusts.
type Signer func(ctx context.Context, p Principal, expires time.Time) (string, error)

// Signer returns nil if only an issuer is trusted. It looks up the newest secret for
// each token: one from a cache may just have been withdrawn, which would lock its device out.
func (c Config) Signer() Signer {
	if !c.hasSecrets() {
		return nil
	}
	return func(ctx context.Context, p Principal, expires time.Time) (string, error) {
		secrets, err := c.nearSecrets()
		if err == nil && len(secrets) == 0 && c.FetchSecrets != nil {
			secrets, err = c.FetchSecrets(ctx)
		}
		if err != nil {
			return "", fmt.Errorf("read the secret to sign with: %w", err)
		}
		return Config{Secrets: secrets, Audience: c.Audience, Now: c.Now}.Sign(p, expires)
	}
}

// Sign makes an HS256 token for p with the first of the Secrets.
func (c Config) Sign(p Principal, expires time.Time) (string, error) {
	if len(c.Secrets) == 0 {
		return "", errors.New("no secret to sign with: set COUNTERFOIL_JWT_SECRET")
	}
	if err := cmp.Or(checkSecrets(c.Secrets[0]), p.checkNames()); err != nil {
		return "", err
	}
	body := jwt.MapClaims{"aud": cmp.Or(c.Audience, DefaultAudience), "exp": expires.Unix()}
	for claim, value := range map[string]string{
		"sub": p.Subject, accountClaim: p.Account, branchClaim: p.Branch, roleClaim: string(p.Role),
	} {
		if value != "" {
			body[claim] = value
		}
	}
	if p.Paired {
		now := time.Now
		if c.Now != nil {
			now = c.Now
		}
		body[pairedClaim], body["iat"] = true, now().Unix() // Its device renews it by its age.
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, body).SignedString([]byte(c.Secrets[0]))
}
