package servicetest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// IDOf is the id that an event of the tests has.
func IDOf(run string, seq int) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, run, "/", seq)).String()
}

// IDs lists the ids of some events of a run.
func IDs(run string, seqs ...int) []string {
	list := []string{}
	for _, seq := range seqs {
		list = append(list, IDOf(run, seq))
	}
	return list
}

// EventAt is an event that occurred at a given time.
func EventAt(run string, seq int, kind string, at time.Time, payload string) string {
	return fmt.Sprintf(`{"id":%q,"runId":%q,"seq":%d,"type":%q,"occurredAt":%q,"payload":%s}`, IDOf(run, seq), run, seq, kind, wire.FormatTime(at), payload)
}

// Event is an event that occurred seq seconds after Began.
func Event(run string, seq int, kind, payload string) string {
	return EventAt(run, seq, kind, Began.Add(time.Duration(seq)*time.Second), payload)
}

// Steps is a run that has started and goes on, with text that is its own in every payload.
func Steps(run string, first, last int) (events []string) {
	for seq := first; seq <= last; seq++ {
		kind, payload := wire.NodeFinished, fmt.Sprintf(`{"nodeId":"secret of %s, %d"}`, run, seq)
		if seq == 1 {
			kind, payload = wire.RunStarted, fmt.Sprintf(`{"workflowId":"secret of %s"}`, run)
		}
		events = append(events, Event(run, seq, kind, payload))
	}
	return events
}

// FinishedRun is a run of three events that ends with a status.
func FinishedRun(run, status string) []string {
	return append(Steps(run, 1, 2), Event(run, 3, "RunFinished", `{"status":"`+status+`"}`))
}

func (w *World) Upload(status int, entries ...string) wire.Ack {
	w.Helper()
	return Decode[wire.Ack](w, w.Expect(status, Device, "POST "+wire.EventsPath, List("events", entries...)))
}

// Store uploads in full batches, and derives.
func (w *World) Store(entries ...string) {
	w.Helper()
	for batch := range slices.Chunk(entries, wire.MaxEntries) {
		w.Upload(http.StatusOK, batch...)
	}
	w.Derive()
}

func (w *World) Import(events ...string) wire.Ack {
	w.Helper()
	return Decode[wire.Ack](w, w.Expect(http.StatusOK, Admin, "POST "+wire.ImportPath, List("events", events...)))
}

// ShuffledRun uploads a run in random order, 20 events a request. It fills three archive objects.
func (w *World) ShuffledRun() (events []string) {
	for seq := 1; seq <= 600; seq++ {
		events = append(events, Event("a", seq, "Note", fmt.Sprintf(`{"seq":%d,"pad":%q}`, -seq, strings.Repeat("x", 8000))))
	}
	shuffled := slices.Clone(events)
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for batch := range slices.Chunk(shuffled, 20) {
		w.Upload(http.StatusOK, batch...)
	}
	w.Derive()
	return events
}

var historyMembers = regexp.MustCompile(`,"mark":"[^"]+","history":"held","time":\d+`)

// CheckRuns returns the reply of runs:check, less what it says of marks.
func (w *World) CheckRuns(body string) string {
	w.Helper()
	return historyMembers.ReplaceAllString(w.Expect(http.StatusOK, Device, "POST "+wire.CheckPath, body), "")
}

// UsageIs checks that the account has this usage in March, and no other.
func (w *World) UsageIs(runs, events, steps int) {
	w.Helper()
	w.Reads("/v1/usage", fmt.Sprintf(`{"months":[{"month":"2026-03","runs":%d,"events":%d,"steps":%d}]}`, runs, events, steps))
}

// MarchIs checks the month's usage by arrival.
func (w *World) MarchIs(events int, final bool) {
	w.Helper()
	w.Has(w.Get("/v1/usage?basis=received&from=2026-03&to=2026-03"), fmt.Sprintf(`"events":%d`, events), fmt.Sprintf(`"final":%t`, final))
	w.Has(w.Get("/v1/accounts/usage?month=2026-03"), fmt.Sprintf(`"final":%t`, final))
}

// Bills checks March's usage on both bases, each given as its three counts.
func (w *World) Bills(occurred, received string) {
	w.Helper()
	w.Has(w.Get("/v1/usage"), `"month":"2026-03",`+occurred)
	w.Has(w.Get("/v1/usage?basis=received"), `"month":"2026-03",`+received)
	w.Has(w.Get("/v1/accounts/usage?month=2026-03"), `"account":"acme",`+received)
}
