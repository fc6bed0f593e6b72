package access

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/request/auth"
)

// SignIn is one attempt to sign in through a Provider. The browser keeps it meanwhile.
type SignIn struct {
	State, Nonce string
	Verifier     string // For PKCE.
	ReturnURL    string // The console's own, to which the provider sends the browser back.
}

// Provider is the issuer as the console's sign-in sees it. Package openid implements
// it, so that a program which serves no console need not link that.
type Provider interface {
	// Verifier also takes the ID tokens that Finish returns, which the API does not.
	auth.Verifier
	// ConsoleURL is the console's address if a setting gives it, or else empty.
	ConsoleURL() string
	// Begin returns the provider's page to send the browser to.
	Begin(ctx context.Context, attempt SignIn) (string, error)
	// Finish exchanges the code that the browser came back with for a checked ID token.
	Finish(ctx context.Context, attempt SignIn, code string) (string, error)
}
