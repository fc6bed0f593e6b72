package wire

import (
	"encoding/json"
	"strings"
	"time"
)

// The event types that the service understands. It stores and counts any other.
const (
	RunStarted   = "RunStarted"
	NodeStarted  = "NodeStarted"
	NodeFinished = "NodeFinished"
	NodeFailed   = "NodeFailed"
	RunFinished  = "RunFinished"
)

// Status is how a run stands.
type Status string

// A run is Running until a RunFinished gives one of the others.
const (
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	// Finished is a run that ended with a word which the service does not know.
	Finished Status = "finished"
)

// Event is one thing that happened in a run, as uploaded and as read back.
// Encode it with HTML escaping off to keep the payload's spelling.
type Event struct {
	ID         string          `json:"id"`
	RunID      string          `json:"runId"`
	Seq        int             `json:"seq"`
	Type       string          `json:"type"`
	OccurredAt string          `json:"occurredAt"`
	Payload    json.RawMessage `json:"payload,omitempty"`
}

// FormatTime spells a time as the service does: UTC, with three decimals.
func FormatTime(t time.Time) string {
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

const maxRunIDChars = 128

// ValidRunID reports whether a run can have this id.
func ValidRunID(id string) bool {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._:-", r)
	}
	return len(id) <= maxRunIDChars && strings.Trim(id, ".") != "" && !strings.ContainsFunc(id, foreign)
}
