package servetest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const webhookSecret = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI="

// hookReceiver answers signed webhooks with a status that the test sets, and keeps the bodies of those it takes.
type hookReceiver struct {
	status atomic.Int64
	mu     sync.Mutex
	bodies map[string]string // By id.
}

func (s *site) sendingTo(status int) *hookReceiver {
	signer, err := webhooks.NewSigner(webhookSecret)
	must(s.T, err)
	h := &hookReceiver{bodies: map[string]string{}}
	h.status.Store(int64(status))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := int(h.status.Load())
		if signer.Verify(body, r.Header) != nil {
			status = http.StatusUnauthorized
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if status == http.StatusOK {
			h.bodies[r.Header.Get("webhook-id")] = string(body)
		}
		w.WriteHeader(status)
	}))
	s.Cleanup(server.Close)
	s.env = []string{"COUNTERFOIL_WEBHOOK_URL=" + server.URL + "/hooks?key=key-in-the-url", "COUNTERFOIL_WEBHOOK_SECRET=" + webhookSecret}
	return h
}

// types lists the types of the distinct webhooks that it has taken.
func (h *hookReceiver) types() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var types []string
	for _, body := range h.bodies {
		types = append(types, strings.Split(body, `"`)[3])
	}
	slices.Sort(types)
	return strings.Join(types, " ")
}

func TestWebhooksOutlastAFailingReceiverAndAKilledServer(t *testing.T) {
	s := newSite(t)
	receiver := s.sendingTo(http.StatusInternalServerError)
	s.start().run("doctor")
	eventually(t, "true", func() string { return fmt.Sprint(strings.Contains(s.get("/v1/notices"), "answered 500")) })
	must(t, s.server.Process.Kill())
	_ = s.server.Wait()

	receiver.status.Store(http.StatusOK)
	s.start()
	eventually(t, "run.finished", receiver.types)
	eventually(t, "true", func() string { return fmt.Sprint(strings.Contains(s.get("/v1/notices"), `"notices":[]`)) })
	s.stop()
	if log := s.log.String(); strings.Contains(log, "key-in-the-url") || strings.Contains(log, webhookSecret) {
		t.Errorf("a secret was logged:\n%s", log)
	}
}

func TestDoctorSendsATestWebhook(t *testing.T) {
	s := newSite(t)
	receiver := s.sendingTo(http.StatusOK)
	s.env = append(s.env, "COUNTERFOIL_WEBHOOK_TYPES=month.final")
	s.says(s.start().run("doctor", "--webhook"), "ok      deliver a test webhook")
	s.says(receiver.types(), string(notice.Test))
	s.fails(1, "admin's token", "doctor", "--webhook", "--token", s.token("--account", "acme", "--role", "owner"))

	receiver.status.Store(http.StatusNotFound)
	s.fails(1, "answered 404", "doctor", "--webhook")
	s.says(s.get("/v1/notices"), `"notices":[]`)

	s.stop()
	s.env = nil
	s.start().fails(1, "webhooks are off", "doctor", "--webhook")
}

func TestServeNamesAMistakeInTheWebhookSettings(t *testing.T) {
	s := newSite(t)
	s.sendingTo(http.StatusOK)
	s.env = append(s.env, "COUNTERFOIL_WEBHOOK_SECRET=", "COUNTERFOIL_WEBHOOK_TYPES=run.failed")
	_, stderr := s.try(1, "", "serve", "--listen", "127.0.0.1:0", "--data", s.dir)
	s.says(stderr, `COUNTERFOIL_WEBHOOK_TYPES: "run.failed"`, "COUNTERFOIL_WEBHOOK_SECRET must be whsec_")
}
