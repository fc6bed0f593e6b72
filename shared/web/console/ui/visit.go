// Package ui is what every page of the console is built on: the visit and its session, links, formats, the layout and downloads.
package ui

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// maxQueryBytes holds an account, a branch and an id at their longest. A page's
// links repeat its query, so this also bounds the page.
const maxQueryBytes = 8 << 10

// errPickAccount stops a visit by staff who have not said whose data they want.
var errPickAccount = errors.New("no account is chosen")

// Console is what all visits share.
type Console struct {
	deps.Deps
	Verifier auth.Verifier
	Access   access.Service
	Provider access.Provider // Nil if people sign in only by pasting a token.
	Patterns []string        // Of the routes.
	Sections []Section       // The first is the home page.
}

// Admission is who may use a route.
type Admission struct {
	auth.Permission // The zero value lets in those who have not signed in.
	// OneAccount sends staff who have no account of their own to pick one.
	OneAccount bool
}

// Visit is one request.
type Visit struct {
	*Console
	W       http.ResponseWriter
	R       *http.Request
	Section string
	Params  url.Values
	token   string
	Holder  auth.Principal // As the token has it.
	Who     auth.Principal // As it acts for the account and branch of this request.

	Zone       *time.Location // The viewer's. Every day and time is shown and read in it.
	zoneChosen bool

	filterProblem string // Why the filter form's values were refused. See RenderFiltered.
}

func (v *Visit) Ctx() context.Context { return v.R.Context() }

// Serve returns the handler of a route whose pages are under a section. It calls handle for those whom it admits.
func (c *Console) Serve(section string, needs Admission, handle func(*Visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &Visit{Console: c, W: w, R: r, Section: section}
		v.Zone, v.zoneChosen = viewersZone(r)
		err := v.admit(needs)
		if err == nil {
			err = handle(v)
		}
		switch {
		case err == nil:
		case errors.Is(err, errSignedOut):
			v.askToSignIn()
		case errors.Is(err, errPickAccount):
			v.Redirect(v.Link("/accounts", "then", v.Section))
		case v.refusesDownloadsForm(err):
			v.Redirect(v.Relative(v.pageAddress()))
		default:
			v.fail(err)
		}
	}
}

func (v *Visit) admit(needs Admission) (err error) {
	if len(v.R.URL.RawQuery) > maxQueryBytes {
		return apierr.BadRequest("the address is over %d KB long", maxQueryBytes>>10)
	}
	if v.Params, err = url.ParseQuery(v.R.URL.RawQuery); err != nil {
		return apierr.BadRequest("the address cannot be read: %v", err)
	}
	posted := v.R.Method == http.MethodPost
	if posted {
		if err := v.readForm(); err != nil {
			return err
		}
	}
	if needs.Granted == nil {
		return nil
	}
	if err := v.resumeSession(); err != nil {
		return err
	}
	if !needs.Granted(v.Holder) {
		return apierr.Forbidden("this needs the role %s, and you are signed in as %s", needs.Roles, v.Holder.Role)
	}
	if posted {
		if err := v.checkFormKey(); err != nil {
			return err
		}
	}
	err = v.chooseAccount(needs.OneAccount)
	if v.Holder.SeesAll() {
		v.Log.InfoContext(v.Ctx(), "console request", "sub", access.Subject(v.Holder.Subject), "role", v.Holder.Role,
			"account", v.Who.Account, "method", v.R.Method, "path", v.R.URL.Path)
	}
	if v.R.URL.Path == SignOutPath { // Even someone who is blocked may.
		return err
	}
	return cmp.Or(v.Access.Check(v.Ctx(), v.Holder), err)
}

type problemPage struct {
	Status          int
	Message, Advice string
	Retry           string
}

func (v *Visit) fail(err error) {
	refusal := v.Refusal(err)
	page := problemPage{Status: refusal.Status, Message: Sentence(refusal.Message)}
	var title string
	switch refusal.Status {
	case http.StatusNotFound:
		title, page.Advice = "Not found", "Check the spelling and the account. Letter case matters in ids."
	case http.StatusForbidden:
		title, page.Advice = "Not allowed", "Nothing was changed."
		if refusal.Code == wire.CodeBlocked {
			title = "Blocked"
		}
	case http.StatusServiceUnavailable:
		title, page.Advice = "This cannot be shown right now", "The service’s log has the cause, under the request id "+v.W.Header().Get("X-Request-Id")+"."
		if v.R.Method == http.MethodGet {
			page.Retry = v.Relative(v.Here())
		}
	default:
		title, page.Advice = "That did not work", "Go back, correct it and try again."
	}
	Render(v, templates, refusal.Status, "problem", title, page)
}

// Refusal logs what is the service's own fault. A refusal may quote the user, so it is never logged.
func (v *Visit) Refusal(err error) *apierr.Error {
	if _, refused := errors.AsType[*apierr.Error](err); !refused {
		v.Log.ErrorContext(v.Ctx(), "console request failed", "error", err)
	}
	return apierr.From(err)
}

func (v *Visit) Shop() shop.Store { return shop.New(v.Deps) }

func (v *Visit) Devices() devices.Store { return devices.Store{Deps: v.Deps} }

func (v *Visit) RunReader() query.Reader { return query.Reader{Deps: v.Deps} }
