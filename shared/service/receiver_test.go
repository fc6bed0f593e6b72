package service_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const webhookSecret = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI="

// webhook is one call that reached the receiver.
type webhook struct {
	ID, Body string
	At       time.Time
	Status   int
	Type     string
	Data     json.RawMessage
}

// receiver stands at the other end of a world's webhooks, with no network between.
type receiver struct {
	*world
	sender *webhooks.Sender
	signer *webhooks.Signer
	// answer gives each call's status. Nil answers 204.
	answer  func(webhook) int
	header  http.Header // Of every reply.
	got     []webhook
	wakeUps int
}

// withWebhooks switches webhooks on. Only the sender's waits move the clock.
func (w *world) withWebhooks() *receiver {
	r := &receiver{world: w}
	var err error
	r.signer, err = webhooks.NewSigner(webhookSecret)
	w.must(err)
	w.Webhooks, w.NoticeWaker = webhooks.Settings{Types: notice.AllTypes()}, r
	r.sender = service.Sender(w.Config, webhooks.Receiver{
		URL: "http://127.0.0.1/hooks", Transport: r,
		Signer: func(context.Context) (*webhooks.Signer, error) { return r.signer, nil },
	})
	r.sender.Wait = func(_ context.Context, d time.Duration) error {
		w.now = w.now.Add(d)
		return nil
	}
	return r
}

func (r *receiver) Wake(context.Context) error {
	return r.through("wake the sender", func() error {
		r.wakeUps++
		return nil
	})
}

func (r *receiver) RoundTrip(req *http.Request) (*http.Response, error) {
	return read(r.world, "post", func() (*http.Response, error) {
		body, err := io.ReadAll(req.Body)
		r.must(err)
		r.must(r.signer.VerifyIgnoringTimestamp(body, req.Header))
		call := decode[webhook](r.world, string(body))
		call.ID, call.Body, call.At, call.Status = req.Header.Get("webhook-id"), string(body), r.now, http.StatusNoContent
		if r.answer != nil {
			call.Status = r.answer(call)
		}
		r.got = append(r.got, call)
		return &http.Response{StatusCode: call.Status, Header: r.header, Body: io.NopCloser(strings.NewReader("secret of the receiver"))}, nil
	})
}

func always(status int) func(webhook) int { return func(webhook) int { return status } }

// send runs the sender once, and returns the calls that it made.
func (r *receiver) send() []webhook { return r.sendFor(0) }

// sendFor runs the sender whenever it asks to be run, for a while, and returns the calls that it made.
func (r *receiver) sendFor(d time.Duration) []webhook {
	r.Helper()
	before, end := len(r.got), r.now.Add(d)
	for {
		next, err := r.sender.SendDue(r.Context())
		r.must(err)
		if d == 0 || next.IsZero() || next.After(end) {
			r.now = slices.MaxFunc([]time.Time{r.now, end}, time.Time.Compare)
			return r.got[before:]
		}
		r.now = slices.MaxFunc([]time.Time{r.now, next}, time.Time.Compare)
	}
}

// told lists the type and data of calls, in a fixed order.
func told(calls []webhook) []string {
	lines := []string{}
	for _, call := range calls {
		lines = append(lines, call.Type+" "+string(call.Data))
	}
	slices.Sort(lines)
	return lines
}

// taken lists the distinct ids that the receiver has answered with a 2xx.
func (r *receiver) taken() []string {
	var ids []string
	for _, call := range r.got {
		if call.Status/100 == 2 {
			ids = append(ids, call.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (r *receiver) undelivered() webhooks.List {
	r.Helper()
	return decode[webhooks.List](r.world, r.get("/v1/notices?limit=1000"))
}

func finishedRun(run, status string) []string {
	return append(steps(run, 1, 2), event(run, 3, "RunFinished", `{"status":"`+status+`"}`))
}

// finishRuns stores runs named prefix0, prefix1 and so on, each with a notice, a second after the last.
func (w *world) finishRuns(prefix string, n int) {
	w.Helper()
	w.now = w.now.Add(time.Second)
	var events []string
	for i := range n {
		events = append(events, event(prefix+strconv.Itoa(i), 1, "RunFinished", `{"status":"succeeded"}`))
	}
	w.store(events...)
}
