package decode

import (
	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	maxTypeChars = 64

	runIDRule = "1 to 128 of A-Z a-z 0-9 . _ : - (and not only dots)"
	seqRule   = "a whole number from 0 to 100000"
)

// Event is one entry of an upload of run events.
type Event struct {
	SpelledID string
	Rejection *apierr.Error // If set, the rest is not to be used.
	RunID     string
	Event     event.Event
}

// Events decodes the body of events:batchAppend.
func Events(body rawjson.Value) ([]Event, error) {
	raws, err := List(body, "events", wire.MaxEntries)
	if err != nil {
		return nil, err
	}
	entries := make([]Event, len(raws))
	for i, raw := range raws {
		// Most entries are clean, and are read only once.
		if entries[i].decode(raw) != nil {
			entries[i].Rejection = entries[i].decode(respellEvent(raw))
		}
	}
	return entries, nil
}

func (e *Event) decode(raw rawjson.Value) *apierr.Error {
	var id, runID, seq, kind, at, payload rawjson.Value
	rejection := readEntry(raw, field{"id", &id}, field{"runId", &runID}, field{"seq", &seq},
		field{"type", &kind}, field{"occurredAt", &at}, field{"payload", &payload})
	e.SpelledID = spelledID(id)
	if rejection != nil {
		return rejection
	}
	var err error
	if e.Event.ID, err = uuid.Parse(e.SpelledID); err != nil || len(e.SpelledID) != 36 {
		return Wrong("invalid_id", "id", id, "a UUID such as 0b0f6c1e-7f0a-4c57-9d0e-5a2f3c9b8e11")
	}
	if e.RunID = string(runID.Unquoted()); !wire.ValidRunID(e.RunID) {
		return Wrong("invalid_run_id", "runId", runID, "a string of "+runIDRule)
	}
	var ok bool
	if e.Event.Seq, ok = readSeq(seq); !ok {
		return Wrong("invalid_seq", "seq", seq, seqRule)
	}
	if e.Event.Type, ok = shortText(kind, maxTypeChars); !ok {
		return Wrong("invalid_type", "type", kind, "a name of 1 to 64 characters")
	}
	if e.Event.Millis, rejection = instant("occurredAt", at); rejection != nil {
		return rejection
	}
	if !payload.Absent() && !payload.IsObject() {
		return Wrong("invalid_payload", "payload", payload, "a JSON object, or a string that holds one")
	}
	e.Event.Payload = payload
	if e.Event.Type == wire.RunFinished {
		e.Event.Outcome = event.OutcomeOf(payload)
	}
	return nil
}

func readSeq(v rawjson.Value) (int, bool) {
	seq, ok := v.Whole()
	return int(seq), ok && seq >= 0 && seq <= wire.MaxSeq
}

// RunTails decodes the body of runs:check.
func RunTails(body rawjson.Value) ([]wire.RunTail, error) {
	raws, err := List(body, "runs", wire.MaxEntries)
	if err != nil {
		return nil, err
	}
	tails := make([]wire.RunTail, len(raws))
	for i, raw := range raws {
		var runID, lastSeq rawjson.Value
		rejection := readEntry(respellEvent(raw), field{"runId", &runID}, field{"lastSeq", &lastSeq})
		seq, ok := readSeq(lastSeq)
		tails[i] = wire.RunTail{RunID: string(runID.Unquoted()), LastSeq: seq}
		switch {
		case rejection != nil:
		case !wire.ValidRunID(tails[i].RunID):
			rejection = Wrong("", "runId", runID, "a string of "+runIDRule)
		case !ok:
			rejection = Wrong("", "lastSeq", lastSeq, seqRule)
		}
		if rejection != nil {
			return nil, apierr.BadRequest("runs[%d]: %v", i, rejection)
		}
	}
	return tails, nil
}
