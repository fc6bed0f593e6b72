package summary

import (
	"os"
	"reflect"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/counterfoil/counterfoil/shared/row/event"
)

func sampleRun() []event.Event {
	return numbered(1, failed("pay", `{"message":"declined"}`), failed("fetch", `"blip"`), finished("fetch"), ended(`{"status":"timed_out"}`))
}

func TestAStoredStateKeepsItsTextAndItsReason(t *testing.T) {
	data, err := os.ReadFile("testdata/state.text-v1.cbor")
	var stored State
	if err == nil {
		err = cbor.Unmarshal(data, &stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	got := stored.Summary("r")
	if got.StatusText != "timed_out" || *got.LastError != (Failure{"pay", "declined", 1}) || stored.TextVersion != 1 {
		t.Errorf("the sample gives %+v and %+v", got, got.LastError)
	}
}

func TestOnlyTextOfOlderRulesIsTakenOnTrust(t *testing.T) {
	for version, trusted := range map[int]bool{0: true, textVersion: false} {
		stored, fresh := fold(sampleRun(), 1), fold(sampleRun(), 1)
		stored.TextVersion, stored.Text.Ending, stored.Text.Finishes, stored.Text.EarlierFailures = version, nil, nil, nil
		fresh.AdoptOlderText(stored)
		if reflect.DeepEqual(fresh, stored) != trusted {
			t.Errorf("text of version %d: trusted is not %t", version, trusted)
		}
	}
}
