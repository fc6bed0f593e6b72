package outbox_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// pairingSite is the real service, reached with no network, and a device's token file.
type pairingSite struct {
	*testing.T
	secrets  []string
	access   access.Service
	api      http.Handler
	tamper   func(*httptest.ResponseRecorder) error // It stands between the service and the device.
	requests int
	file     outbox.TokenFile
	opts     outbox.UploaderOptions
}

var shopOwner = auth.Principal{Subject: "ann", Account: "acme", Branch: "north", Role: auth.Owner}

func newPairingSite(t *testing.T) *pairingSite {
	s := &pairingSite{T: t, secrets: []string{strings.Repeat("a", 32)}, file: outbox.TokenFile(filepath.Join(t.TempDir(), "token"))}
	trust := auth.Config{ReadSecrets: func() ([]string, error) { return s.secrets, nil }}
	verifier, err := auth.New(trust)
	s.ok(err)
	cfg := service.Config{Table: memstore.NewTable(), Archive: memstore.NewArchive(), Verifier: verifier, Signer: trust.Signer()}
	s.api, s.access = service.Uploads(cfg), access.Service{Deps: deps.Deps{Table: cfg.Table, Archive: cfg.Archive}.WithDefaults(), Signer: cfg.Signer}
	s.opts = outbox.UploaderOptions{URL: "http://127.0.0.1", Transport: s}
	s.opts.Token = outbox.StoredToken(s.opts, s.file)
	return s
}

func (s *pairingSite) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *pairingSite) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests++
	reply := httptest.NewRecorder()
	s.api.ServeHTTP(reply, r)
	if s.tamper != nil {
		if err := s.tamper(reply); err != nil {
			return nil, err
		}
	}
	return reply.Result(), nil
}

func (s *pairingSite) code() string {
	code, err := s.access.NewCode(s.Context(), shopOwner, "till")
	s.ok(err)
	return code.Code
}

func loginPage(reply *httptest.ResponseRecorder) error {
	reply.Body.Reset()
	_, err := fmt.Fprint(reply.Body, `{"token":"of the hotel's Wi-Fi"}`)
	return err
}

func TestPairingCanBeRepeatedUntilItsReplyArrives(t *testing.T) {
	s := newPairingSite(t)
	code := s.code()
	if _, err := outbox.Pair(t.Context(), s.opts, "AAAAA-AAAAA", s.file); !errors.Is(err, outbox.ErrWrongCode) {
		t.Errorf("a wrong code gave %v", err)
	}
	for want, tamper := range map[string]func(*httptest.ResponseRecorder) error{
		"no reply": func(*httptest.ResponseRecorder) error { return errors.New("cut") }, "login page": loginPage,
	} {
		s.tamper = tamper
		_, err := outbox.Pair(t.Context(), s.opts, code, s.file)
		if _, unsaved := s.file.Load(t.Context()); err == nil || !strings.Contains(err.Error(), want) || !errors.Is(unsaved, os.ErrNotExist) {
			t.Errorf("got %v and %v, want %q and no file", err, unsaved, want)
		}
	}
	s.tamper = nil
	paired, err := outbox.Pair(t.Context(), s.opts, code, s.file)
	s.ok(err)
	if owner, err := outbox.AskOwner(t.Context(), s.opts); err != nil || owner != paired.Owner || owner != outbox.Owner("acme", "north") {
		t.Errorf("paired as %+v, and the service says %q, %v", paired, owner, err)
	}
}

func TestAPairedDeviceMovesToANewSecretByItself(t *testing.T) {
	_, _ = codec.Inflate(codec.Compress([]byte("{}"))) // Its channels must not be made in the bubble.
	synctest.Test(t, func(t *testing.T) {
		s := newPairingSite(t)
		_, err := outbox.Pair(t.Context(), s.opts, s.code(), s.file)
		s.ok(err)
		s.secrets = []string{strings.Repeat("b", 32), s.secrets[0]}
		renewalsAfter := func(d time.Duration, want int) {
			t.Helper()
			time.Sleep(d) // In the bubble it only moves the clock.
			before := s.requests
			for range 3 {
				_, err := s.opts.Token(t.Context(), "")
				s.ok(err)
			}
			if s.requests-before != want {
				t.Errorf("%d renewals after %v more, want %d", s.requests-before, d, want)
			}
		}
		renewalsAfter(6*24*time.Hour, 0)
		s.tamper = loginPage
		renewalsAfter(24*time.Hour, 1)
		s.tamper = nil
		renewalsAfter(6*time.Hour, 1)
		renewalsAfter(24*time.Hour, 0)

		s.secrets = s.secrets[:1]
		s.opts.Token = outbox.StoredToken(s.opts, s.file) // As after a restart.
		_, err = outbox.AskOwner(t.Context(), s.opts)
		s.ok(err)
	})
}
