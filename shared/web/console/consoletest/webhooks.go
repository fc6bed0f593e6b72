package consoletest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// WithDeadReceiver gives the site 25 finished runs, whose webhooks have failed until the receiver seems dead.
func (s *Site) WithDeadReceiver() {
	s.Config.Webhooks.Types = notice.AllTypes()
	s.Handler = service.Handler(s.Config)
	for i := range 25 {
		s.Upload(Markup, Event("run-"+strconv.Itoa(i), 1, wire.RunFinished, `{}`))
	}
	s.SendWebhooks(http.StatusBadGateway)
}

// SendWebhooks sends what is due to a receiver that answers with a status, and returns the number of calls.
func (s *Site) SendWebhooks(status int) int64 {
	var calls atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(status)
	}))
	defer receiver.Close()
	sender := service.Sender(s.Config, webhooks.NewReceiver(receiver.URL, func(context.Context) (*webhooks.Signer, error) {
		return webhooks.NewSigner("whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI=")
	}))
	sender.Wait = func(context.Context, time.Duration) error { return nil }
	_, err := sender.SendDue(s.Context())
	s.Must(err)
	return calls.Load()
}
