// Package catalogfile reads a file of kinds and meters, and applies it to a service.
package catalogfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/counterfoil/counterfoil/shared/catalog/declare"
	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// File is a catalog file that has been checked by itself. Both lists are in the file's order.
type File struct {
	kinds  []kind
	meters []declaredMeter
}

type kind struct {
	name   string
	schema rawjson.Value // Absent if it has none.
}

type declaredMeter struct {
	name string
	meter.Definition
	line int // Of its source.
}

// Read reads YAML or JSON. Its error has every mistake, each with its line.
func Read(input io.Reader) (*File, error) {
	doc, err := readDocument(input)
	if err != nil {
		return nil, err
	}
	if !doc.json.IsObject() {
		return nil, errors.New("line 1: a catalog is a mapping with kinds, meters or both")
	}
	var f File
	var mistakes []error
	for key, section := range doc.json.Members() {
		add := map[string]func(document, string, rawjson.Value) error{"kinds": f.addKind, "meters": f.addMeter}[string(key.Unquoted())]
		switch at := pointer("", key); {
		case add == nil:
			mistakes = append(mistakes, doc.mistake(at, "unknown key %.100s; a catalog has kinds and meters", string(key)))
		case !section.Absent() && !section.IsObject():
			mistakes = append(mistakes, doc.mistake(at, "%s must be a mapping by name, and not a list", key.Unquoted()))
		default:
			for name, value := range section.Members() {
				if err := declare.CheckName(string(name.Unquoted())); err != nil {
					mistakes = append(mistakes, doc.mistake(pointer(at, name), "%v", err))
				} else {
					mistakes = append(mistakes, add(doc, string(name.Unquoted()), value))
				}
			}
		}
	}
	if err := errors.Join(mistakes...); err != nil || len(f.kinds)+len(f.meters) == 0 {
		return nil, cmp.Or(err, errors.New("it declares no kind and no meter"))
	}
	return &f, nil
}

func (f *File) addKind(doc document, name string, value rawjson.Value) error {
	at, text := "/kinds/"+name, value.Get("schema")
	if !value.Absent() && !value.IsObject() {
		return doc.mistake(at, "kind %s must be a mapping with a schema, or {} for none", name)
	}
	for key := range value.Members() {
		if string(key.Unquoted()) != "schema" {
			return doc.mistake(pointer(at, key), "unknown key %.100s in kind %s, which has only schema", string(key), name)
		}
	}
	f.kinds = append(f.kinds, kind{name, text})
	if text.Absent() {
		return nil
	}
	s, err := schema.Compile(text)
	if wrong, ok := errors.AsType[*schema.Error](err); ok {
		return doc.mistake(at+"/schema"+wrong.At, "kind %s: %v", name, err)
	} else if err != nil {
		return doc.mistake(at+"/schema", "kind %s: %v", name, err)
	}
	var mistakes []error
	for _, unknown := range s.Unknown { // JSON Schema passes over these, so a misspelled rule would check nothing.
		mistakes = append(mistakes, doc.mistake(at+"/schema"+unknown, "unknown key at #%.200s in the schema of %s; begin one of your own with x-", unknown, name))
	}
	return errors.Join(mistakes...)
}

func (f *File) addMeter(doc document, name string, value rawjson.Value) error {
	at := "/meters/" + name
	d, err := meter.Parse(value)
	if wrong, ok := errors.AsType[*meter.FieldError](err); ok {
		at += "/" + wrong.Field
	}
	if err != nil {
		return doc.mistake(at, "meter %s: %v", name, err)
	}
	f.meters = append(f.meters, declaredMeter{name, d, doc.line(at + "/source")})
	return nil
}

func (d document) mistake(at, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", d.line(at), fmt.Sprintf(format, args...))
}
