package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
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
	owner, ex := whoAmI(ctx, c)
	if owner == "" {
		return "", fmt.Errorf("ask the service whose token this is: %s", ex.Failure().Message)
	}
	return owner, nil
}

// whoAmI returns the token's owner or, if the service did not name one, an
// exchange that can stand for any request's. That one never acknowledges a row.
func whoAmI(ctx context.Context, c *client.Client) (owner string, failed client.Exchange) {
	ex := c.Call(ctx, client.Request{Method: http.MethodGet, Path: wire.WhoAmIPath})
	var identity wire.Identity
	if ex.Status == http.StatusOK && json.Unmarshal(ex.Body, &identity) == nil && queue.IsOwner(identity.Owner) {
		return identity.Owner, client.Exchange{}
	}
	if _, err := wire.ParseAck(ex.Body); err == nil {
		ex.Body = nil
	}
	return "", ex
}

// identify returns the file's owner, and first learns it from the service if
// there is none. If that fails, the owner is "" and the exchange says why.
func (p *pass) identify(ctx context.Context) (owner string, failed client.Exchange, err error) {
	err = p.box.read(ctx, func(db *database) (err error) {
		owner, err = db.Owner()
		return err
	})
	if err != nil || owner != "" {
		return owner, client.Exchange{}, err
	}
	if owner, failed = whoAmI(ctx, p.client); owner == "" {
		return "", failed, interrupted(ctx, failed)
	}
	err = p.box.write(ctx, func(db *database) (err error) {
		owner, err = db.Claim(owner)
		return err
	})
	return owner, client.Exchange{}, wrap(err, "record the file's owner")
}
