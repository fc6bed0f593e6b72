// Package schema checks records against a JSON Schema 2020-12.
package schema

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/rawjson"
)

// MaxBytes bounds a schema's JSON, without its spaces.
const MaxBytes = 32 << 10

// Schema is ready to check records. It may be shared.
type Schema struct {
	JSON     rawjson.Value
	resolved *jsonschema.Resolved
}

// Compile refuses a schema that is invalid, too large, or refers to anything outside itself.
func Compile(text rawjson.Value) (*Schema, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the schema is %d bytes; the limit is %d", len(text), MaxBytes)
	}
	var root jsonschema.Schema
	if err := json.Unmarshal(text, &root); err != nil {
		return nil, fmt.Errorf("the schema is not a JSON Schema: %w", err)
	}
	resolved, err := root.Resolve(nil) // With no loader, nothing is ever fetched.
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	return &Schema{text, resolved}, nil
}

var failure = regexp.MustCompile(`^(?:validating ([^:]*): )+(\w+)`)

// Check returns why a record fails the schema, or nil. The message holds none of its values.
func (s *Schema) Check(record rawjson.Value) error {
	var value any
	err := json.Unmarshal(record, &value)
	if err == nil {
		err = s.resolved.Validate(value)
	}
	if err == nil {
		return nil
	}
	match := append(failure.FindStringSubmatch(err.Error()), "", "", "")
	return fmt.Errorf("%s breaks the schema's rule %s", strings.TrimPrefix(strings.ReplaceAll(match[1], "/properties/", "."), "."), match[2])
}

// TypeAt returns what the schema asks of the value at a path, looking into the items of any list on the way.
func (s *Schema) TypeAt(path meter.Path) meter.Type {
	at := s.JSON
	for _, name := range path.Names() {
		if at = at.Get("properties").Get(name); at.Get("items").IsObject() {
			at = at.Get("items")
		}
	}
	switch string(at.Get("type").Unquoted()) {
	case "number", "integer":
		return meter.Number
	case "boolean":
		return meter.Boolean
	}
	return 0
}
