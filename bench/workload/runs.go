package workload

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// Began is when made-up runs begin, give or take a week.
var Began = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

var (
	verbs     = []string{"fetch", "check", "price", "reserve", "notify", "sign", "scan", "merge"}
	nouns     = []string{"order", "stock", "invoice", "customer", "parcel", "route", "photo", "refund"}
	nodeTypes = []string{"http", "script", "form", "transform", "approval"}
	colours   = []string{"red", "ivory", "slate", "amber", "teal", "walnut", "brass", "linen"}
)

// Source makes up runs. Ids, times and the numbers in payloads are random, so
// they compress no better than a real log's.
type Source struct {
	random *rand.Rand
	// PayloadBytes, if set, fills each payload to that size with order lines.
	PayloadBytes int
	// Spread is how long after Began a run may start.
	Spread time.Duration
}

// NewSource returns a Source whose runs no other seed gives.
func NewSource(seed uint64) *Source {
	return &Source{random: rand.New(rand.NewPCG(seed, 0)), Spread: 7 * 24 * time.Hour}
}

// Runs returns whole runs, one after another.
func (s *Source) Runs(runs, eventsEach int) []wire.Event {
	events := make([]wire.Event, 0, runs*eventsEach)
	for range runs {
		events = s.appendRun(events, eventsEach)
	}
	return events
}

func (s *Source) appendRun(events []wire.Event, length int) []wire.Event {
	runID := fmt.Sprintf("run-%016x", s.random.Uint64())
	at := Began.Add(time.Duration(s.random.Int64N(int64(s.Spread))))
	var node string
	for seq := 1; seq <= length; seq++ {
		took := 100 + s.random.IntN(4000)
		at = at.Add(time.Duration(took) * time.Millisecond)
		var kind, fields string
		switch {
		case seq == 1:
			kind, fields = wire.RunStarted, fmt.Sprintf(`"workflowId":"%s-%s","appVersion":"4.%d.0"`, s.pick(verbs), s.pick(nouns), s.random.IntN(20))
		case seq == length:
			kind, fields = wire.RunFinished, `"status":"succeeded"`
		case seq%2 == 0:
			node = fmt.Sprintf(`"nodeId":"%s-%s","nodeType":%q`, s.pick(verbs), s.pick(nouns), s.pick(nodeTypes))
			kind, fields = wire.NodeStarted, fmt.Sprintf(`%s,"target":"https://api.example.com/%ss/%d"`, node, s.pick(nouns), s.random.IntN(1e6))
		case s.random.IntN(50) == 0:
			kind, fields = wire.NodeFailed, fmt.Sprintf(`%s,"error":"no answer after %d ms"`, node, took)
		default:
			kind, fields = wire.NodeFinished, fmt.Sprintf(`%s,"output":{"ms":%d,"amount":%d.%02d,"ref":"%08x"}`,
				node, took, s.random.IntN(500), s.random.IntN(100), s.random.Uint32())
		}
		events = append(events, wire.Event{
			ID: s.id(), RunID: runID, Seq: seq, Type: kind, OccurredAt: wire.FormatTime(at), Payload: s.payload(fields),
		})
	}
	return events
}

func (s *Source) payload(fields string) []byte {
	out := append([]byte{'{'}, fields...)
	if s.PayloadBytes == 0 {
		return append(out, '}')
	}
	out = append(out, `,"lines":[`...)
	for len(out) < s.PayloadBytes {
		out = fmt.Appendf(out, `{"sku":"%05d","name":"%s %s %s","quantity":%d,"price":%d.%02d},`, s.random.IntN(1e5),
			s.pick(colours), s.pick(nouns), s.pick(nodeTypes), 1+s.random.IntN(24), s.random.IntN(40), s.random.IntN(100))
	}
	return append(out[:len(out)-1], "]}"...)
}

func (s *Source) pick(words []string) string { return words[s.random.IntN(len(words))] }

func (s *Source) id() string {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], s.random.Uint64())
	binary.BigEndian.PutUint64(id[8:], s.random.Uint64())
	return id.String()
}
