// Package event is a run event as the service holds it, and the rule for which
// of a run's events are missing.
package event

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// The instants that RFC 3339 can spell in UTC: the years 0000 to 9999.
const (
	MinMillis = -62167219200000
	MaxMillis = 253402300799999
)

// Event is a valid event. All but its payload is kept for ever.
type Event struct {
	ID      uuid.UUID
	Seq     int
	Type    string
	Millis  int64       // The device's clock, since 1970.
	Outcome wire.Status // Of a RunFinished. Kept apart so that it outlives the payload.
	Payload rawjson.Value
	// Imported is true if its first arrival was by the import route. Such an
	// event is not billed by month received, and sends no webhook.
	Imported bool
}

// Wire returns the event in upload shape.
func (e Event) Wire(runID string) wire.Event {
	return wire.Event{
		ID: e.ID.String(), RunID: runID, Seq: e.Seq, Type: e.Type,
		OccurredAt: FormatMillis(e.Millis), Payload: json.RawMessage(e.Payload),
	}
}

// FormatMillis spells an instant as the API does.
func FormatMillis(millis int64) string { return wire.FormatTime(time.UnixMilli(millis)) }
