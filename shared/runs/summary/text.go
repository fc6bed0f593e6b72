package summary

import (
	"strings"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const maxTextBytes = 1 << 10

// Text is all that a State takes from payloads, kept apart so that erasure and
// expiry can drop it whole.
type Text struct {
	Workflow *quote  `cbor:"1,keyasint,omitempty"` // From the lowest RunStarted.
	Failure  *quote  `cbor:"2,keyasint,omitempty"` // From the highest NodeFailed.
	Denied   *quote  `cbor:"3,keyasint,omitempty"` // From the lowest node event with a denied target.
	Repeats  repeats `cbor:"4,keyasint"`
	// EarlierFailures has the latest failure of each of some other nodes than Failure's, latest first.
	EarlierFailures []quote `cbor:"5,keyasint,omitempty"`
	// Finishes has the seq of each node's last NodeFinished, by nodeHash. See Trim.
	Finishes map[uint32]int `cbor:"6,keyasint,omitempty"`
	// Ending is from the highest RunFinished.
	Ending *ending `cbor:"7,keyasint,omitempty"`
}

// ending is what a RunFinished said beyond its outcome.
type ending struct {
	Seq    int    `cbor:"1,keyasint"`
	Status string `cbor:"2,keyasint,omitempty"` // The device's word, unless it is the outcome's own name.
	Error  string `cbor:"3,keyasint,omitempty"`
	NodeID string `cbor:"4,keyasint,omitempty"`
}

type quote struct {
	Seq    int    `cbor:"1,keyasint"`
	Text   string `cbor:"2,keyasint,omitempty"`
	NodeID string `cbor:"3,keyasint,omitempty"`
}

// Apply folds in an event's payload.
func (t *Text) Apply(e event.Event, rules Rules) {
	switch e.Type {
	case wire.RunStarted:
		if t.Workflow == nil || e.Seq < t.Workflow.Seq {
			t.Workflow = &quote{Seq: e.Seq, Text: Field(e.Payload, "workflowId")}
		}
	case wire.NodeStarted, wire.NodeFinished, wire.NodeFailed:
		t.applyNode(e, rules)
	case wire.RunFinished:
		if t.Ending == nil || e.Seq > t.Ending.Seq {
			t.Ending = &ending{Seq: e.Seq, Error: ErrorText(e.Payload), NodeID: Field(e.Payload, "nodeId")}
			if status := Field(e.Payload, "status"); status != string(e.Outcome) {
				t.Ending.Status = status
			}
		}
	}
}

func (t *Text) applyNode(e event.Event, rules Rules) {
	nodeID := Field(e.Payload, "nodeId")
	if nodeID != "" {
		hash := nodeHash(nodeID)
		t.Repeats.add(nodeID, hash, e.Type == wire.NodeStarted)
		if e.Type == wire.NodeFinished {
			t.addFinish(hash, e.Seq)
		}
	}
	if e.Type == wire.NodeFailed {
		t.addFailure(quote{e.Seq, ErrorText(e.Payload), nodeID})
	}
	if len(rules.DenyTargets) > 0 && (t.Denied == nil || e.Seq < t.Denied.Seq) {
		// Matched whole, or padding a target past the cut would hide it.
		if rules.denies(string(e.Payload.Get("target").Unquoted())) {
			t.Denied = &quote{Seq: e.Seq, Text: Field(e.Payload, "target")}
		}
	}
}

// Field returns a payload's string or integer field as text, cut at 1 KB between
// characters. A field that is missing or of another type is "".
func Field(payload rawjson.Value, name string) string {
	return shortened(payload.Get(name).IntegerAsText())
}

// ErrorText returns the reason for a failure that a payload gives, cut as Field cuts it.
func ErrorText(payload rawjson.Value) string { return shortened(event.ErrorOf(payload)) }

func shortened(value rawjson.Value) string {
	text := strings.ToValidUTF8(string(value.Unquoted()), "\uFFFD")
	if len(text) > maxTextBytes {
		return strings.Clone(strings.ToValidUTF8(text[:maxTextBytes], ""))
	}
	return text
}
