// Package meter says what a meter is, and what one row adds to it. It does no I/O.
//
// A row becomes a tally (package tally). Tallies are stored in ledgers (package
// ledger), and package report reads those as an answer.
package meter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// The sources that are not a kind of record.
const (
	Events = wire.KindEvent
	Runs   = "run"
)

// Aggregate is what a meter works out for each group.
type Aggregate string

// The aggregates.
const (
	Count       Aggregate = "count"
	Sum         Aggregate = "sum"
	Avg         Aggregate = "avg"
	Min         Aggregate = "min"
	Max         Aggregate = "max"
	Unique      Aggregate = "unique"
	Latest      Aggregate = "latest"
	Percentiles Aggregate = "percentiles"
)

var aggregates = []Aggregate{Count, Sum, Avg, Min, Max, Unique, Latest, Percentiles}

// Clock says which time dates a row.
type Clock string

// The clocks.
const (
	Occurred Clock = "occurred" // The device's.
	Received Clock = "received" // The service's, when it first stored an event.
)

// Limits of one definition.
const (
	maxDefinitionBytes = 4 << 10
	maxGroupPaths      = 4
	maxConditions      = 8
	maxPathChars       = 200
)

// Definition is a meter as an admin declares it.
type Definition struct {
	Source    string                   `json:"source"`
	Where     map[Path]json.RawMessage `json:"where,omitempty"`
	Each      Path                     `json:"each,omitempty"`
	Aggregate Aggregate                `json:"aggregate"`
	Value     Path                     `json:"value,omitempty"`
	Times     Path                     `json:"times,omitempty"`
	By        []Path                   `json:"by,omitempty"`
	Time      Clock                    `json:"time,omitempty"`
}

// Path is the names that lead to a value in a row, joined by dots.
type Path string

// Names splits the path.
func (p Path) Names() []string { return strings.Split(string(p), ".") }

// within reports whether the path is another, or leads into it.
func (p Path) within(outer Path) bool {
	return p == outer || strings.HasPrefix(string(p), string(outer)+".")
}

// FieldError is a mistake in one field of a definition.
type FieldError struct{ Field, Problem string }

func (e *FieldError) Error() string { return e.Field + " " + e.Problem }

func fieldError(field, format string, args ...any) error {
	return &FieldError{field, fmt.Sprintf(format, args...)}
}

// fieldNames lists the members that a definition may have.
var fieldNames = []string{"source", "where", "each", "aggregate", "value", "times", "by", "time"}

// Parse reads and checks a definition. It does not know whether its source is a declared kind.
func Parse(object rawjson.Value) (Definition, error) {
	var d Definition
	if !object.IsObject() || len(object) > maxDefinitionBytes {
		return d, fmt.Errorf("a meter is one object of at most %d bytes", maxDefinitionBytes)
	}
	var seen []string
	for key, value := range object.Members() {
		name := string(key.Unquoted())
		if slices.Contains(seen, name) {
			return d, fieldError(name, "is given twice")
		}
		if err := d.set(name, value); err != nil {
			return d, err
		}
		seen = append(seen, name)
	}
	if d.Time == Occurred {
		d.Time = ""
	}
	return d, cmp.Or(d.checkSource(), d.checkAggregate(), d.checkPaths(), d.checkWhere())
}

func (d *Definition) set(name string, value rawjson.Value) error {
	var err error
	takes := "text"
	switch name {
	case "source":
		err = json.Unmarshal(value, &d.Source)
	case "where":
		err, takes = json.Unmarshal(value, &d.Where), "an object of paths, each with a value or a list of values"
	case "each":
		err = json.Unmarshal(value, &d.Each)
	case "aggregate":
		err = json.Unmarshal(value, &d.Aggregate)
	case "value":
		err = json.Unmarshal(value, &d.Value)
	case "times":
		err = json.Unmarshal(value, &d.Times)
	case "by":
		err, takes = json.Unmarshal(value, &d.By), "a list of paths"
	case "time":
		err = json.Unmarshal(value, &d.Time)
	default:
		return fieldError(fmt.Sprintf("%.100s", name), "is not a field of a meter, which has %s", strings.Join(fieldNames, ", "))
	}
	if err != nil {
		return fieldError(name, "must be %s", takes)
	}
	return nil
}

func (d Definition) checkSource() error {
	switch {
	case !wire.ValidName(d.Source):
		return fieldError("source", "must be event, run or the name of a kind of record")
	case d.Time != "" && d.Time != Received:
		return fieldError("time", "must be occurred or received")
	case d.Time == Received && d.Source != Events:
		return fieldError("time", "can be received only if the source is event")
	}
	return nil
}

func (d Definition) checkAggregate() error {
	switch {
	case !slices.Contains(aggregates, d.Aggregate):
		return fieldError("aggregate", "must be one of %s", aggregates)
	case d.Aggregate == Count && d.Value != "":
		return fieldError("value", "has no use with count; leave it out, or choose sum")
	case d.Aggregate != Count && d.Value == "":
		return fieldError("value", "is missing; %s needs the path of a value", d.Aggregate)
	case d.Times != "" && (d.Aggregate == Count || d.Aggregate == Unique):
		return fieldError("times", "has no use with %s", d.Aggregate)
	}
	return nil
}

func (d Definition) checkPaths() error {
	if len(d.By) > maxGroupPaths {
		return fieldError("by", "has %d paths; the limit is %d", len(d.By), maxGroupPaths)
	}
	for i, path := range d.By {
		if slices.Contains(d.By[:i], path) {
			return fieldError("by", "has %s twice", path)
		}
	}
	for _, use := range d.uses() {
		if err := d.checkPath(use.path); err != nil {
			return fieldError(use.field, "has the path %.200q, %v", use.path, err)
		}
	}
	switch {
	case d.Each != "" && (d.Source == Runs || d.Source == Events && !d.Each.within(payload)):
		return fieldError("each", "must lead to a list, and %s is none", d.Each)
	case d.IsNumeric() && d.isText(d.Value):
		return fieldError("value", "must lead to a number, and %s is none", d.Value)
	case d.isText(d.Times):
		return fieldError("times", "must lead to a number, and %s is none", d.Times)
	}
	return nil
}

// isText reports whether a path leads to a value that the service knows to be a word.
func (d Definition) isText(path Path) bool {
	return d.Source == Events && path == "type" || d.Source == Runs && path == "status"
}

// IsNumeric reports whether the meter's value is a number.
func (d Definition) IsNumeric() bool { return d.Aggregate != Count && d.Aggregate != Unique }

const (
	payload Path = "payload"
	// WorkflowID is the one field of a run that comes from a payload.
	WorkflowID Path = "workflowId"
)

func (d Definition) checkPath(path Path) error {
	switch {
	case utf8.RuneCountInString(string(path)) > maxPathChars || slices.Contains(path.Names(), ""):
		return fmt.Errorf("but a path is names joined by dots, with at most %d characters", maxPathChars)
	case strings.ContainsAny(string(path), ",[]$*") || strings.TrimSpace(string(path)) != string(path):
		return errors.New("but a path is only names joined by dots; use each for the items of a list")
	case d.Source == Events && path != "type" && path != "runId" && !strings.HasPrefix(string(path), "payload."):
		return errors.New("but an event has only type, runId and the fields of its payload, such as payload.tokens")
	case d.Source == Runs && !slices.Contains([]Path{WorkflowID, "status", "eventCount", "seconds"}, path):
		return errors.New("but a run has only workflowId, status, eventCount and seconds")
	}
	return nil
}

func (d Definition) checkWhere() error {
	if len(d.Where) > maxConditions {
		return fieldError("where", "has %d paths; the limit is %d", len(d.Where), maxConditions)
	}
	for _, path := range slices.Sorted(maps.Keys(d.Where)) {
		values := wanted(rawjson.Value(d.Where[path]))
		if len(values) == 0 || slices.ContainsFunc(values, func(v rawjson.Value) bool { return v.IsObject() || v.IsArray() }) {
			return fieldError("where", "must give %s a value or a list of values; it cannot compare in any other way", path)
		}
	}
	return nil
}

// wanted lists the values that a condition accepts.
func wanted(condition rawjson.Value) []rawjson.Value {
	if condition.IsArray() {
		return slices.Collect(condition.Elements())
	}
	return []rawjson.Value{condition}
}

// use is a path, and the field of the definition that has it.
type use struct {
	field string
	path  Path
}

func (d Definition) uses() []use {
	all := slices.DeleteFunc([]use{{"each", d.Each}, {"value", d.Value}, {"times", d.Times}}, func(u use) bool { return u.path == "" })
	for _, path := range slices.Sorted(maps.Keys(d.Where)) {
		all = append(all, use{"where", path})
	}
	for _, path := range d.By {
		all = append(all, use{"by", path})
	}
	return all
}

// Paths lists every path that the meter reads.
func (d Definition) Paths() (paths []Path) {
	for _, u := range d.uses() {
		paths = append(paths, u.path)
	}
	return paths
}

// Reads reports whether the meter reads a value or a part of it. If withGroups is false, `by` is left out.
func (d Definition) Reads(path Path, withGroups bool) bool {
	return slices.ContainsFunc(d.uses(), func(u use) bool { return u.path.within(path) && (withGroups || u.field != "by") })
}

// JSON returns the definition in one spelling, by which two can be compared.
func (d Definition) JSON() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(d) // It has only text, and JSON that was checked.
	return bytes.TrimSpace(out.Bytes())
}
