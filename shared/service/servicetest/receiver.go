package servicetest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const webhookSecret = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI="

// Webhook is one call that reached the receiver.
type Webhook struct {
	ID, Body string
	At       time.Time
	Status   int
	Type     string
	Data     json.RawMessage
}

// Receiver stands at the other end of a world's webhooks, with no network between.
type Receiver struct {
	*World
	Sender *webhooks.Sender
	signer *webhooks.Signer
	// Answer gives each call's status. Nil answers 204.
	Answer  func(Webhook) int
	Header  http.Header // Of every reply.
	Got     []Webhook
	WakeUps int
}

// WithWebhooks switches webhooks on. Only the sender's waits move the clock.
func (w *World) WithWebhooks() *Receiver {
	r := &Receiver{World: w}
	var err error
	r.signer, err = webhooks.NewSigner(webhookSecret)
	w.Must(err)
	w.Webhooks, w.NoticeWaker = webhooks.Settings{Types: notice.AllTypes()}, r
	r.Sender = service.Sender(w.Config, webhooks.Receiver{
		URL: "http://127.0.0.1/hooks", Transport: r,
		Signer: func(context.Context) (*webhooks.Signer, error) { return r.signer, nil },
	})
	r.Sender.Wait = func(_ context.Context, d time.Duration) error {
		w.Clock = w.Clock.Add(d)
		return nil
	}
	return r
}

func (r *Receiver) Wake(context.Context) error {
	return r.through("wake the sender", func() error {
		r.WakeUps++
		return nil
	})
}

func (r *Receiver) RoundTrip(req *http.Request) (*http.Response, error) {
	return read(r.World, "post", func() (*http.Response, error) {
		body, err := io.ReadAll(req.Body)
		r.Must(err)
		r.Must(r.signer.VerifyIgnoringTimestamp(body, req.Header))
		call := Decode[Webhook](r.World, string(body))
		call.ID, call.Body, call.At, call.Status = req.Header.Get("webhook-id"), string(body), r.Clock, http.StatusNoContent
		if r.Answer != nil {
			call.Status = r.Answer(call)
		}
		r.Got = append(r.Got, call)
		return &http.Response{StatusCode: call.Status, Header: r.Header, Body: io.NopCloser(strings.NewReader("secret of the receiver"))}, nil
	})
}

// Send runs the sender once, and returns the calls that it made.
func (r *Receiver) Send() []Webhook { return r.SendFor(0) }

// SendFor runs the sender whenever it asks to be run, for a while, and returns the calls that it made.
func (r *Receiver) SendFor(d time.Duration) []Webhook {
	r.Helper()
	before, end := len(r.Got), r.Clock.Add(d)
	for {
		next, err := r.Sender.SendDue(r.Context())
		r.Must(err)
		if d == 0 || next.IsZero() || next.After(end) {
			r.Clock = slices.MaxFunc([]time.Time{r.Clock, end}, time.Time.Compare)
			return r.Got[before:]
		}
		r.Clock = slices.MaxFunc([]time.Time{r.Clock, next}, time.Time.Compare)
	}
}

// Told lists the type and data of calls, in a fixed order.
func Told(calls []Webhook) []string {
	lines := []string{}
	for _, call := range calls {
		lines = append(lines, call.Type+" "+string(call.Data))
	}
	slices.Sort(lines)
	return lines
}
