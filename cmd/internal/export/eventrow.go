package export

import (
	"cmp"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/runs/bulk"
)

// eventRow is a row of the table of events.
type eventRow struct {
	bulk.Event
	occurred, received time.Time
	payload            rawjson.Value
}

func newEventRow(e bulk.Event) (eventRow, error) {
	occurred, occurredErr := time.Parse(time.RFC3339, e.OccurredAt)
	received, receivedErr := time.Parse(time.RFC3339, e.ReceivedAt)
	payload, payloadErr := compact(e.Payload)
	return eventRow{e, occurred, received, payload}, cmp.Or(occurredErr, receivedErr, payloadErr)
}

var eventColumns = []column[eventRow]{
	textColumn("account", func(r *eventRow) string { return r.Account }),
	textColumn("runId", func(r *eventRow) string { return r.RunID }),
	textColumn("id", func(r *eventRow) string { return r.ID }),
	intColumn("seq", func(r *eventRow) int64 { return int64(r.Seq) }),
	textColumn("type", func(r *eventRow) string { return r.Type }),
	timeColumn("occurredAt", func(r *eventRow) int64 { return r.occurred.UnixMilli() }),
	timeColumn("receivedAt", func(r *eventRow) int64 { return r.received.UnixMilli() }),
	optionalText("workflowId", func(r *eventRow) string { return r.WorkflowID }),
	optionalText("nodeId", func(r *eventRow) string { return textOf(r.payload.Get("nodeId")) }),
	optionalText("nodeType", func(r *eventRow) string { return textOf(r.payload.Get("nodeType")) }),
	optionalText("error", func(r *eventRow) string { return textOf(event.ErrorOf(r.payload)) }),
	optionalText("status", func(r *eventRow) string { return string(r.Status) }),
	optionalText("payload", func(r *eventRow) string { return string(r.payload) }),
	boolColumn("imported", func(r *eventRow) bool { return r.Imported }),
}

func compact(json []byte) (rawjson.Value, error) {
	if len(json) == 0 {
		return nil, nil
	}
	return rawjson.Compact(json)
}
