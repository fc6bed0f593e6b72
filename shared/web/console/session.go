package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	maxTokenBytes = 4000     // Browsers silently drop a cookie over 4,096 bytes, its name included.
	maxFormBytes  = 64 << 10 // A note of 1,000 characters takes at most 12 KB.

	// unsavedParam says that a form was posted after its session had ended.
	unsavedParam = "unsaved"
)

var errSignedOut = errors.New("not signed in")

type signInPage struct {
	Action   string
	Provider string // The link that signs in through the provider, if there is one.
	Problem  string
}

// secure reports whether the browser used HTTPS. Under Lambda only the header says so.
func (v *visit) secure() bool {
	return v.r.TLS != nil || strings.HasPrefix(v.r.Header.Get("X-Forwarded-Proto"), "https")
}

// cookie is the session. It holds the token itself, so the service keeps no sessions.
func (v *visit) cookie(token string) *http.Cookie {
	// Lax, so that a link to a run in a support ticket opens without a new sign-in.
	c := &http.Cookie{Name: "counterfoil", Value: token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if v.secure() {
		c.Name, c.Secure = "__Host-counterfoil", true // No sibling domain can plant one of this name.
	}
	if token == "" {
		c.MaxAge = -1
	}
	return c
}

func (v *visit) verify(token string) (auth.Principal, error) {
	holder, err := v.verifier.Verify(v.ctx(), token)
	switch {
	case errors.Is(err, auth.ErrUnavailable):
		return holder, err
	case err != nil:
		return holder, apierr.New(http.StatusUnauthorized, wire.CodeUnauthorized, "%v", err)
	case !holder.Reads():
		return holder, apierr.Forbidden("this token has the role %s, which can only upload; the console needs owner, auditor or admin", holder.Role)
	}
	return holder, nil
}

func (v *visit) resumeSession() error {
	held, err := v.r.Cookie(v.cookie("").Name)
	if err != nil {
		return errSignedOut
	}
	v.token = held.Value
	holder, err := v.verify(v.token)
	if errors.Is(err, auth.ErrUnavailable) {
		return err
	} else if err != nil {
		return errSignedOut
	}
	v.holder, v.who = holder, holder
	return nil
}

// askToSignIn redirects to the sign-in page, which leads back to the page that
// the visitor was on. After a download or a form, that is the page that offered it.
func (v *visit) askToSignIn() {
	next := v.pageAddress()
	var ended, unsaved string
	if v.token != "" {
		ended = "1"
	}
	if v.r.Method == http.MethodPost {
		next = v.back("/")
		if v.params.Has("back") { // Signing out has none, and loses nothing.
			unsaved = "1"
		}
	}
	if next == "/" {
		next = ""
	}
	v.redirect(v.relative(address("/signin", "next", next, "ended", ended, unsavedParam, unsaved)))
}

func (v *visit) signInPage() error {
	var problem string
	switch {
	case v.params.Has(unsavedParam):
		problem = "your session had ended, so nothing was saved; sign in, and send the form again"
	case v.params.Has("ended"):
		problem = "your token has expired or is no longer trusted; sign in again"
	}
	v.showSignIn(http.StatusOK, problem)
	return nil
}

func (v *visit) showSignIn(status int, problem string) {
	onward := []string{"next", v.params.Get("next"), unsavedParam, v.params.Get(unsavedParam)}
	page := signInPage{Action: v.link("/signin", onward...), Problem: sentence(problem)}
	if v.provider != nil {
		page.Provider = v.link("/signin/provider", onward...)
	}
	render(v, status, "signin", "Sign in", page)
}

func (v *visit) refuseSignIn(err error) {
	refusal := v.refusal(err)
	v.showSignIn(refusal.Status, refusal.Message)
}

func (v *visit) signIn() error {
	// A pasted token comes with quotes, a header's first word, or the line breaks of a terminal.
	token := strings.Trim(strings.Join(strings.Fields(v.r.PostFormValue("token")), ""), `"'`)
	v.beginSession(strings.TrimPrefix(token, "Bearer"))
	return nil
}

// beginSession signs in with a token, or shows why it cannot.
func (v *visit) beginSession(token string) {
	var holder auth.Principal
	var err error
	if len(token) > maxTokenBytes {
		err = apierr.BadRequest("the token has %d bytes, and a cookie holds at most %d; use one with fewer claims", len(token), maxTokenBytes)
	} else {
		holder, err = v.verify(token)
	}
	if err == nil {
		err = v.access.Check(v.ctx(), holder, "")
	}
	if err != nil {
		v.refuseSignIn(err)
		return
	}
	http.SetCookie(v.w, v.cookie(token))
	v.redirect(v.relative(v.afterSignIn(holder)))
}

// afterSignIn is the address that was asked for, if it is one of the console's
// pages, and otherwise the first page. It names an account if the holder has one.
func (v *visit) afterSignIn(holder auth.Principal) string {
	path, query, ok := v.ownPage(v.params.Get("next"))
	if !ok || strings.HasPrefix(path, "/signin") {
		path, query = "/", url.Values{}
	}
	if query.Get("account") == "" && holder.Account != "" {
		query.Set("account", holder.Account)
	}
	if v.params.Has(unsavedParam) {
		query.Set(unsavedParam, "1")
	}
	return addressWith(path, query)
}

func (v *visit) signOut() error {
	http.SetCookie(v.w, v.cookie(""))
	v.redirect(v.relative("/signin"))
	return nil
}

// readForm refuses what a browser says that another site sent. That alone guards the sign-in form.
func (v *visit) readForm() error {
	if new(http.CrossOriginProtection).Check(v.r) != nil {
		return apierr.Forbidden("this form was sent from another site")
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	if err := v.r.ParseForm(); err != nil {
		return apierr.BadRequest("the form cannot be read, or is over %d KB", maxFormBytes>>10)
	}
	return nil
}

// formKey is in every form of a session. Another site cannot know it, having no token.
func (v *visit) formKey() string {
	mac := hmac.New(sha256.New, []byte(v.token))
	mac.Write([]byte("console form"))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (v *visit) checkFormKey() error {
	if !hmac.Equal([]byte(v.r.PostFormValue("key")), []byte(v.formKey())) {
		return apierr.Forbidden("this form belongs to another sign-in; go back, reload the page and send it again")
	}
	return nil
}

// note reads a form's note. Browsers count a line break as one character and send it as two.
func (v *visit) note() string {
	return strings.TrimSpace(strings.ReplaceAll(v.r.PostFormValue("note"), "\r\n", "\n"))
}
