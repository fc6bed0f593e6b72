package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/web/inflight"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// maxWork is within API Gateway's 30 seconds. The janitor counts on it too:
	// a slot is in the table this soon after its arrival time, or never.
	maxWork = 25 * time.Second
	// reserve is kept from a function's deadline, to send wake-ups and to say what was stored.
	reserve = 3 * time.Second
)

// call is one request that has passed its route's guard.
type call struct {
	API
	w      http.ResponseWriter
	r      *http.Request
	holder auth.Principal // As the token has it.
	who    auth.Principal // As it acts for the account and branch of this request.
	params url.Values
	body   []byte
	// gate is set while the check for blocks runs beside the request's work.
	gate *access.Gate
}

func (c *call) ctx() context.Context { return c.r.Context() }

func (a API) guard(route route, known filters) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{API: a, w: w, r: r}
		err := c.admit(route)
		if err == nil {
			err = route.checkFilters(c.params, known)
		}
		claim := a.Bodies.Claim(c.who.Account)
		defer claim.Release()
		if err == nil && route.needs.Granted != nil && (r.Method == http.MethodPost || r.Method == http.MethodPut) {
			c.body, err = readBody(r, claim)
		}
		if errors.Is(err, inflight.ErrFull) {
			claim.Release() // The rest of the body may be slow to come.
			a.refuseAsBusy(w, r)
			return
		}
		if err != nil {
			a.fail(w, r, cmp.Or(c.gate.Wait(), err))
			return
		}
		a.withRoom(w, r, c.who.Account, func(w http.ResponseWriter) { c.answer(w, route) })
	}
}

// answer starts the clock. That is after the body is in, or a slow link could never finish.
func (c *call) answer(w http.ResponseWriter, route route) {
	ctx, cancel := withReserve(c.ctx())
	defer cancel()
	c.r = c.r.WithContext(ctx)
	answer, err := route.handle(c)
	if err = cmp.Or(c.gate.Wait(), err); err != nil {
		c.fail(w, c.r, err)
	} else {
		c.send(w, c.r, answer)
	}
}

func withReserve(ctx context.Context) (context.Context, context.CancelFunc) {
	work := maxWork
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		work = min(work, left-min(reserve, left/2))
	}
	return context.WithTimeout(ctx, work)
}

func (c *call) admit(route route) (err error) {
	var unreadable error
	if c.params, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		unreadable = apierr.BadRequest("the query string cannot be read: %v", err)
	}
	if route.needs.Granted == nil {
		return unreadable
	}
	if c.holder, err = c.authenticate(); err != nil {
		return err
	}
	c.who = c.holder
	actsFor := c.holder.Account
	if c.holder.SeesAll() {
		actsFor = cmp.Or(c.params.Get("account"), c.r.PathValue("account"), actsFor)
	}
	if actsFor != c.holder.Account { // It is about to be part of a key.
		if _, err := c.holder.ActingFor(actsFor, ""); err != nil {
			return err
		}
	}
	trace := traceOf(c.ctx())
	trace.account, trace.holder = actsFor, c.holder
	if err := c.checkBlocks(route); err != nil {
		return err
	}
	if !route.needs.Granted(c.holder) {
		return apierr.Forbidden("role %q may not use this route; it needs %s", c.holder.Role, route.needs.Roles)
	}
	if unreadable != nil {
		return unreadable
	}
	if route.scope == oneAccount {
		if c.who, err = c.holder.ActingFor(c.params.Get("account"), c.params.Get("branch")); err != nil {
			return err
		}
	}
	if owner := c.r.Header.Get(wire.OwnerHeader); owner != "" && owner != c.who.OwnerTag() {
		return apierr.New(http.StatusForbidden, wire.CodeWrongOwner,
			"these rows belong to another account or branch than this token's, so nothing was stored; sign in as their owner to send them")
	}
	return nil
}

// checkBlocks refuses a blocked token. Where that takes a round trip, an upload goes ahead behind a gate.
func (c *call) checkBlocks(route route) error {
	isUpload := route.needs.Roles == auth.Upload.Roles
	if !isUpload || !c.Access.NeedsGate(c.holder) {
		return c.Access.Check(c.ctx(), c.holder)
	}
	var ctx context.Context
	ctx, c.Deps, c.gate = c.Access.OpenGate(c.ctx(), c.holder)
	c.r = c.r.WithContext(ctx)
	return nil
}

func (c *call) authenticate() (auth.Principal, error) {
	unauthorized := func(why string) error {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return apierr.New(http.StatusUnauthorized, wire.CodeUnauthorized, "%s", why)
	}
	words := strings.Fields(c.r.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return auth.Principal{}, unauthorized(`a token is needed; send the header "Authorization: Bearer <token>"`)
	}
	who, err := c.Verifier.Verify(c.ctx(), words[1])
	switch {
	case errors.Is(err, auth.ErrUnavailable):
		c.Log.ErrorContext(c.ctx(), "token keys unavailable", "error", err)
		return who, apierr.New(http.StatusServiceUnavailable, wire.CodeUnavailable, "%v; try again", auth.ErrUnavailable)
	case err != nil:
		traceOf(c.ctx()).reason = err.Error()
		return who, unauthorized(err.Error())
	}
	return who, nil
}
