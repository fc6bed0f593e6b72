package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/upload"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// FirstToSignIn is an [Options.Owner] that opens a file whoever it belongs to. A file
// with no owner becomes that of the first token with which the service is
// reached, before any row leaves. Use it for a device that only ever has one
// account, or in a program that adds no rows.
const FirstToSignIn = "the first to sign in"

// ErrIssuerToken means that a token is an issuer's, whose claims only the service can read. Use [AskOwner].
var ErrIssuerToken = errors.New("the token is an issuer's, so only the service can say whose it is")

var errNoOwner = errors.New("Options.Owner must be outbox.Owner(account, branch), the result of OwnerOfToken or AskOwner, or outbox.FirstToSignIn")

// Owner returns the value by which the service knows an account and branch,
// for [Options]. The branch is empty if the user's tokens have none.
func Owner(account, branch string) string { return wire.OwnerTag(account, branch) }

// OwnerOfToken returns the [Owner] of a token that was signed with the service's
// secret. It works offline, and checks neither the signature nor the expiry.
// For any other JWT the error is [ErrIssuerToken].
func OwnerOfToken(token string) (string, error) {
	claims := jwt.MapClaims{}
	parsed, _, err := jwt.NewParser(jwt.WithJSONNumber()).ParseUnverified(client.BareToken(token), claims)
	if err != nil {
		return "", errors.New("the token is not a JWT")
	}
	if parsed.Method != jwt.SigningMethodHS256 {
		return "", ErrIssuerToken
	}
	account, accountOK := claimText(claims["account"])
	branch, branchOK := claimText(claims["branch"])
	if !accountOK || !branchOK || account == "" {
		return "", errors.New("the token names no account and branch that the service would take")
	}
	return Owner(account, branch), nil
}

// claimText reads a claim as the service does: text, an integer, or nothing.
func claimText(claim any) (text string, ok bool) {
	if number, isNumber := claim.(json.Number); isNumber {
		return number.String(), !strings.ContainsAny(number.String(), ".eE")
	}
	text, ok = claim.(string)
	return text, ok || claim == nil
}

// AskOwner asks the service for the [Owner] of a token of any sort. Keep the
// result with the user's sign-in, so that the outbox opens offline. Of the
// options it uses URL, Token, AllowHTTP and Transport.
func AskOwner(ctx context.Context, opts UploaderOptions) (string, error) {
	c, err := newClient(opts, policy.Default().RequestTimeout, time.Now)
	if err != nil {
		return "", err
	}
	owner, ex := upload.WhoAmI(ctx, c)
	if owner == "" {
		return "", fmt.Errorf("ask the service whose token this is: %s", ex.Failure().Message)
	}
	return owner, nil
}
