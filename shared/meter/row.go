package meter

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Row is an event, a run or a record as meters see it.
type Row interface {
	// field returns one of its top-level values.
	field(name string) rawjson.Value
	// millis dates it, or returns false if it has no such time.
	millis(Clock) (int64, bool)
	// order sorts rows of one instant, for Latest.
	order() (name string, seq int)
	// lacksPayload reports whether it is an event whose payload has been erased or has expired.
	lacksPayload() bool
}

// Event is the row of an event.
type Event struct {
	*event.Event
	RunID       string
	Arrived     int64 // In milliseconds.
	PayloadGone bool
}

func (e Event) field(name string) rawjson.Value {
	switch name {
	case "type":
		return quoted(e.Type)
	case "runId":
		return quoted(e.RunID)
	}
	return e.Payload
}

func (e Event) millis(clock Clock) (int64, bool) {
	if clock == Received {
		return e.Arrived, !e.Imported
	}
	return e.Millis, true
}

func (e Event) order() (string, int) { return e.RunID, e.Seq }
func (e Event) lacksPayload() bool   { return e.PayloadGone }

// Run is the row of a finished run.
type Run struct {
	ID, WorkflowID    string
	Status            wire.Status
	Events            int
	Started, Finished int64 // In milliseconds.
}

func (r Run) field(name string) rawjson.Value {
	switch name {
	case "status":
		return quoted(string(r.Status))
	case "eventCount":
		return rawjson.Value(strconv.Itoa(r.Events))
	case "seconds":
		return fmt.Appendf(nil, "%de-3", r.Finished-r.Started)
	}
	if r.WorkflowID == "" {
		return nil
	}
	return quoted(r.WorkflowID)
}

func (r Run) millis(Clock) (int64, bool) { return r.Started, true }
func (r Run) order() (string, int)       { return r.ID, 0 }
func (r Run) lacksPayload() bool         { return false }

// Record is the row of a record.
type Record struct {
	JSON            rawjson.Value
	Branch, LocalID string
	Occurred        int64 // In milliseconds.
}

func (r Record) field(name string) rawjson.Value {
	if name == "branch" {
		return quoted(r.Branch)
	}
	return r.JSON.Get(name)
}

func (r Record) millis(Clock) (int64, bool) { return r.Occurred, true }
func (r Record) order() (string, int)       { return r.LocalID, 0 }
func (r Record) lacksPayload() bool         { return false }

var stringEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quoted returns a value whose Unquoted is text. It runs for every event and meter, where json.Marshal is too slow.
func quoted(text string) rawjson.Value { return rawjson.Value(`"` + stringEscaper.Replace(text) + `"`) }

// maxOrderBytes is how much of an id sorts rows of one instant. It keeps a key within its limit.
const maxOrderBytes = 136

// latestFirst returns bytes that sort rows from the latest to the earliest, and end by themselves.
func latestFirst(row Row, millis int64, item int) string {
	name, seq := row.order()
	out := binary.BigEndian.AppendUint64(nil, uint64(millis-event.MinMillis))[1:] //nolint:gosec // No row is earlier.
	text := tally.Text(name)
	out = append(append(out, text[1:min(len(text)-1, maxOrderBytes)]...), 0)
	out = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(out, uint32(seq)), uint32(item)) //nolint:gosec // Both are small.
	for i := range out {
		out[i] = ^out[i]
	}
	return string(out)
}

// cutLatestFirst returns what follows the bytes that latestFirst made.
func cutLatestFirst(detail string) string {
	const timeBytes, numberBytes = 7, 8
	_, rest, _ := strings.Cut(detail[min(timeBytes, len(detail)):], "\xff")
	return rest[min(numberBytes, len(rest)):]
}
