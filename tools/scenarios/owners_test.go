package scenarios

import (
	"encoding/base64"
	"strings"
	"testing"
)

// expectNoSales fails the test if an account holds a sale.
func (w *world) expectNoSales(account string) {
	w.Helper()
	if held := list[fields](w.service, w.service.token(account, "owner"), saleKind.route, saleKind.list); len(held) > 0 {
		w.Errorf("%s holds %d sales", account, len(held))
	}
}

// expectFailure fails the test unless the client failed, and said why.
func (w *world) expectFailure(got result) {
	w.Helper()
	if got.status != exitFailed || got.stderr == "" {
		w.Fatalf("exit status %d, want 1 and a message\n%s", got.status, got.stderr)
	}
}

func TestRowsWaitForTheirOwnerEvenBeforeAFirstAcknowledgment(t *testing.T) {
	for name, first := range map[string]network{"offline": loseRequest, "a lost reply": loseReply} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			own := w.device.token
			w.proxy.set(first)
			w.expect(w.device.send(sales(1, 2)), counts{Pending: 2})
			w.proxy.set(honest)
			w.device.token = w.service.token("globex", "device")
			w.expect(w.device.sync(), counts{Stuck: 2})
			w.expectNoSales("globex")
			w.device.token = own
			w.expect(w.device.sync(), counts{Sent: 2})
			w.service.holds(sales(1, 2))
		})
	}
}

func TestAnotherOwnersTokenQueuesNothing(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(sales(1, 1)), counts{Sent: 1})
	own := w.device.token
	w.device.token = w.service.token("globex", "device")
	w.expectFailure(w.device.send(sales(2, 3)))
	w.device.token = own
	w.expect(w.device.sync(), counts{Sent: 1})
	w.service.holds(sales(1, 1))
	w.expectNoSales("globex")
}

func TestATokenThatWasCutShortQueuesNothing(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(sales(1, 1)), counts{Sent: 1})
	own, other := w.device.token, w.service.token("globex", "device")
	w.device.token = other[:strings.LastIndex(other, ".")]
	w.expectFailure(w.device.send(sales(2, 3)))
	w.expect(w.device.sync(), counts{Sent: 1})
	w.device.token = own
	w.expect(w.device.sync(), counts{Sent: 1})
	w.service.holds(sales(1, 1))
}

func TestAnIssuersTokenQueuesNothingUntilTheServiceSaysWhoseItIs(t *testing.T) {
	w := newWorld(t)
	own := w.device.token
	w.device.token = base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"RS256"}`)) + ".e30.c2ln"
	w.proxy.set(loseRequest)
	w.expectFailure(w.device.send(sales(1, 1)))
	w.proxy.set(func(e *exchange) { // As a service would that trusts the issuer.
		e.request.Header.Set("Authorization", "Bearer "+own)
		honest(e)
	})
	w.expect(w.device.send(sales(2, 3)), counts{Sent: 2})
	w.service.holds(sales(2, 3))
}
