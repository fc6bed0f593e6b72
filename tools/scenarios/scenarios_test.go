package scenarios

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestEveryKindArrivesAsItWasWrittenAndInBatches(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(events(1, 450)), counts{Sent: 450})
	if requests, _ := w.proxy.tally(); requests > 5 {
		t.Errorf("450 rows took %d requests, want three batches and at most two others", requests)
	}
	w.expect(w.device.send(sales(1, 3)), counts{Sent: 453})
	w.expect(w.device.send(movements(1, 3)), counts{Sent: 456})
	w.service.holds(events(1, 450))
	w.service.holds(sales(1, 3))
	w.service.holds(movements(1, 3))
}

func TestAnInputWithAnUnreadableOrConflictingRowQueuesNothing(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(sales(1, 1)), counts{Sent: 1})
	for _, line := range []string{`{"local_id":"sale-9","total":NaN}`, `{"total":1}`, `{"local_id":"sale-1","total":1}`} {
		got := w.device.send(sales(2, 3).and(line))
		if got.status != exitFailed || !strings.Contains(got.stderr, "input.jsonl:3") {
			t.Errorf("%s: exit status %d, want 1 and a message that names line 3\n%s", line, got.status, got.stderr)
		}
	}
	w.expect(w.device.send(sales(1, 1)), counts{Sent: 1})
}

func TestAJSONArrayIsReadOrNamedAsTheCause(t *testing.T) {
	w := newWorld(t)
	array := sales(1, 2)
	array.lines = []string{"[", strings.Join(array.lines, ",\n"), "]"}
	got := w.device.send(array)
	if named := got.status == exitFailed && strings.Contains(got.stderr, "JSON array"); !named {
		w.expect(got, counts{Sent: 2})
	}
}

func TestNoLieOfTheNetworkMarksARowSent(t *testing.T) {
	w := newWorld(t)
	for _, name := range slices.Sorted(maps.Keys(lies)) {
		t.Log(name)
		w.proxy.set(lies[name])
		w.expectUnsent(w.device.send(sales(1, 5)), 5, 0)
	}
	w.proxy.set(honest)
	w.expect(w.device.sync(), counts{Sent: 5})
	w.service.holds(sales(1, 5))
}

func TestADeadNetworkEndsThePass(t *testing.T) {
	w := newWorld(t)
	w.proxy.set(loginPage)
	w.expect(w.device.send(movements(1, 2000)), counts{Pending: 2000})
	if requests, _ := w.proxy.tally(); requests > 3 {
		t.Errorf("the pass made %d requests", requests)
	}
}

func TestARejectedRowIsParkedAndTheRestMove(t *testing.T) {
	w := newWorld(t)
	got := w.device.send(sales(1, 2).and(`{"local_id":"bad","occurred_at":"03/01/2026","total":1}`).and(sales(3, 4).lines...))
	w.expect(got, counts{Stuck: 1, Sent: 4})
	if !strings.Contains(got.stderr, "invalid_time") {
		t.Errorf("the reason is not shown:\n%s", got.stderr)
	}
	w.expect(w.device.send(sales(5, 5)), counts{Stuck: 1, Sent: 5})
	w.service.holds(sales(1, 5))
}

func TestRowsWaitForATokenThatWorks(t *testing.T) {
	w := newWorld(t)
	good := w.device.token
	w.device.token = good[:strings.LastIndex(good, ".")] + ".c2ln" // Signed with another secret.
	w.expect(w.device.send(sales(1, 3)), counts{Stuck: 3})
	w.device.token = good
	w.expect(w.device.sync(), counts{Sent: 3})
	w.service.holds(sales(1, 3))
}

func TestABatchThatIsTooLargeIsSplit(t *testing.T) {
	w := newWorld(t)
	w.proxy.set(sizeLimit(4000))
	huge := `{"local_id":"huge","occurred_at":"2026-03-01T02:30:00Z","total":1,"note":"` + strings.Repeat("x", 5000) + `"}`
	w.expect(w.device.send(sales(1, 100).and(huge)), counts{Stuck: 1, Sent: 100})
	w.service.holds(sales(1, 100))
}

func TestARowThatAFirewallDislikesHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.proxy.set(firewall("DROP TABLE"))
	disliked := `{"local_id":"disliked","occurred_at":"2026-03-01T02:30:00.000Z","total":1,"note":"DROP TABLE"}`
	got := w.device.send(sales(1, 3).and(disliked).and(sales(4, 7).lines...))
	for passes := 1; got.Sent < 7 && passes < 20; passes++ {
		got = w.device.sync()
	}
	w.expectUnsent(got, 1, 7)
	w.proxy.set(honest)
	w.expect(w.device.sync(), counts{Sent: 8})
	w.service.holds(sales(1, 7).and(disliked))
}

func TestRowsSentToAWrongAddressGoOnceItIsRight(t *testing.T) {
	w := newWorld(t)
	w.device.url = w.proxy.url + "/v1"
	w.expect(w.device.send(sales(1, 450)), counts{Stuck: 450})
	w.device.url = w.proxy.url
	w.expect(w.device.sync(), counts{Sent: 450})
	w.service.holds(sales(1, 450))
}

func TestTheServiceLearnsWhatIsStuckOnADevice(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(sales(1, 1).and(`{"local_id":"bad","occurred_at":"2026-02-27T18:02:11+0700","total":"twelve"}`)), counts{Stuck: 1, Sent: 1})
	reports := list[wire.DeviceReport](w.service, w.service.reader, "/v1/devices", "devices")
	want := []wire.StuckReason{{Code: "invalid_total", Count: 1}}
	if len(reports) != 1 || reports[0].Stuck != 1 || !slices.Equal(reports[0].Reasons, want) || !strings.HasPrefix(reports[0].OldestUnsentAt, "2026-02-27T11:02:11") {
		t.Errorf("the service lists %+v", reports)
	}
}

func TestTwoCopiesOfOneOutboxAreTwoDevices(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(sales(1, 1)), counts{Sent: 1})
	copied := *w.device
	copied.folder = t.TempDir()
	must(t, os.CopyFS(copied.folder, os.DirFS(w.device.folder)))
	for i, d := range []*device{w.device, &copied} {
		w.expect(d.send(numbered(saleKind, i, i, `{"local_id":"bad-%d","occurred_at":"03/01/2026","total":1}`)), counts{Stuck: 1, Sent: 1})
	}
	reports := list[wire.DeviceReport](w.service, w.service.reader, "/v1/devices", "devices")
	if len(reports) != 2 || reports[0].Stuck != 1 || reports[1].Stuck != 1 {
		t.Errorf("the service lists %+v", reports)
	}
}
