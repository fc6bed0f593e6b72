package syncpage_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/outbox/syncpage"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// shop is a till with its sync page, and the real service on a loopback port.
type shop struct {
	testing.TB
	path     string
	box      *outbox.Outbox
	uploader *outbox.Uploader
	page     http.Handler
	service  http.Handler
	server   *http.Server
	address  string
	token    string
	proxy    atomic.Pointer[http.HandlerFunc] // If set, it answers in the service's place.
}

type noDeriver struct{}

func (noDeriver) Wake(context.Context, []store.Run) error { return nil }

func newShop(t testing.TB) *shop {
	s := &shop{TB: t, address: "127.0.0.1:0"}
	signer := auth.Config{Secrets: []string{strings.Repeat("s", 32)}}
	verifier, err := auth.New(signer)
	s.check(err)
	s.token, err = signer.Sign(auth.Principal{Subject: "till", Account: "acme", Branch: "north", Role: auth.Owner}, time.Now().Add(time.Hour))
	s.check(err)
	s.service = service.Handler(service.Config{
		Table: memstore.NewTable(), Archive: memstore.NewArchive(), Waker: noDeriver{}, Verifier: verifier, Log: slog.New(slog.DiscardHandler),
	})
	s.startServer()
	t.Cleanup(s.stopServer)

	s.path = filepath.Join(t.TempDir(), "outbox.db")
	s.launch()
	t.Cleanup(func() { s.check(s.box.Close()) })
	return s
}

// launch opens the outbox, as the till's app does when it starts.
func (s *shop) launch() {
	// Five attempts pass quickly. After them only a person moves the row.
	limits := policy.Default()
	limits.Backoff = []time.Duration{10 * time.Millisecond, 10 * time.Millisecond, 10 * time.Millisecond, 10 * time.Millisecond, time.Hour}
	var err error
	s.box, err = outbox.Open(s.path, outbox.Options{Owner: outbox.Owner("acme", "north"), Limits: limits})
	s.check(err)
	s.uploader, err = outbox.NewUploader(s.box, outbox.UploaderOptions{URL: "http://" + s.address, Token: outbox.StaticToken(s.token)})
	s.check(err)
	s.page = syncpage.New(s.box, syncpage.Options{Hosts: []string{"till.test"}, Wake: s.uploader.Wake})
}

func (s *shop) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) startServer() {
	listener, err := net.Listen("tcp", s.address)
	s.check(err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if proxy := s.proxy.Load(); proxy != nil {
			(*proxy)(w, r)
		} else {
			s.service.ServeHTTP(w, r)
		}
	})}
	s.address, s.server = listener.Addr().String(), server
	go func() { _ = server.Serve(listener) }()
}

// answerWith puts a proxy in front of the service that gives one answer to everything.
func (s *shop) answerWith(status int, retryAfter string) {
	proxy := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, "<html>A proxy</html>", status)
	})
	s.proxy.Store(&proxy)
}

// stall syncs until the queue's rows are stuck.
func (s *shop) stall() {
	for range 5 {
		s.sync()
	}
}

func (s *shop) stopServer() { s.check(s.server.Close()) }

func (s *shop) add(kind outbox.Kind, body string) {
	s.Helper()
	s.check(s.box.Add(s.Context(), kind, json.RawMessage(body)))
}

func (s *shop) sync() {
	s.Helper()
	_, err := s.uploader.Sync(s.Context())
	s.check(err)
}

// strand leaves n sales stuck, with the keys 1 to n in a new shop.
func (s *shop) strand(n int) {
	s.Helper()
	_, err := s.box.AddAll(s.Context(), outbox.Sale, func(yield func(json.RawMessage, error) bool) {
		for i := 1; i <= n && yield(json.RawMessage(sale(fmt.Sprintf("R-%d", i), "03/01/2026")), nil); i++ {
		}
	})
	s.check(err)
	s.sync()
}

const goodTime = "2026-03-01T09:30:00Z"

func sale(id, at string) string {
	quoted, _ := json.Marshal(id)
	return fmt.Sprintf(`{"local_id":%s,"occurred_at":%q,"total":12.50}`, quoted, at)
}

// record runs a workflow of so many steps, two events each, and fails its last.
func (s *shop) record(runID string, steps int) {
	run, err := s.box.StartRun(s.Context(), runID, "restock")
	s.check(err)
	for i := 1; i <= steps; i++ {
		node := outbox.Node{ID: fmt.Sprint("order-", i)}
		s.check(run.NodeStarted(s.Context(), node))
		if i < steps {
			s.check(run.NodeFinished(s.Context(), node))
		} else {
			s.check(run.NodeFailed(s.Context(), node, "card declined"))
		}
	}
}

// office makes a request of the service, as the shop's owner.
func (s *shop) office(method, path, body string) string {
	s.Helper()
	reply := call(s.service, method, path, body, "Authorization", "Bearer "+s.token)
	if reply.Code >= 300 {
		s.Fatalf("%s %s: %d %s", method, path, reply.Code, reply.Body)
	}
	return reply.Body.String()
}

// call takes headers as names and values in turn.
func call(handler http.Handler, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Host", "localhost:8081")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	return reply
}

func (s *shop) wantCounts(want outbox.Counts) {
	s.Helper()
	got, err := s.box.Counts(s.Context())
	s.check(err)
	if got != want {
		s.Fatalf("the counts are %+v, want %+v", got, want)
	}
}

func (s *shop) wantText(got string, wants ...string) {
	s.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			s.Errorf("no %q in:\n%.3000s", want, got)
		}
	}
}
