package webhooks_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// The tests of what is announced, and of holds and retries, are in shared/service.

func TestOnlyHTTPSOrLoopbackIsAReceiver(t *testing.T) {
	const pasted = " https://example.com/hooks\n"
	for address, problem := range map[string]string{
		"": "", pasted: "", "http://localhost:9000": "", "http://[::1]:9000/": "",
		"http://example.com/?key=hidden": "https://", "http://localhost.example.com/": "https://", "example.com/hidden": "not a URL",
	} {
		_, err := webhooks.FromEnv(func(name string) string { return map[string]string{webhooks.URLVariable: address}[name] })
		if (err == nil) != (problem == "") || err != nil && (!strings.Contains(err.Error(), problem) || strings.Contains(err.Error(), "hidden")) {
			t.Errorf("%q gave %v, want %q", address, err, problem)
		}
	}
}

func newSender(address string) *webhooks.Sender {
	return &webhooks.Sender{
		Deps: deps.Deps{Table: memstore.NewTable(), Notices: notice.AllTypes()}.WithDefaults(),
		Receiver: webhooks.NewReceiver(address, func(context.Context) (*webhooks.Signer, error) {
			return webhooks.NewSigner("whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI=")
		}),
	}
}

func queueTests(t *testing.T, s *webhooks.Sender, n int) {
	t.Helper()
	for range n {
		if _, err := (webhooks.Backlog{Deps: s.Deps}).SendTest(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	s := newSender(server.URL)
	now := time.Now()
	s.Now = func() time.Time { return now }
	queueTests(t, s, 1)
	_, sendErr := s.SendDue(t.Context())
	list, err := webhooks.Backlog{Deps: s.Deps}.List(t.Context(), webhooks.Filter{}, paging.Request{})
	if sendErr != nil || err != nil || calls.Load() != 1 || !strings.Contains(list.Notices[0].Error, "redirects are not followed") {
		t.Errorf("after %d calls: %+v, %v, %v", calls.Load(), list, sendErr, err)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// inBubble runs a test on a clock that moves only when every goroutine waits.
func inBubble(t *testing.T, test func(*testing.T)) {
	// The compressor makes its channels on first use, and one made in a bubble works nowhere else.
	if _, err := codec.Inflate(codec.Compress([]byte("{}"))); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, test)
}

func TestACallThatHangsDelaysNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		s, hanging := newSender("http://127.0.0.1/"), notice.ForFinalMonth("2026-01")
		events := make(chan string)
		s.Receiver.Transport = transport(func(r *http.Request) (*http.Response, error) {
			if r.Header.Get("webhook-id") != hanging.ID() {
				events <- "delivered"
				return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
			}
			events <- "hangs"
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		if err := s.Table.Transact(t.Context(), store.Tx{Puts: []store.Put{hanging.Put(time.Now())}}); err != nil {
			t.Fatal(err)
		}
		go s.Work(t.Context(), webhooks.NewSignal())
		<-events
		began := time.Now()
		queueTests(t, s, 1)
		if event := <-events; event != "delivered" || time.Since(began) > 2*time.Second {
			t.Errorf("after %v: %s", time.Since(began), event)
		}
		if <-events; time.Since(began) < webhooks.CallTimeout {
			t.Errorf("the call that hangs was repeated after %v", time.Since(began))
		}
	})
}

func TestAFunctionThatRunsOutOfTimeWakesItsSuccessor(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		s, woken := newSender("http://127.0.0.1/"), webhooks.NewSignal()
		var calls atomic.Int64
		s.Rate, s.NoticeWaker = 1, woken
		s.Receiver.Transport = transport(func(*http.Request) (*http.Response, error) {
			calls.Add(1)
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
		})
		queueTests(t, s, 70)
		for _, wantsSuccessor := range []bool{true, false} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			if err := s.Invoke(ctx); err != nil || ctx.Err() != nil || (len(woken) == 1) != wantsSuccessor {
				t.Fatalf("after %d calls: %v, %v, %d wake-ups", calls.Load(), err, ctx.Err(), len(woken))
			}
			if cancel(); wantsSuccessor {
				<-woken
			}
		}
		if calls.Load() != 70 {
			t.Errorf("%d calls for 70 notices", calls.Load())
		}
	})
}

func TestASecretOfUnder24BytesIsRefused(t *testing.T) {
	for secret, problem := range map[string]string{
		"whsec_AAAA": "holds 3 bytes", "whsec_" + strings.Repeat("A", 31) + "=": "holds 23 bytes", "whsec_": "base64", "whsec_" + strings.Repeat("A", 32): "",
	} {
		if _, err := webhooks.NewSigner(secret); (err == nil) != (problem == "") || err != nil && !strings.Contains(err.Error(), problem) {
			t.Errorf("%q gave %v, want %q", secret, err, problem)
		}
	}
}
