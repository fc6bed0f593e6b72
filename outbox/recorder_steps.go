package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Node is one step of a workflow.
type Node struct {
	ID     string `json:"nodeId"`
	Type   string `json:"nodeType,omitempty"`
	Target string `json:"target,omitempty"`

	payload string
}

// With returns the step with a JSON object, whose members go into the payload
// of its event. The recorder's own members replace any of the same names, but
// for durationMs.
func (n Node) With(payload json.RawMessage) Node {
	n.payload = string(payload)
	return n
}

// stepPayload is the members that the recorder writes for a step.
type stepPayload struct {
	Node
	Error *string `json:"error,omitempty"`
}

// NodeStarted records that a step began.
func (r *Recorder) NodeStarted(ctx context.Context, node Node) error {
	return r.recordStep(ctx, wire.NodeStarted, stepPayload{Node: node})
}

// NodeFinished records that a step succeeded. If its start was recorded, the
// payload has the time since then as durationMs, even across a restart.
func (r *Recorder) NodeFinished(ctx context.Context, node Node) error {
	return r.recordStep(ctx, wire.NodeFinished, stepPayload{Node: node})
}

// NodeFailed records that a step failed, and why. It adds durationMs as [Recorder.NodeFinished] does.
func (r *Recorder) NodeFailed(ctx context.Context, node Node, reason string) error {
	return r.recordStep(ctx, wire.NodeFailed, stepPayload{node, &reason})
}

func (r *Recorder) recordStep(ctx context.Context, eventType string, step stepPayload) error {
	err := r.box.queue.Offer(ctx, func(db *queue.DB) error {
		payload := rawjson.Value(bytes.TrimSpace(entry.Marshal(step)))
		if step.payload != "" {
			given, err := entry.ParseObject([]byte(step.payload))
			if err != nil {
				return wrap(err, "the step's payload")
			}
			payload = addMembers(payload, given)
		}
		duration, err := r.timeStep(db, eventType, step.ID)
		if err != nil {
			return err
		}
		if duration >= 0 {
			payload = addMembers(payload, fmt.Appendf(nil, `{"durationMs":%d}`, duration))
		}
		return r.append(db, eventType, json.RawMessage(payload))
	})
	return wrap(err, "record %s in run %q", eventType, r.runID)
}

// timeStep notes a step's start, or returns how long it took. The duration is
// negative if there is none to record.
func (r *Recorder) timeStep(db *queue.DB, eventType, nodeID string) (duration int64, err error) {
	if eventType == wire.NodeStarted {
		return -1, db.OpenStep(r.runID, nodeID)
	}
	return db.CloseStep(r.runID, nodeID)
}

// addMembers returns an object, which must not be empty, with the members of
// another whose names it lacks. Values keep their spelling.
func addMembers(object, more rawjson.Value) rawjson.Value {
	merged := bytes.Clone(object[:len(object)-1])
	for key, value := range more.Members() {
		if len(object.Get(string(key.Unquoted()))) == 0 {
			merged = fmt.Appendf(merged, ",%s:%s", key, value)
		}
	}
	return append(merged, '}')
}
