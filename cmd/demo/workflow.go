package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// step is a node of a workflow, and how it tends to go.
type step struct {
	id, kind, target string
	millis           int
	output           string // JSON, with %d for a number.
	fault            string
	faultShare       float64 // Of its tries.
}

type workflow struct {
	id    string
	tries int // Of one step, before the run fails.
	steps []step
}

const (
	deniedHost = "paste.example"
	// llm is the kind of step that spends tokens. Its target is the model.
	llm = "llm"
)

var (
	restock = workflow{"restock", 2, []step{
		{"count-shelves", "query", "", 500, `{"lowItems":%d}`, "", 0},
		{"fetch-prices", "http", "wholesale.example/prices", 1100, `{"status":200,"prices":%d}`, "503 Service Unavailable", 0.2},
		{"draft-order", llm, "large", 300, `{"lines":%d,"currency":"EUR"}`, "", 0},
		{"pay", "http", "bank.example/charges", 1400, `{"paymentamount":"1%d.50"}`, "card declined: the daily limit is reached", 0.45},
		{"notify-supplier", "email", "orders@wholesale.example", 600, `{"bytes":12%d}`, "", 0},
	}}
	invoices = workflow{"send-invoices", 2, []step{
		{"find-unbilled", "query", "", 400, `{"customers":%d}`, "", 0},
		{"write-reminders", llm, "small", 700, `{"reminders":%d}`, "", 0},
		{"render-pdfs", "script", "", 1800, `{"pages":%d}`, "", 0},
		{"send", "email", "mail.example", 900, `{"sent":%d}`, "421 too many connections", 0.25},
	}}
	fridges = workflow{"fridge-check", 1, []step{
		{"read-sensors", "device", "", 700, `{"warmestCelsius":3.%d}`, "sensor 2 did not answer within 5 s", 0.08},
		{"write-log", "query", "", 200, `{"rows":%d}`, "", 0},
	}}
	routine = []workflow{restock, fridges, invoices}

	delivery = workflow{"delivery", 2, []step{
		{"plan-route", "http", "maps.example/routes", 900, `{"stops":%d}`, "", 0},
		{"load-crates", "scan", "", 700, `{"crates":%d}`, "", 0},
		{"drive", "gps", "", 1200, `{"kilometres":%d}`, "", 0},
		{"hand-over", "scan", "", 1100, `{"crates":%d,"signed":true}`, "", 0},
		{"take-payment", "http", "bank.example/charges", 1300, `{"charge":"ch_41%d"}`, "card declined: insufficient funds", 0.65},
	}}
	// priceWatch retries without mercy, which the review rules notice.
	priceWatch = workflow{"price-watch", 120, []step{
		{"scrape", "http", "rival.example/prices", 20, "", "429 Too Many Requests", 1},
	}}
	leak = workflow{"customer-export", 1, []step{
		{"list-customers", "query", "", 900, `{"customers":18%d}`, "", 0},
		{"upload", "http", deniedHost + "/new", 1500, `{"bytes":904%d}`, "", 0},
	}}
)

// beat is an event that follows a run's start, some time after the one before it.
type beat struct {
	after   time.Duration
	kind    string
	payload json.RawMessage
}

type stepPayload struct {
	outbox.Node
	Attempt    int             `json:"attempt"`
	DurationMs int64           `json:"durationMs,omitempty"`
	Model      string          `json:"model,omitempty"`
	Tokens     int             `json:"tokens,omitempty"`
	Output     json.RawMessage `json:"output,omitempty"`
	Error      string          `json:"error,omitempty"`
}

// execute works out how one run goes.
func (w workflow) execute(dice *rand.Rand) (beats []beat) {
	status := wire.Succeeded
	for _, s := range w.steps {
		tries := s.try(dice, w.tries)
		if beats = slices.Concat(beats, tries); tries[len(tries)-1].kind == wire.NodeFailed {
			status = wire.Failed
			break
		}
	}
	return append(beats, beat{10 * time.Millisecond, wire.RunFinished, fmt.Appendf(nil, `{"status":%q}`, status)})
}

func (s step) try(dice *rand.Rand, most int) (beats []beat) {
	for attempt := 1; attempt <= most; attempt++ {
		payload := stepPayload{Node: outbox.Node{ID: s.id, Type: s.kind, Target: s.target}, Attempt: attempt}
		beats = append(beats, beat{10 * time.Millisecond, wire.NodeStarted, encode(payload)})
		took := time.Duration(s.millis/2+dice.IntN(s.millis)) * time.Millisecond
		if payload.DurationMs = took.Milliseconds(); s.kind == llm {
			payload.Model, payload.Tokens = s.target, 3*int(payload.DurationMs)
		}
		if dice.Float64() >= s.faultShare {
			payload.Output = fmt.Appendf(nil, s.output, 10+dice.IntN(40))
			return append(beats, beat{took, wire.NodeFinished, encode(payload)})
		}
		payload.Error = s.fault
		beats = append(beats, beat{took, wire.NodeFailed, encode(payload)})
	}
	return beats
}

func (w workflow) runID(dice *rand.Rand) string { return fmt.Sprintf("%s-%08x", w.id, dice.Uint32()) }

// encode is for the demo's own values, which always encode.
func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// newDice gives each scene its own numbers, the same at every start.
func newDice(scene uint64) *rand.Rand { return rand.New(rand.NewPCG(scene, 0)) }
