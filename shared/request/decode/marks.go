package decode

import (
	"cmp"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Upload decodes a body that has a list of entries, and may name marks.
func Upload[T any](body []byte, decodeEntries func(rawjson.Value) ([]T, error)) (entries []T, marks []string, err error) {
	object, err := Object(body)
	if err != nil {
		return nil, nil, err
	}
	entries, entriesErr := decodeEntries(object)
	marks, marksErr := readMarks(object)
	return entries, marks, cmp.Or(entriesErr, marksErr)
}

// readMarks returns none for a bare record: all its fields are its own.
func readMarks(body rawjson.Value) ([]string, error) {
	listed := body.Get("marks")
	if listed.Absent() || IsBareRecord(body) {
		return nil, nil
	}
	var marks []string
	ok := listed.IsArray()
	for element := range listed.Elements() {
		mark, isMark := shortText(element, wire.MaxMarkChars)
		if marks = append(marks, mark); !isMark || len(marks) > wire.MaxMarks {
			ok = false
			break
		}
	}
	if !ok {
		return nil, apierr.BadRequest("marks is %s; it must list at most %d marks, as acknowledgments gave them", show(listed), wire.MaxMarks)
	}
	return marks, nil
}

// IsBareRecord reports whether a body is one record, and not a list of them.
func IsBareRecord(body rawjson.Value) bool { return !body.Get("local_id").Absent() }
