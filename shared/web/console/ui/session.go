package ui

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	maxFormBytes = 64 << 10 // A note of 1,000 characters takes at most 12 KB.

	// SignOutPath is the one route that someone who is blocked may use.
	SignOutPath = "/signout"
	// UnsavedParam says that a form was posted after its session had ended.
	UnsavedParam = "unsaved"
)

var errSignedOut = errors.New("not signed in")

// Secure reports whether the browser used HTTPS. Under Lambda only the header says so.
func (v *Visit) Secure() bool {
	return v.R.TLS != nil || strings.HasPrefix(v.R.Header.Get("X-Forwarded-Proto"), "https")
}

// Cookie is the session. It holds the token itself, so the service keeps no sessions.
func (v *Visit) Cookie(token string) *http.Cookie {
	// Lax, so that a link to a run in a support ticket opens without a new sign-in.
	c := &http.Cookie{Name: "counterfoil", Value: token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if v.Secure() {
		c.Name, c.Secure = "__Host-counterfoil", true // No sibling domain can plant one of this name.
	}
	if token == "" {
		c.MaxAge = -1
	}
	return c
}

func (v *Visit) Verify(token string) (auth.Principal, error) {
	holder, err := v.Verifier.Verify(v.Ctx(), token)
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

func (v *Visit) resumeSession() error {
	held, err := v.R.Cookie(v.Cookie("").Name)
	if err != nil {
		return errSignedOut
	}
	v.token = held.Value
	holder, err := v.Verify(v.token)
	if errors.Is(err, auth.ErrUnavailable) {
		return err
	} else if err != nil {
		return errSignedOut
	}
	v.Holder, v.Who = holder, holder
	return nil
}

// askToSignIn redirects to the sign-in page, which leads back to the page that
// the visitor was on. After a download or a form, that is the page that offered it.
func (v *Visit) askToSignIn() {
	next := v.pageAddress()
	var ended, unsaved string
	if v.token != "" {
		ended = "1"
	}
	if v.R.Method == http.MethodPost {
		next = v.Back("/")
		if v.Params.Has("back") { // Signing out has none, and loses nothing.
			unsaved = "1"
		}
	}
	if next == "/" {
		next = ""
	}
	v.Redirect(v.Relative(Address("/signin", "next", next, "ended", ended, UnsavedParam, unsaved)))
}

// readForm refuses what a browser says that another site sent. That alone guards the sign-in form.
func (v *Visit) readForm() error {
	if new(http.CrossOriginProtection).Check(v.R) != nil {
		return apierr.Forbidden("this form was sent from another site")
	}
	v.R.Body = http.MaxBytesReader(v.W, v.R.Body, maxFormBytes)
	if err := v.R.ParseForm(); err != nil {
		return apierr.BadRequest("the form cannot be read, or is over %d KB", maxFormBytes>>10)
	}
	return nil
}

// FormKey is in every form of a session. Another site cannot know it, having no token.
func (v *Visit) FormKey() string {
	mac := hmac.New(sha256.New, []byte(v.token))
	mac.Write([]byte("console form"))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (v *Visit) checkFormKey() error {
	if !hmac.Equal([]byte(v.R.PostFormValue("key")), []byte(v.FormKey())) {
		return apierr.Forbidden("this form belongs to another sign-in; go back, reload the page and send it again")
	}
	return nil
}

// Note reads a form's note. Browsers count a line break as one character and send it as two.
func (v *Visit) Note() string {
	return strings.TrimSpace(strings.ReplaceAll(v.R.PostFormValue("note"), "\r\n", "\n"))
}
