package syncpage

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

const (
	// maxBodyBytes is the longest row that is shown whole and can be corrected.
	// It is four times what the service accepts, and a phone still edits it.
	maxBodyBytes = 1 << 20
	// maxLabelBytes bounds each text of a list. An invalid value may be megabytes.
	maxLabelBytes = 600
	// maxIndentWork bounds length times depth, by which indenting grows a row.
	maxIndentWork = 2 << 20
)

// rowView is a row as a list shows it.
type rowView struct {
	outbox.Row
	Title string `json:"title"`
	Gist  string `json:"gist"`
	// OccurredAt is the row's own time, for the browser to show in its zone. One
	// that cannot be read is in Gist, as it is written.
	OccurredAt time.Time `json:"occurredAt,omitzero"`
	explanation
	// WaitsForPerson rows can be corrected, but keep their id if they MayBeHeld by the service.
	WaitsForPerson bool `json:"waitsForPerson"`
	MayBeHeld      bool `json:"mayBeHeld"`
}

// rowDetail is what a person sees after opening a row.
type rowDetail struct {
	Row     rowView       `json:"row"`
	Body    string        `json:"body"`
	Whole   bool          `json:"whole"` // Whether Body is all of it.
	History []outbox.Note `json:"history"`
	Fields  []field       `json:"fields,omitempty"` // For the correction form.
}

func (p page) viewRows(rows []outbox.Row) []rowView {
	views := make([]rowView, len(rows))
	for i, row := range rows {
		views[i] = p.viewRow(row)
	}
	return views
}

func (p page) viewRow(row outbox.Row) rowView {
	row.ID, row.RunID, row.Error = label(row.ID), label(row.RunID), label(row.Error)
	view := rowView{Row: row, explanation: p.explainRow(row), WaitsForPerson: row.Detail == policy.Rejected, MayBeHeld: row.MayBeHeld}
	body := membersOf(row.Body)
	timeName := "occurred_at"
	if row.Kind == outbox.Event {
		timeName = "occurredAt"
	}
	view.OccurredAt = timeOf(rawjson.Value(body[timeName]))
	view.Title = kindName(row.Kind) + " " + row.ID
	switch row.Kind {
	case outbox.Sale:
		view.Gist = body.say("Total ", "total")
	case outbox.StockMovement:
		view.Gist = phrase(body.say("Product ", "product_id"), body.say("quantity ", "quantity"), body.say("", "reason"))
	case outbox.Event:
		payload := membersOf(body["payload"])
		view.Title = "Event"
		if row.Seq >= 0 {
			view.Title += " " + strconv.Itoa(row.Seq)
		}
		view.Title += body.say(": ", "type")
		view.Gist = phrase(body.say("Run ", "runId"), payload.say("workflow ", "workflowId"), payload.say("step ", "nodeId"),
			payload.say("", "status"), payload.say("error: ", "error"))
	default:
		view.Gist = gistOfRecord(row)
	}
	if view.OccurredAt.IsZero() {
		view.Gist = phrase(view.Gist, body.say("", timeName))
	}
	return view
}

// kindName turns "cash-count" into "Cash count".
func kindName(kind outbox.Kind) string {
	words := strings.ReplaceAll(string(kind), "-", " ")
	first := min(1, len(words))
	return strings.ToUpper(words[:first]) + words[first:]
}

// gistFields is how many of a declared kind's own fields a list shows.
const gistFields = 3

// gistOfRecord names a record's first simple fields, after its id and time.
func gistOfRecord(row outbox.Row) string {
	var parts []string
	if len(row.Body) <= maxBodyBytes {
		for _, f := range formFields(row) {
			if !f.Required && f.Value != "" && len(parts) < gistFields {
				parts = append(parts, f.Label+": "+f.Value)
			}
		}
	}
	return phrase(parts...)
}

// timeOf reads RFC 3339 text or milliseconds since 1970, and gives the zero time for anything else.
func timeOf(value rawjson.Value) time.Time {
	const lastYear = 9999 // JSON can hold no later time.
	at, _ := time.Parse(time.RFC3339, string(value.Unquoted()))
	if millis, ok := value.Whole(); ok {
		at = time.UnixMilli(millis)
	}
	if at = at.UTC(); at.Year() < 1 || at.Year() > lastYear {
		return time.Time{}
	}
	return at
}

func (p page) viewDetail(row outbox.Row, history []outbox.Note) rowDetail {
	for i, note := range history {
		history[i].OldID, history[i].OldBody = label(note.OldID), cut(note.OldBody, maxBodyBytes)
	}
	detail := rowDetail{Row: p.viewRow(row), Body: cut(string(row.Body), maxBodyBytes), Whole: len(row.Body) <= maxBodyBytes, History: history}
	if detail.Whole && detail.Row.WaitsForPerson {
		detail.Fields = formFields(row)
	}
	if detail.Whole {
		detail.Body = indented(row.Body)
	}
	return detail
}

// indented returns JSON laid out for reading, or as it is if it is damaged or would grow too much.
func indented(body []byte) string {
	deepest := int64(bytes.Count(body, []byte("{")) + bytes.Count(body, []byte("[")))
	var out bytes.Buffer
	if deepest*int64(len(body)) > maxIndentWork || json.Indent(&out, body, "", "  ") != nil {
		return string(body)
	}
	return out.String()
}

// members are the fields of a JSON object, as they were written.
type members map[string]json.RawMessage

func membersOf(object []byte) (m members) {
	if len(object) <= maxBodyBytes {
		_ = json.Unmarshal(object, &m) // A damaged row is still listed, by its id.
	}
	return m
}

// say returns a member's value after a prefix, or nothing if it is absent.
func (m members) say(prefix, name string) string {
	var text string
	if json.Unmarshal(m[name], &text) != nil {
		text = string(m[name]) // A number keeps its digits.
	}
	if text == "" {
		return ""
	}
	return prefix + label(text)
}

func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func label(text string) string { return cut(text, maxLabelBytes) }

func cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
