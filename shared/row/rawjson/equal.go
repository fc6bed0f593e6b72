package rawjson

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Equal reports whether a and b are the same JSON value: whitespace, key order,
// escapes and the spelling of numbers aside. Repeats of one key keep their
// order. What is not JSON equals only the same bytes.
func Equal(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	x, errX := Compact(a)
	y, errY := Compact(b)
	if errX != nil || errY != nil || x.DeeperThan(deepest-1) || y.DeeperThan(deepest-1) {
		return false
	}
	return bytes.Equal(appendCanonical(nil, x), appendCanonical(nil, y))
}

// Canonical returns bytes that two values share only if they are Equal.
func (v Value) Canonical() string {
	if v.DeeperThan(deepest - 1) {
		return string(v)
	}
	return string(appendCanonical(nil, v))
}

func appendCanonical(out []byte, v Value) []byte {
	switch {
	case v.IsObject():
		out = append(out, '{')
		for _, m := range sortedMembers(v) {
			out = appendCanonical(appendCounted(out, m.name), m.value)
		}
		return append(out, '}')
	case v.IsArray():
		out = append(out, '[')
		for element := range v.Elements() {
			out = appendCanonical(out, element)
		}
		return append(out, ']')
	case v.IsString():
		return appendCounted(out, v.Unquoted())
	case v.IsNumber():
		digits, exponent := v.decimal()
		return append(exponent.Append(append(append(out, digits...), 'e'), 16), ';')
	default:
		return append(out, v...)
	}
}

type member struct {
	name  []byte
	value Value
}

// sortedMembers returns an object's members by name. Repeats of one name keep their order.
func sortedMembers(object Value) []member {
	var members []member
	for key, value := range object.Members() {
		members = append(members, member{key.Unquoted(), value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	return members
}

func appendCounted(out, text []byte) []byte {
	return append(binary.AppendUvarint(append(out, '"'), uint64(len(text))), text...)
}
