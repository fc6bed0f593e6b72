package cost

import (
	"fmt"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

func receiptsEvery(every time.Duration, n int) (rows []timedRow) {
	for i := range n {
		body := fmt.Appendf(nil, `{"local_id":"r%d","occurred_at":"2026-03-01T09:00:00Z","total":"12.50"}`, i)
		rows = append(rows, timedRow{time.Duration(i) * every, outbox.Sale, body})
	}
	return rows
}

func TestLookingForARestoreAddsAtMostAQuarterToADevicesBill(t *testing.T) {
	const span = 7 * day
	for name, rows := range map[string][]timedRow{
		"one 50-event run in a week":        runsEvery(t, span, 1, 50, 0),
		"a 50-event run every 25 hours":     runsEvery(t, 25*time.Hour, 6, 50, 0),
		"a 50-event run every 4 hours":      runsEvery(t, 4*time.Hour, 40, 50, 0),
		"a run of 300 events, one a minute": runsEvery(t, span, 1, 300, time.Minute),
		"a receipt every 25 hours":          receiptsEvery(25*time.Hour, 6),
		"a receipt every hour":              receiptsEvery(time.Hour, 160),
	} {
		bill := func(limits policy.Limits) (dollars float64) {
			limits.Backoff = []time.Duration{day} // Nothing fails here, and an idle uploader then wakes seldom.
			inBubble(t, func(t *testing.T) {
				d := newBilledDevice(t, limits)
				d.live(rows, span)
				d.wantDrained()
				dollars = d.bill.Dollars()
			})
			return dollars
		}
		neverLooks := policy.Default()
		neverLooks.AskEvery = 0
		share := bill(policy.Default())/bill(neverLooks) - 1
		if t.Logf("%s: %.1f%%", name, 100*share); share < 0 || share > 0.25 {
			t.Errorf("%s: looking adds %.1f%%", name, 100*share)
		}
	}
}
