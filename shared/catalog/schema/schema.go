// Package schema checks records against a JSON Schema 2020-12.
//
// It uses no validator library, since those for Go lack what a record needs: exact decimals (with
// floats, 19.99 is no multiple of 0.01), strings read as the number or boolean that the schema asks
// for, and a bound on the work. Its tests compare it with such a library on everything else.
package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// MaxBytes bounds a schema's JSON, without its spaces.
const MaxBytes = 32 << 10

// Schema is ready to check records. It may be shared.
type Schema struct {
	JSON rawjson.Value
	// Unknown has the JSON Pointer of each keyword that JSON Schema does not know, and so passes over.
	Unknown []string
	root    *node
}

// Compile refuses a schema that is invalid, too large, or refers to anything outside itself. text is compact JSON.
func Compile(text rawjson.Value) (*Schema, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the schema is %d bytes; the limit is %d", len(text), MaxBytes)
	}
	if !text.IsObject() {
		return nil, errors.New("the schema must be an object")
	}
	return compile(text)
}

// Check returns why a record fails the schema, or nil. The message holds none of its values.
func (s *Schema) Check(record rawjson.Value) error {
	c := checker{stepsLeft: baseSteps + stepsPerByte*len(record), readsStrings: true}
	failed := c.check(s.root, record, nil)
	switch {
	case c.stepsLeft < 0:
		return errors.New("checking this record against its schema takes too many steps; make the schema simpler or the record smaller")
	case failed != nil:
		return failed
	}
	return nil
}

// Type is a JSON type that a schema can ask for.
type Type string

// The simple types.
const (
	String  Type = "string"
	Number  Type = "number"
	Integer Type = "integer"
	Boolean Type = "boolean"
)

const (
	object Type = "object"
	array  Type = "array"
	null   Type = "null"
)

// Field is a top-level field of which a schema asks for one simple type, or for that or null.
type Field struct {
	Name  string
	Title string // The schema's, or else the name.
	Type  Type
}

// Fields lists the simple fields in the schema's order, without local_id and occurred_at. A nil schema has none.
func (s *Schema) Fields() (fields []Field) {
	if s == nil {
		return nil
	}
	for _, n := range always(s.root) {
		for _, name := range n.propertyOrder {
			t := simpleType(always(n.properties[name]))
			if t == "" || isKey(name) || slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name }) {
				continue
			}
			f := Field{Name: name, Title: n.properties[name].title, Type: t}
			if f.Title == "" {
				f.Title = name
			}
			fields = append(fields, f)
		}
	}
	return fields
}

// isKey reports whether a top-level field is one that every record has.
func isKey(name string) bool { return name == "local_id" || name == "occurred_at" }

// TypeAt returns what the schema asks of the value at a path, looking into the items of any list on the way.
func (s *Schema) TypeAt(path meter.Path) meter.Type {
	at := always(s.root)
	for _, name := range path.Names() {
		var properties, items []*node
		for _, n := range at {
			properties = append(properties, n.properties[name])
		}
		for _, property := range always(properties...) {
			items = append(items, property.items)
		}
		at = slices.DeleteFunc(always(append(properties, items...)...), func(n *node) bool { return slices.Contains(n.types, array) })
	}
	return map[Type]meter.Type{Number: meter.Number, Integer: meter.Number, Boolean: meter.Boolean}[simpleType(at)]
}

// always returns some nodes and all that apply wherever they do, each once. It leaves out nil.
func always(nodes ...*node) (all []*node) {
	seen := map[*node]bool{nil: true}
	for queue := slices.Clone(nodes); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !seen[n] {
			seen[n], all, queue = true, append(all, n), append(queue, n.allOf...)
		}
	}
	return all
}

// simpleType returns the first simple type that one of some nodes asks for, by its type or by its list of values.
func simpleType(nodes []*node) Type {
	for _, n := range nodes {
		types := n.types
		if types == nil && len(n.enums) > 0 {
			types = n.enums[0].types
		}
		types = slices.DeleteFunc(slices.Clone(types), func(t Type) bool { return t == null })
		if len(types) == 1 && types[0] != object && types[0] != array {
			return types[0]
		}
	}
	return ""
}
