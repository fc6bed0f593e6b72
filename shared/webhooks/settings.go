// Package webhooks delivers the notices that package notice stores, to the
// deployment's one receiver. A notice leaves the table in two ways only: the
// receiver answers 2xx, or an admin gives it up.
package webhooks

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// The environment variables.
const (
	URLVariable    = "COUNTERFOIL_WEBHOOK_URL"
	SecretVariable = "COUNTERFOIL_WEBHOOK_SECRET" //nolint:gosec // A variable's name, not its value.
	TypesVariable  = "COUNTERFOIL_WEBHOOK_TYPES"
	rateVariable   = "COUNTERFOIL_WEBHOOK_RATE"
)

// The bounds of the rate, in calls a second.
const (
	defaultRate = 100
	maxRate     = 1000
)

// Settings says what to send, where, and how fast. The zero value is webhooks off.
type Settings struct {
	URL   string
	Types notice.Types
	Rate  int
}

// FromEnv reads every setting but the secret, which on AWS is not a variable.
// It reports every mistake at once.
func FromEnv(getenv func(string) string) (Settings, error) {
	address := strings.TrimSpace(getenv(URLVariable))
	if address == "" {
		return Settings{}, nil
	}
	types, typesErr := notice.ParseTypes(getenv(TypesVariable))
	if typesErr != nil {
		typesErr = fmt.Errorf("%s: %w", TypesVariable, typesErr)
	}
	rate, rateErr := parseRate(strings.TrimSpace(getenv(rateVariable)))
	return Settings{URL: address, Types: types, Rate: rate}, errors.Join(checkURL(address), typesErr, rateErr)
}

// checkURL never quotes the address, which may hold a password or a token.
func checkURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return fmt.Errorf("%s is not a URL such as https://example.com/hooks", URLVariable)
	case u.Scheme == "http" && !isLoopback(u.Hostname()):
		return fmt.Errorf("%s must begin with https://; plain HTTP is only for localhost, and its host is %q", URLVariable, u.Hostname())
	}
	return nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func parseRate(text string) (int, error) {
	if text == "" {
		return defaultRate, nil
	}
	rate, err := strconv.Atoi(text)
	if err != nil || rate < 1 || rate > maxRate {
		return 0, fmt.Errorf("%s is %q, and must be a whole number of calls a second from 1 to %d", rateVariable, text, maxRate)
	}
	return rate, nil
}

// Signer signs webhooks with one secret.
type Signer = standardwebhooks.Webhook

// minSecretBytes is the least that Standard Webhooks allows.
const minSecretBytes = 24

// NewSigner reads a secret as Standard Webhooks writes it. Its error never quotes the secret.
func NewSigner(secret string) (*Signer, error) {
	const example = "such as the output of: echo whsec_$(openssl rand -base64 32)"
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), "whsec_"))
	if err != nil || len(key) == 0 {
		return nil, fmt.Errorf("%s must be whsec_ and then base64, %s", SecretVariable, example)
	}
	if len(key) < minSecretBytes {
		return nil, fmt.Errorf("%s holds %d bytes, and Standard Webhooks asks for %d or more, %s", SecretVariable, len(key), minSecretBytes, example)
	}
	return standardwebhooks.NewWebhookRaw(key)
}
