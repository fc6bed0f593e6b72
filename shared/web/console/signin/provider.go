package signin

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

const (
	// ReturnPath is where the provider sends the browser back to.
	ReturnPath = "/signin/callback"
	// signInLife is how long a person may take at the provider.
	signInLife = 15 * time.Minute
	// maxNextBytes keeps the address to return to within a cookie.
	maxNextBytes = 1000
	// stateNameChars is how much of a state names its cookie, so that two tabs can sign in at once.
	stateNameChars = 8
)

var errNoProvider = apierr.NotFound("this console has no provider to sign in through; paste a token")

// attemptCookie holds one attempt while the browser is at the provider.
func (v Visit) attemptCookie(state, value string) *http.Cookie {
	c := v.Cookie(value)
	c.Name += "-signin-" + state[:min(len(state), stateNameChars)]
	if value != "" {
		c.MaxAge = int(signInLife.Seconds())
	}
	return c
}

// returnURL is absolute, unlike any link. A forged Host gains nothing, since the provider takes only the addresses that it knows.
func (v Visit) returnURL() string {
	scheme := "http://"
	if v.Secure() {
		scheme = "https://"
	}
	return cmp.Or(v.Provider.ConsoleURL(), scheme+v.R.Host) + ReturnPath
}

func (v Visit) GoToProvider() error {
	if v.Provider == nil {
		return errNoProvider
	}
	attempt := access.SignIn{State: rand.Text(), Nonce: rand.Text(), Verifier: rand.Text() + rand.Text(), ReturnURL: v.returnURL()}
	page, err := v.Provider.Begin(v.Ctx(), attempt)
	if err != nil {
		v.refuseSignIn(err)
		return nil
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}}
	if next := v.Params.Get("next"); len(next) <= maxNextBytes {
		kept.Set("next", next)
	}
	if v.Params.Has(ui.UnsavedParam) {
		kept.Set(ui.UnsavedParam, "1")
	}
	http.SetCookie(v.W, v.attemptCookie(attempt.State, kept.Encode()))
	v.Redirect(page)
	return nil
}

func (v Visit) ReturnFromProvider() error {
	if v.Provider == nil {
		return errNoProvider
	}
	answer := v.Params
	v.Params = v.takeAttempt(answer.Get("state")) // From here on no link can hold the provider's code.
	token, err := v.finishAttempt(answer)
	if err != nil {
		v.refuseSignIn(err)
		return nil
	}
	v.beginSession(token)
	return nil
}

// takeAttempt returns what this browser kept under a state, or nothing. An attempt is used once.
func (v Visit) takeAttempt(state string) url.Values {
	gone := v.attemptCookie(state, "")
	held, err := v.R.Cookie(gone.Name)
	if err != nil {
		return url.Values{}
	}
	kept, _ := url.ParseQuery(held.Value) // What cannot be read has no state.
	if subtle.ConstantTimeCompare([]byte(kept.Get("state")), []byte(state)) != 1 {
		return url.Values{}
	}
	http.SetCookie(v.W, gone)
	return kept
}

func (v Visit) finishAttempt(answer url.Values) (token string, err error) {
	attempt := access.SignIn{State: v.Params.Get("state"), Nonce: v.Params.Get("nonce"), Verifier: v.Params.Get("verifier"), ReturnURL: v.returnURL()}
	switch {
	case attempt.State == "" || attempt.Nonce == "":
		return "", apierr.BadRequest("this sign-in was not begun in this browser, or took over 15 minutes; sign in again")
	case answer.Has("error"):
		return "", apierr.Forbidden("the provider did not sign you in: %.60s", answer.Get("error"))
	}
	return v.Provider.Finish(v.Ctx(), attempt, answer.Get("code"))
}
