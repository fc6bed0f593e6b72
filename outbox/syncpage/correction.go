package syncpage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// fieldType decides a field's input on the page, and how its text becomes JSON.
type fieldType string

const (
	textField    fieldType = "text"
	numberField  fieldType = "number"
	timeField    fieldType = "time"
	booleanField fieldType = "boolean"
)

const (
	// maxFormFields bounds a form. Further fields are edited as JSON.
	maxFormFields = 30
	// maxSuggestedLabelBytes keeps a suggested id within the service's limit.
	maxSuggestedLabelBytes = 100
)

// field is one of a row's simple values, as the correction form shows it.
type field struct {
	Name     string    `json:"name"`
	Label    string    `json:"label"`
	Type     fieldType `json:"type"`
	Required bool      `json:"required"`
	// IsID is true of the fields by which the service tells rows apart.
	IsID  bool   `json:"isId"`
	Value string `json:"value"`
	// Time is the value of a time field, if it can be read.
	Time time.Time `json:"time,omitzero"`
	// AtFault is true if the service's rejection was about this field.
	AtFault bool `json:"atFault"`
	// Suggestion is an unused id, for a row whose own is taken.
	Suggestion string `json:"suggestion,omitempty"`
}

// recordFields are those of every kind of record.
var recordFields = []field{
	{Name: "local_id", Label: "Number", Type: textField, Required: true, IsID: true},
	{Name: "occurred_at", Label: "Date and time", Type: timeField, Required: true},
}

// knownFields are the other fields that the service reads. The form has both sorts even if the row lacks them.
var knownFields = map[outbox.Kind][]field{
	outbox.Sale: {
		{Name: "total", Label: "Total", Type: numberField, Required: true},
	},
	outbox.StockMovement: {
		{Name: "product_id", Label: "Product", Type: textField, Required: true},
		{Name: "quantity", Label: "Quantity", Type: numberField, Required: true},
		{Name: "reason", Label: "Reason", Type: textField, Required: true},
	},
	outbox.Event: {
		{Name: "id", Label: "Event id", Type: textField, Required: true, IsID: true},
		{Name: "runId", Label: "Run", Type: textField, Required: true, IsID: true},
		{Name: "seq", Label: "Place in the run", Type: numberField, Required: true},
		{Name: "type", Label: "Type", Type: textField, Required: true},
		{Name: "occurredAt", Label: "Date and time", Type: timeField, Required: true},
	},
}

// faultyFields names the fields that a rejection's code can be about, for the
// codes that are not "invalid_" and the field's name.
var faultyFields = map[string][]string{
	"invalid_time":    {"occurred_at", "occurredAt"},
	"invalid_id":      {"local_id", "id"},
	"invalid_run_id":  {"runId"},
	"unknown_product": {"product_id"},
}

// formFields returns a row's simple fields, or none if its body is not a JSON object.
func formFields(row outbox.Row) []field {
	body := rawjson.Value(row.Body)
	if !json.Valid(body) || !body.IsObject() {
		return nil
	}
	fields := slices.Clone(knownFields[row.Kind])
	if row.Kind != outbox.Event {
		fields = slices.Concat(recordFields, fields)
	}
	for key, value := range body.Members() {
		name := string(key.Unquoted())
		listed := slices.ContainsFunc(fields, func(f field) bool { return f.Name == name })
		if listed || len(fields) == maxFormFields || len(key)+len(value) > maxLabelBytes {
			continue
		}
		switch {
		case value.IsNumber():
			fields = append(fields, field{Name: name, Label: name, Type: numberField})
		case value.IsString():
			fields = append(fields, field{Name: name, Label: name, Type: textField})
		case string(value) == "true" || string(value) == "false":
			fields = append(fields, field{Name: name, Label: name, Type: booleanField})
		}
	}
	for i := range fields {
		f := &fields[i]
		value := body.Get(f.Name)
		f.Value = plainText(value)
		if f.Type == timeField {
			f.Time = timeOf(value)
		}
		f.AtFault = row.Code == "invalid_"+f.Name || slices.Contains(faultyFields[row.Code], f.Name) && f.Required ||
			row.Code == codeInvalidRecord && strings.Contains(row.Error, strconv.Quote(f.Name))
		if f.Name == "local_id" && f.IsID && row.Code == wire.CodeConflict {
			f.Suggestion = outbox.NewLocalID(strings.TrimSuffix(cut(row.ID, maxSuggestedLabelBytes), "…"))
		}
	}
	return fields
}

// plainText returns a string's content, nothing for null, and any other value as it is written.
func plainText(value rawjson.Value) string {
	switch {
	case value.Absent():
		return ""
	case value.IsString():
		return string(value.Unquoted())
	}
	return string(value)
}

// fieldError is a value that a person must mend. The page shows it at its field.
type fieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (e *fieldError) Error() string { return e.Message }

// corrected returns a row's body with the typed values in place. All that was
// not typed keeps its bytes, and an optional field that was emptied is left out.
func corrected(row outbox.Row, typed map[string]string) (json.RawMessage, error) {
	fields := formFields(row)
	for name := range typed {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.Name == name }) {
			return nil, fmt.Errorf("%w: the form has no field %q", errBadRequest, name)
		}
	}
	body := rawjson.Value(row.Body)
	for _, f := range fields {
		if text, changed := typed[f.Name]; changed {
			value, err := f.encode(strings.TrimSpace(text))
			if err != nil {
				return nil, &fieldError{f.Name, fmt.Sprintf("%s: %v", f.Label, err)}
			}
			body = withMember(body, f.Name, value)
		}
	}
	return json.RawMessage(body), nil
}

// encode turns typed text into JSON, and empty text into nothing.
func (f field) encode(text string) (rawjson.Value, error) {
	switch {
	case text == "" && f.Required:
		return nil, errors.New("this must be filled in")
	case text == "":
		return nil, nil
	case f.Type == numberField:
		return typedNumber(text)
	case f.Type == booleanField:
		return typedBoolean(text)
	case f.Type == timeField:
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return nil, fmt.Errorf("%q is not a date and time, such as 2026-03-01T09:30:00+07:00", label(text))
		}
	}
	return json.Marshal(text)
}

func typedBoolean(text string) (rawjson.Value, error) {
	switch strings.ToLower(text) {
	case "true", "yes":
		return rawjson.Value("true"), nil
	case "false", "no":
		return rawjson.Value("false"), nil
	}
	return nil, fmt.Errorf("%q is neither true nor false", label(text))
}

// typedDecimal is a sign, whole digits, and a point or comma with more digits.
var typedDecimal = regexp.MustCompile(`^([-−+]?)([0-9]*)(?:([.,])([0-9]+))?$`)

// typedNumber takes 12.50 and 12,50 alike, and keeps the digits as typed.
func typedNumber(text string) (rawjson.Value, error) {
	parts := typedDecimal.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[4] == "" {
		return nil, fmt.Errorf("%q is not a number such as 1234.50; leave out symbols, and separators between thousands", label(text))
	}
	sign, whole, separator, fraction := parts[1], strings.TrimLeft(parts[2], "0"), parts[3], parts[4]
	if separator == "," && len(fraction) == 3 && whole != "" && len(whole) <= 3 {
		return nil, fmt.Errorf("%q could mean %s%s or %[2]s.%[3]s; write one of those", text, whole, fraction)
	}
	number := whole
	if whole == "" {
		number = "0"
	}
	if fraction != "" {
		number += "." + fraction
	}
	if sign != "" && sign != "+" {
		number = "-" + number
	}
	return rawjson.Value(number), nil
}

// withMember sets an object's member in its place, or last. An empty value removes it.
func withMember(object rawjson.Value, name string, value rawjson.Value) rawjson.Value {
	var members [][]byte
	toPlace := len(value) > 0
	for key, old := range object.Members() {
		if string(key.Unquoted()) != name {
			members = append(members, slices.Concat(key, rawjson.Value(":"), old))
		} else if toPlace {
			members, toPlace = append(members, slices.Concat(key, rawjson.Value(":"), value)), false
		}
	}
	if toPlace { // Only a known field can be absent, and those have plain names.
		members = append(members, fmt.Appendf(nil, "%q:%s", name, []byte(value)))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// lastKey finds the last key of a JSON text that is cut short.
var lastKey = regexp.MustCompile(`(?s)^.*"([^"\n]{1,64})"\s*:`)

// checkTypedJSON names the line and the field at which typed JSON goes wrong.
func checkTypedJSON(text string) error {
	syntax, isWrong := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !isWrong {
		return nil
	}
	before := text[:max(0, syntax.Offset-1)]
	place := fmt.Sprintf("line %d", 1+strings.Count(before, "\n"))
	if key := lastKey.FindStringSubmatch(before); key != nil {
		place += fmt.Sprintf(", after %q", key[1])
	}
	return fmt.Errorf(`%w at %s: write numbers as 12.50, put text in "quotes", and separate fields with commas`, outbox.ErrUnreadable, place)
}
