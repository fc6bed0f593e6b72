package cost

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// receiverTakes is how long the modelled receiver takes to answer.
const receiverTakes = 50 * time.Millisecond

// WebhookBill is what switching run.finished webhooks on adds, for each notice.
type WebhookBill struct {
	Write meter.Usage // In derive.
	Send  meter.Usage // The wake-up and the sender.
}

// Total is all that one notice costs.
func (b WebhookBill) Total() meter.Usage { return b.Write.Plus(b.Send) }

// MeasureWebhooks bills runs that finish so many to a wake-up of the sender, beside the same with webhooks off.
func MeasureWebhooks(t *testing.T, runsAtOnce int) (bill WebhookBill) {
	const wakeUps, eventsEach = 4, 4
	inBubble(t, func(t *testing.T) {
		off, _ := deployWebhooks(t, nil)
		on, receiver := deployWebhooks(t, notice.Types{notice.RunFinished})
		source := workload.NewSource(1)
		for range wakeUps {
			bodies := workload.Workload{Events: source.Runs(runsAtOnce, eventsEach), PerRequest: 200}.Bodies()
			_, without := off.upload(t, bodies)
			_, with := on.upload(t, bodies)
			on.meter.Batch(0, func() { process.Check(t, receiver.sender.Invoke(t.Context())) })
			bill.Write = bill.Write.Plus(with).Plus(without.Times(-1))
			bill.Send = bill.Send.Plus(on.take(t)).Plus(meter.Usage{meter.QueueRequests: 1}) // The wake-up's SendMessage.
		}
		if got := len(receiver.calls); got != wakeUps*runsAtOnce {
			t.Fatalf("the receiver got %d calls for %d runs", got, wakeUps*runsAtOnce)
		}
	})
	each := 1 / float64(wakeUps*runsAtOnce)
	return WebhookBill{Write: bill.Write.Times(each), Send: bill.Send.Times(each)}
}

// receiver takes every webhook of its sender.
type receiver struct {
	sender *webhooks.Sender
	calls  chan struct{}
}

func (r *receiver) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(receiverTakes)
	r.calls <- struct{}{}
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

func deployWebhooks(t *testing.T, types notice.Types) (*deployment, *receiver) {
	d := deployOnFake(t, design.With(func(cfg *service.Config) {
		cfg.Webhooks.Types, cfg.NoticeWaker = types, notice.NoSender{}
	}))
	signer, err := webhooks.NewSigner("whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI=")
	process.Check(t, err)
	r := &receiver{calls: make(chan struct{}, 10_000)}
	// The sender keeps the bubble's clock, by which it paces its calls.
	r.sender = service.Sender(service.Config{Table: d.cloud.Table}, webhooks.Receiver{
		URL: "http://127.0.0.1/", Transport: r, Signer: func(context.Context) (*webhooks.Signer, error) { return signer, nil },
	})
	return d, r
}
