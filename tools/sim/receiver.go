package sim

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// senderLife is how long the function that sends webhooks lives.
const senderLife = time.Minute

// planWebhooks switches webhooks on in some schedules, and gives their receiver bad spells.
func (s *schedule) planWebhooks() {
	d := newDice(s.seed, 9)
	if !d.chance(0.4) {
		return
	}
	// Whether a device was ever stuck depends on which of its reports arrive, so no plain count can say.
	s.webhooks.Types = slices.DeleteFunc(notice.AllTypes(), func(t notice.Type) bool { return t == notice.DeviceStuck })
	for at := d.upTo(storm / 3); at < storm; {
		stay := d.upTo(storm)
		s.add(Transition{At: at, For: stay, Condition: receiverFailing, device: theService, level: pick(d, 0.3, 0.7, 1)})
		at += stay + d.upTo(storm/2)
	}
}

// receiver is the office's server, and the queue in front of the function that calls it.
type receiver struct {
	*cloud
	sender         *webhooks.Sender
	woken, sending bool
	handled        map[string]announcement // By webhook-id.
}

func (r *receiver) connect(config service.Config) {
	signer, err := webhooks.NewSigner("whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cycgcmVjZWl2ZXI=")
	r.ok(err)
	r.sender = service.Sender(config, webhooks.Receiver{
		URL: "https://office.test/", Transport: r, Signer: func(context.Context) (*webhooks.Signer, error) { return signer, nil },
	})
}

// Wake implements notice.Waker. As behind a FIFO queue with one group, one sender runs at a time.
func (r *receiver) Wake(ctx context.Context) error {
	if inv := invocationOf(ctx); inv != nil && (inv.killed || r.strikes(messageLost)) {
		return errTimedOut
	}
	if r.woken = true; r.sending {
		return nil
	}
	r.sending = true
	r.start(2*time.Second, func() {
		for r.woken && !r.stopped {
			r.woken = false
			// If it fails or is killed, its message is lost too, and only the janitor wakes it again.
			r.invoke("webhooks", senderLife, func(ctx context.Context) { _ = r.sender.Invoke(ctx) })
			r.sleep(2 * time.Second)
		}
		r.sending = false
	})
	return nil
}

// RoundTrip implements http.RoundTripper.
func (r *receiver) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if err := r.pause(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	status := http.StatusNoContent
	if e := r.active[receiverFailing]; r.strikes(receiverFailing) {
		switch e.IntN(3) {
		case 0:
			return &http.Response{StatusCode: pick(e.dice, 302, 422, 500, 503), Body: http.NoBody}, nil
		case 1:
			r.meet(receiverHung)
			return nil, errors.Join(context.DeadlineExceeded, r.pause(ctx, webhooks.CallTimeout))
		}
		r.meet(webhookReplyLost)
		status = http.StatusBadGateway
	}
	r.handle(req)
	return &http.Response{StatusCode: status, Body: http.NoBody}, nil
}

// webhookBody is spelled out here so that a mistake in the service's own types cannot hide itself.
type webhookBody struct {
	Type string
	Data struct {
		Account, Branch, Rule, Month, RunID string
		Run                                 struct{ RunID string }
		Record                              heldRecord
	}
}

func (r *receiver) handle(req *http.Request) {
	var body webhookBody
	if !r.ok(json.NewDecoder(req.Body).Decode(&body)) {
		return
	}
	d, id := body.Data, req.Header.Get("webhook-id")
	a := announcement{kind: body.Type, account: d.Account, branch: d.Branch, subject: d.Run.RunID + d.RunID + d.Record.LocalID + d.Month, rule: d.Rule}
	if before, repeated := r.handled[id]; repeated && before != a {
		r.fail(noticesAreExact, "the webhook-id %s stands for both %+v and %+v", id, before, a)
	}
	r.handled[id] = a
	r.meet(webhookHandled)
}
