package cost

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

const week = 7 * day

// Habits is how one device is used for a week.
type Habits struct {
	Name string
	rows []timedRow
	// connectsDaily makes it offline but for a few minutes at the end of each day.
	connectsDaily bool
	// sendsAtOnce makes it hold no event back for company.
	sendsAtOnce bool
	meters      []workload.Declaration // Those of its stack.
}

// Phone does four runs a day, each of 50 events and of the given length.
func Phone(t *testing.T, name string, runTakes time.Duration) Habits {
	const eventsEach = 50
	return Habits{Name: name, rows: runsEvery(t, day/4, 4*7, eventsEach, runTakes/(eventsEach-1))}
}

// ConnectingDaily returns the same device with one connection a day.
func (h Habits) ConnectingDaily(name string) Habits {
	h.Name, h.connectsDaily = name, true
	return h
}

// SendingAtOnce returns the same device with a client that sends each event by itself.
func (h Habits) SendingAtOnce(name string) Habits {
	h.Name, h.sendsAtOnce = name, true
	return h
}

// WithMeters returns the same device on a stack that has workload.FiveMeters.
func (h Habits) WithMeters(name string) Habits {
	h.Name, h.meters = name, workload.FiveMeters
	return h
}

// Till rings up the first week of receipts, each at its own time.
func Till(t *testing.T, name string, receipts [][]byte) Habits {
	times := make([]time.Time, len(receipts))
	for i, body := range receipts {
		var receipt struct {
			OccurredAt time.Time `json:"occurred_at"`
		}
		process.Check(t, json.Unmarshal(body, &receipt))
		times[i] = receipt.OccurredAt
	}
	h, opened := Habits{Name: name}, slices.MinFunc(times, time.Time.Compare).Truncate(day)
	for i, at := range times {
		if at.Sub(opened) < week {
			h.rows = append(h.rows, timedRow{at.Sub(opened), outbox.Sale, receipts[i]})
		}
	}
	slices.SortStableFunc(h.rows, func(a, b timedRow) int { return int(a.at - b.at) })
	return h
}

// request is one that a device made, and the size of the service's answer.
type request struct {
	upload
	at         time.Time
	replyBytes int
}

// requests drives a new outbox with default settings through the week, against the product.
func (h Habits) requests(t *testing.T) (made []request) {
	inBubble(t, func(t *testing.T) {
		limits := policy.Default()
		if h.sendsAtOnce {
			limits.Linger = 0
		}
		d := newBilledDevice(t, limits)
		d.link = func(u upload) (*http.Response, error) {
			reply := d.answer(u)
			made = append(made, request{u, d.now, reply.Body.Len()})
			return reply.Result(), nil
		}
		rows := h.rows
		for evening := day; evening <= week; evening += day {
			if h.connectsDaily {
				d.uploader.SetOnline(false)
				rows = d.live(rows, evening-5*time.Minute)
				d.uploader.SetOnline(true)
			}
			rows = d.live(rows, evening)
		}
		d.wantDrained()
	})
	return made
}
