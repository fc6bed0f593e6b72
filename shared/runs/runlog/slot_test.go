package runlog

import (
	"testing"

	"github.com/counterfoil/counterfoil/shared/row/event"
)

func TestASlotTakesEventsUpToItsLimitAndAlwaysOne(t *testing.T) {
	half := maxSlotBytes/2 - maxEventHeadBytes
	for _, c := range []struct {
		payloads []int
		want     int
	}{
		{[]int{half, half}, 2},
		{[]int{half, half + 1}, 1},
		{[]int{half, half, 0}, 2},
		{[]int{maxSlotBytes + 1, 0}, 1},
	} {
		var events []event.Event
		for _, size := range c.payloads {
			events = append(events, event.Event{Payload: make([]byte, size)})
		}
		if got := Fit(events); got != c.want {
			t.Errorf("of payloads of %v bytes, %d fit, want %d", c.payloads, got, c.want)
		}
	}
}
