package sim

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing/iotest"
	"time"

	"github.com/counterfoil/counterfoil/outbox/policy"
)

const (
	maxTravel = 80 * time.Millisecond
	// slowByte is the time of one byte on a slow link. One row then fits the timeout, and a few dozen do not.
	slowByte = 70 * time.Millisecond
)

var requestTimeout = policy.Default().RequestTimeout

// link is the network between one life of an app and the service.
type link struct {
	*device
	process *process
}

// trip is what the network does to one request.
type trip struct {
	delays   []time.Duration // One for each copy that reaches the service.
	patience time.Duration   // How long the device waits.
	killed   bool            // The host then ends the work.
	lost     bool            // The reply never comes.
	cut      bool
}

// RoundTrip implements http.RoundTripper.
func (l link) RoundTrip(req *http.Request) (*http.Response, error) {
	sent := cmp.Or[io.ReadCloser](req.Body, http.NoBody)
	body, err := io.ReadAll(sent)
	if err = errors.Join(err, sent.Close()); err != nil || l.app != l.process {
		return nil, errors.Join(err, errGone)
	}
	state, e := connected, &episode{}
	for c := disconnected; c <= batterySaver; c++ {
		if l.active[c] != nil {
			state, e = c, l.active[c]
		}
	}
	l.logf("%s: %s %s", l.name, req.Method, req.URL.Path)
	l.meet(state)
	l.spend()
	t := trip{delays: []time.Duration{l.dice.upTo(maxTravel)}, patience: requestTimeout}
	if l.active[wrongAddress] != nil {
		l.meet(wrongAddress)
		req = req.Clone(req.Context())
		req.URL.Path = "/v1" + req.URL.Path
	}
	switch {
	case state == disconnected:
		return nil, errors.New("no route to host")
	case state == captivePortal:
		return l.portal(e), nil
	case state == intermittentLoss && e.chance(e.level):
		if e.chance(0.2) {
			return l.proxy(e, body), nil
		}
		l.spoil(e, &t, pick(e.dice, requestLost, requestDelayed, requestDoubled, requestDoubled, replyLost, replyCut))
	case state == halfOpen:
		l.spoil(e, &t, pick(e.dice, requestLost, requestDelayed, replyLost, replyLost))
		t.lost, t.patience = true, requestTimeout
	case state == batterySaver && e.chance(e.level):
		t.killed, t.patience = true, e.upTo(2*maxTravel)
	}
	if l.active[slowLink] != nil {
		l.slowDown(&t, time.Duration(len(body))*slowByte)
	}
	if rowsIn(body) > 0 {
		l.noteUpload(&t)
	}
	return l.travel(req, body, t)
}

// slowDown adds the time that a request's body takes. One that is not through by the timeout never arrives.
func (l link) slowDown(t *trip, sending time.Duration) {
	if l.meet(slowLink); sending >= requestTimeout {
		l.meet(tooSlow)
		t.delays = nil
	}
	for i := range t.delays {
		t.delays[i] += sending
	}
}

func (l link) spoil(e *episode, t *trip, how Condition) {
	switch l.meet(how); how {
	case requestLost:
		t.delays = nil
	case requestDelayed: // Often to the very moment of the first retry.
		t.delays[0] = pick(e.dice, e.upTo(3*time.Minute), requestTimeout+800*time.Millisecond+e.upTo(400*time.Millisecond))
	case requestDoubled:
		t.delays = append(t.delays, t.delays[0]+e.upTo(pick(e.dice, 10*time.Millisecond, 2*time.Second)))
	case replyLost: // A reset makes the device retry while the service is still at work.
		t.lost, t.patience = true, e.upTo(2*maxTravel)
	default:
		t.cut = true
	}
}

func (l link) travel(req *http.Request, body []byte, t trip) (*http.Response, error) {
	var first *reply
	wake := func() {}
	sender := l.accountOf[req.Header.Get("Authorization")]
	for _, delay := range t.delays {
		l.start(delay, func() {
			if l.inFlight++; l.inFlight > 1 {
				l.meet(requestsOverlapped)
			}
			storage, block := l.cloud.live, l.operator.blockInForce(sender)
			r := l.cloud.invokeAPI(req.Method, req.URL.RequestURI(), req.Header, body)
			if block != nil && block == l.operator.block && (r.status/100 == 2 || len(decidedBy(r).Received) > 0) {
				l.fail(blocksHold, "%s got %d for %s under a block", l.name, r.status, req.URL.Path)
			} else if block != nil && r.status == http.StatusForbidden {
				l.meet(refusedByBlock)
			}
			for _, id := range decidedBy(r).Received {
				switch e := l.byID[id]; {
				case sender == stranger:
					l.fail(rowsKeepTheirOwner, "%v was stored for the next user of %s", e.row, l.name)
				case storage == l.cloud.live:
					e.delivered, e.stored = true, true
				default: // The table was replaced meanwhile.
					e.lost = true
				}
			}
			if l.inFlight--; first == nil && !t.lost {
				first = &r
				wake()
			}
		})
	}
	switch {
	case !l.await(t.patience, &wake) || l.app != l.process:
		return nil, errGone
	case t.killed && first == nil:
		l.meet(workKilled)
		l.process.cancel()
		l.renew() // The uploader records no attempt, and tries again when the host lets it.
		return nil, context.Canceled
	case first == nil:
		return nil, context.DeadlineExceeded
	}
	l.logf("%s: gets %d %.300s", l.name, first.status, bytes.TrimSpace(first.body))
	resp := response(first.status, string(first.body))
	if resp.Header = first.header; t.cut {
		resp.Body = io.NopCloser(io.MultiReader(bytes.NewReader(first.body[:len(first.body)/2]), iotest.ErrReader(io.ErrUnexpectedEOF)))
		return resp, nil
	}
	ack := decidedBy(*first)
	if len(ack.Received)+len(ack.Rejected) > 0 {
		l.renew()
	}
	for _, id := range ack.Received {
		l.lastAck, l.byID[id].acknowledged = first.body, true
	}
	return resp, nil
}

// decided is the rows whose fate a reply settles.
type decided struct {
	Received []string
	Rejected []json.RawMessage
}

func decidedBy(r reply) (rows decided) {
	_ = json.Unmarshal(r.body, &rows) // A reply that is no acknowledgment decides none.
	return rows
}

func response(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func (l link) portal(e *episode) *http.Response {
	const page = "<html><body>Please sign in to continue</body></html>"
	resp := pick(e.dice,
		response(http.StatusOK, page), response(http.StatusOK, "{}"), response(http.StatusOK, string(l.lastAck)),
		response(http.StatusOK, `{"received":["x"],"accepted":["x"],"duplicates":[],"rejected":[],"retry":[],"gaps":[]}`),
		response(http.StatusFound, page), response(http.StatusForbidden, page), response(http.StatusUnauthorized, page),
		response(http.StatusNetworkAuthenticationRequired, page))
	resp.Header.Set("Location", "https://portal.invalid/")
	return resp
}

// proxy refuses a batch as too large, but never a single row: that would rightly park it.
func (l link) proxy(e *episode, gzipped []byte) *http.Response {
	l.meet(proxyRefused)
	if rowsIn(gzipped) > 1 && e.chance(0.5) {
		l.renew()
		return response(http.StatusRequestEntityTooLarge, "")
	}
	resp := response(pick(e.dice, http.StatusBadRequest, http.StatusNotFound, http.StatusTooManyRequests, http.StatusBadGateway), `{"message":"No"}`)
	resp.Header.Set("Retry-After", pick(e.dice, "", "20", "86400"))
	return resp
}

// rowsIn counts the rows in a request's body.
func rowsIn(gzipped []byte) int {
	var lists struct{ Events, Sales, Movements, Records []json.RawMessage }
	if plain, err := gzip.NewReader(bytes.NewReader(gzipped)); err == nil {
		_ = json.NewDecoder(plain).Decode(&lists) // What is no upload has none.
	}
	return len(lists.Events) + len(lists.Sales) + len(lists.Movements) + len(lists.Records)
}
