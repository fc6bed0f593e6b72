package sim

import (
	"fmt"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// node is a step of a fixture graph. The walk ends at one without successors.
type node struct {
	failShare float64
	next      []string // One is taken, by chance.
	onFailure string   // Empty fails the run.
}

type graph struct {
	name  string
	nodes map[string]node // It begins at "start".
}

var graphs = []graph{
	{"restock", map[string]node{
		"start": {next: []string{"order", "done"}},
		"order": {failShare: 0.3, next: []string{"done"}},
		"done":  {},
	}},
	{"checkout", map[string]node{
		"start":   {next: []string{"card", "card", "cash"}},
		"card":    {failShare: 0.6, next: []string{"receipt"}, onFailure: "card"},
		"cash":    {failShare: 0.2, next: []string{"receipt"}, onFailure: "card"},
		"receipt": {failShare: 0.3},
	}},
}

// polling only ends when its steps are used up, so it makes the long runs.
var polling = graph{"polling", map[string]node{
	"start": {failShare: 0.4, next: []string{"start", "fetch"}, onFailure: "start"},
	"fetch": {failShare: 0.7, next: []string{"start"}, onFailure: "start"},
}}

// happening is an event before it has an id, a seq and a time.
type happening struct{ eventType, payload string }

// walk runs a graph for at most some steps. Every text in its payloads holds
// secret, by which a copy that outlives an erasure is found.
func (g graph) walk(d dice, secret string, steps int) []happening {
	events := []happening{{wire.RunStarted, fmt.Sprintf(`{"workflowId":"%s %s"}`, g.name, secret)}}
	status := wire.Cancelled
	for at := "start"; steps > 0 && status == wire.Cancelled; steps-- {
		n := g.nodes[at]
		fields := fmt.Sprintf(`"nodeId":"%s %s","target":"https://%s/%[2]s"`, at, secret, pick(d, "a.example", "a.example", "b.example", deniedHost))
		events = append(events, happening{wire.NodeStarted, "{" + fields + "}"})
		if d.chance(n.failShare) {
			events = append(events, happening{wire.NodeFailed, fmt.Sprintf(`{%s,"error":"refusal %d %s"}`, fields, len(events), secret)})
			if at = n.onFailure; at == "" {
				status = wire.Failed
			}
			continue
		}
		tokens := fmt.Sprintf(`,"tokens":%s,"model":"model %d"`, worths[len(events)%len(worths)].spelled, len(events)%3)
		events = append(events, happening{wire.NodeFinished, "{" + fields + tokens + `,"order":9007199254740995,"price":12.50,"note":"<ร้าน>\ud800"}`})
		if len(n.next) == 0 {
			status = wire.Succeeded
		} else {
			at = pick(d, n.next...)
		}
	}
	if d.chance(0.15) {
		return events // The app never finished it.
	}
	return append(events, happening{wire.RunFinished, fmt.Sprintf(`{"status":%q}`, status)})
}
