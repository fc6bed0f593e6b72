package scenarios

import (
	"net/http"
	"strings"
	"testing"
)

var inspectionKind = kind{"inspection", "/v1/records?kind=inspection", "records"}

func inspections(first, last int) rows {
	return numbered(inspectionKind, first, last, `{"local_id":"visit-%d","occurred_at":"2026-03-01T02:30:00.000Z","site":"Pier 4","note":`+awkward+`}`)
}

// declare puts a kind with a schema into the catalog.
func (s *service) declare(kind kind, schema string) {
	s.Helper()
	address := s.address.Load().String() + "/v1/kinds/" + kind.name
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPut, address, strings.NewReader(`{"schema":`+schema+`}`))
	must(s.T, err)
	request.Header.Set("Authorization", "Bearer "+s.token("acme", "admin"))
	reply, err := http.DefaultClient.Do(request)
	must(s.T, err)
	must(s.T, reply.Body.Close())
	if reply.StatusCode != http.StatusNoContent {
		s.Fatalf("declare %s: %s", kind.name, reply.Status)
	}
}

func TestAnUndeclaredKindHoldsUpNoOtherAndGoesOnceItIsDeclared(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(inspections(1, 3)), counts{Stuck: 3})
	w.expect(w.device.send(sales(1, 2)), counts{Stuck: 3, Sent: 2})
	w.service.declare(inspectionKind, `{"type":"object","required":["site"]}`)
	w.expect(w.device.sync(), counts{Sent: 5})

	restore := w.service.backUp()
	got := w.device.send(inspections(4, 5).and(`{"local_id":"nowhere","occurred_at":"2026-03-01T02:30:00.000Z"}`))
	if w.expect(got, counts{Stuck: 1, Sent: 7}); !strings.Contains(got.stderr, "site") {
		t.Errorf("the field is not named:\n%s", got.stderr)
	}
	restore()
	w.expect(w.device.sync(), counts{Stuck: 1, Sent: 7})
	w.service.holds(inspections(1, 5))
}
