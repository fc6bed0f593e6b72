package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// maxQueryBytes holds an account, a branch and an id at their longest. A page's
// links repeat its query, so this also bounds the page.
const maxQueryBytes = 8 << 10

// errPickAccount stops a visit by staff who have not said whose data they want.
var errPickAccount = errors.New("no account is chosen")

// visit is one request.
type visit struct {
	*console
	w       http.ResponseWriter
	r       *http.Request
	section string
	params  url.Values
	token   string
	holder  auth.Principal // As the token has it.
	who     auth.Principal // As it acts for the account and branch of this request.

	zone       *time.Location // The viewer's. Every day and time is shown and read in it.
	zoneChosen bool

	filterProblem string // Why the filter form's values were refused. See renderFiltered.
}

func (v *visit) ctx() context.Context { return v.r.Context() }

func (c *console) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r, section: route.section}
		v.zone, v.zoneChosen = viewersZone(r)
		err := v.admit(route.needs)
		if err == nil {
			err = route.handle(v)
		}
		switch {
		case err == nil:
		case errors.Is(err, errSignedOut):
			v.askToSignIn()
		case errors.Is(err, errPickAccount):
			v.redirect(v.link("/accounts", "then", v.section))
		case v.refusesDownloadsForm(err):
			v.redirect(v.relative(v.pageAddress()))
		default:
			v.fail(err)
		}
	}
}

func (v *visit) admit(needs admission) (err error) {
	if len(v.r.URL.RawQuery) > maxQueryBytes {
		return apierr.BadRequest("the address is over %d KB long", maxQueryBytes>>10)
	}
	if v.params, err = url.ParseQuery(v.r.URL.RawQuery); err != nil {
		return apierr.BadRequest("the address cannot be read: %v", err)
	}
	posted := v.r.Method == http.MethodPost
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
	if !needs.Granted(v.holder) {
		return apierr.Forbidden("this needs the role %s, and you are signed in as %s", needs.Roles, v.holder.Role)
	}
	if posted {
		if err := v.checkFormKey(); err != nil {
			return err
		}
	}
	err = v.chooseAccount(needs.oneAccount)
	if v.holder.SeesAll() {
		v.Log.InfoContext(v.ctx(), "console request", "sub", access.Subject(v.holder.Subject), "role", v.holder.Role,
			"account", v.who.Account, "method", v.r.Method, "path", v.r.URL.Path)
	}
	if v.r.URL.Path == signOutPath { // Even someone who is blocked may.
		return err
	}
	return cmp.Or(v.access.Check(v.ctx(), v.holder, v.who.Account), err)
}

type problemPage struct {
	Status          int
	Message, Advice string
	Retry           string
}

func (v *visit) fail(err error) {
	refusal := v.refusal(err)
	page := problemPage{Status: refusal.Status, Message: sentence(refusal.Message)}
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
		title, page.Advice = "This cannot be shown right now", "The service’s log has the cause, under the request id "+v.w.Header().Get("X-Request-Id")+"."
		if v.r.Method == http.MethodGet {
			page.Retry = v.relative(v.here())
		}
	default:
		title, page.Advice = "That did not work", "Go back, correct it and try again."
	}
	render(v, refusal.Status, "problem", title, page)
}

// refusal logs what is the service's own fault. A refusal may quote the user, so it is never logged.
func (v *visit) refusal(err error) *apierr.Error {
	if _, refused := errors.AsType[*apierr.Error](err); !refused {
		v.Log.ErrorContext(v.ctx(), "console request failed", "error", err)
	}
	return apierr.From(err)
}
