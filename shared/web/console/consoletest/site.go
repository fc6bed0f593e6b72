// Package consoletest runs the console on a service in memory, with real tokens,
// for the tests of each group of pages. They import it as ct.
package consoletest

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Began is the time on a new site's clock.
var Began = servicetest.Began

// Site is the service in memory, deriving as it uploads.
type Site struct {
	servicetest.Asserter
	Handler http.Handler
	Signer  auth.Config
	Config  service.Config
}

// New returns the API and the console on empty storage.
func New(t *testing.T) *Site {
	s := &Site{Asserter: servicetest.Asserter{T: t}, Signer: auth.Config{Secrets: []string{strings.Repeat("s", 32)}}}
	verifier, err := auth.New(s.Signer)
	s.Must(err)
	s.Config = service.Config{
		Table: memstore.NewTable(), Archive: memstore.NewArchive(), Waker: s, Verifier: verifier, Signer: s.Signer.Signer(),
		Rules: summary.Rules{DenyTargets: []string{"onerror"}}, Now: func() time.Time { return Began },
	}
	s.Handler = service.Handler(s.Config)
	return s
}

func (s *Site) Wake(ctx context.Context, runs []store.Run) error {
	return errors.Join(service.Deriver(s.Config).Derive(ctx, runs)...)
}

func (s *Site) Token(role auth.Role, account string) string {
	token, err := s.Signer.Sign(auth.Principal{Subject: "the " + string(role), Role: role, Account: account}, time.Now().Add(time.Hour))
	s.Must(err)
	return token
}

func (s *Site) Serve(r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	s.Handler.ServeHTTP(reply, r)
	return reply
}

// API makes a request as an account's admin, which must succeed.
func (s *Site) API(account, method, target, body string) string {
	s.Helper()
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+s.Token(auth.Admin, account))
	reply := s.Serve(r)
	if reply.Code >= http.StatusMultipleChoices {
		s.Fatalf("%s %s: %d %s", method, target, reply.Code, reply.Body)
	}
	return reply.Body.String()
}

func (s *Site) Upload(account string, events ...string) {
	s.Helper()
	for batch := range slices.Chunk(events, wire.MaxEntries) {
		s.API(account, http.MethodPost, wire.EventsPath, `{"events":[`+strings.Join(batch, ",")+`]}`)
	}
}

// PassOnce moves the service's clock on, and makes one pass of the janitor. It reports whether more is due.
func (s *Site) PassOnce(now time.Time) bool {
	s.Helper()
	s.Config.Now, s.Config.Lag = func() time.Time { return now }, janitor.LocalLag
	s.Handler = service.Handler(s.Config)
	report, err := service.Janitor(s.Config).Pass(s.Context(), now)
	s.Must(err)
	return report.More
}

// PassUntil lets the janitor do all that is due by some time.
func (s *Site) PassUntil(now time.Time) {
	s.Helper()
	for more := true; more; {
		more = s.PassOnce(now)
	}
}

// Counted lets the janitor count what was stored before the meters were declared.
func (s *Site) Counted() { s.PassUntil(Began.Add(10 * time.Minute)) }
