package consoletest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/auth"
)

// Session makes requests as a browser with a token in its cookie does.
type Session struct {
	*Site
	Token string
}

// As signs in with a role.
func (s *Site) As(role auth.Role, account string) Session { return s.WithToken(s.Token(role, account)) }

// WithToken returns a session whose token need not be valid.
func (s *Site) WithToken(token string) Session { return Session{s, token} }

func (s Session) Do(r *http.Request) *httptest.ResponseRecorder {
	r.Header.Set("Accept", cmp.Or(r.Header.Get("Accept"), "text/html"))
	r.AddCookie(&http.Cookie{Name: "counterfoil", Value: s.Token})
	return s.Serve(r)
}

// Page gets a page, which must have a status.
func (s Session) Page(status int, target string) string {
	s.Helper()
	reply := s.Do(httptest.NewRequest(http.MethodGet, target, nil))
	if reply.Code != status {
		s.Fatalf("GET %s: %d, want %d: %s", target, reply.Code, status, reply.Body)
	}
	return reply.Body.String()
}

// PageIn returns a page as a browser in a time zone gets it.
func (s Session) PageIn(zone, target string, cookies ...*http.Cookie) string {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	for _, cookie := range append(cookies, &http.Cookie{Name: "counterfoil-browser-zone", Value: zone}) {
		r.AddCookie(cookie)
	}
	return s.Do(r).Body.String()
}

// FormKey returns the key that the session's forms carry.
func (s Session) FormKey() string {
	return regexp.MustCompile(`name="key" value="(\w+)"`).FindStringSubmatch(s.Page(http.StatusOK, "/usage"))[1]
}

// Form is a request that posts a form.
func Form(target, fields string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(fields))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}
