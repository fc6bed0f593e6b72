package signin

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

const maxTokenBytes = 4000 // Browsers silently drop a cookie over 4,096 bytes, its name included.

type signInPage struct {
	Action   string
	Provider string // The link that signs in through the provider, if there is one.
	Problem  string
}

func (v Visit) SignInPage() error {
	var problem string
	switch {
	case v.Params.Has(ui.UnsavedParam):
		problem = "your session had ended, so nothing was saved; sign in, and send the form again"
	case v.Params.Has("ended"):
		problem = "your token has expired or is no longer trusted; sign in again"
	}
	v.showSignIn(http.StatusOK, problem)
	return nil
}

func (v Visit) showSignIn(status int, problem string) {
	onward := []string{"next", v.Params.Get("next"), ui.UnsavedParam, v.Params.Get(ui.UnsavedParam)}
	page := signInPage{Action: v.Link("/signin", onward...), Problem: ui.Sentence(problem)}
	if v.Provider != nil {
		page.Provider = v.Link("/signin/provider", onward...)
	}
	ui.Render(v.Visit, templates, status, "signin", "Sign in", page)
}

func (v Visit) refuseSignIn(err error) {
	refusal := v.Refusal(err)
	v.showSignIn(refusal.Status, refusal.Message)
}

func (v Visit) SignIn() error {
	// A pasted token comes with quotes, a header's first word, or the line breaks of a terminal.
	token := strings.Trim(strings.Join(strings.Fields(v.R.PostFormValue("token")), ""), `"'`)
	v.beginSession(strings.TrimPrefix(token, "Bearer"))
	return nil
}

// beginSession signs in with a token, or shows why it cannot.
func (v Visit) beginSession(token string) {
	var holder auth.Principal
	var err error
	if len(token) > maxTokenBytes {
		err = apierr.BadRequest("the token has %d bytes, and a cookie holds at most %d; use one with fewer claims", len(token), maxTokenBytes)
	} else {
		holder, err = v.Verify(token)
	}
	if err == nil {
		err = v.Access.Check(v.Ctx(), holder)
	}
	if err != nil {
		v.refuseSignIn(err)
		return
	}
	http.SetCookie(v.W, v.Cookie(token))
	v.Redirect(v.Relative(v.afterSignIn(holder)))
}

// afterSignIn is the address that was asked for, if it is one of the console's
// pages, and otherwise the first page. It names an account if the holder has one.
func (v Visit) afterSignIn(holder auth.Principal) string {
	path, query, ok := v.OwnPage(v.Params.Get("next"))
	if !ok || strings.HasPrefix(path, "/signin") {
		path, query = "/", url.Values{}
	}
	if query.Get("account") == "" && holder.Account != "" {
		query.Set("account", holder.Account)
	}
	if v.Params.Has(ui.UnsavedParam) {
		query.Set(ui.UnsavedParam, "1")
	}
	return ui.AddressWith(path, query)
}

func (v Visit) SignOut() error {
	http.SetCookie(v.W, v.Cookie(""))
	v.Redirect(v.Relative("/signin"))
	return nil
}
