// Package rawjson reads JSON without re-spelling it. Decoding into Go values
// loses repeated keys, large numbers and lone surrogates, and takes fifty times
// the memory, so payloads are only ever walked as bytes.
package rawjson

import (
	"bytes"
	"iter"
)

// Value is one valid JSON value with no whitespace, as Compact returns it and
// as every part of it is. The empty Value is an absent one.
type Value []byte

// Absent reports whether v is missing or null.
func (v Value) Absent() bool { return len(v) == 0 || v[0] == 'n' }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return len(v) > 0 && v[0] == '{' }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return len(v) > 0 && v[0] == '[' }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return len(v) > 0 && v[0] == '"' }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool { return len(v) > 0 && (v[0] == '-' || v[0] >= '0' && v[0] <= '9') }

// Members yields an object's keys and values in order, and nothing for any other value.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for i := 1; v.IsObject() && i < len(v)-1; {
			colon := stringEnd(v, i)
			end, _ := valueEnd(v, colon+1)
			if !yield(v[i:colon], v[colon+1:end]) {
				return
			}
			i = end + 1
		}
	}
}

// Elements yields an array's values in order, and nothing for any other value.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := 1; v.IsArray() && i < len(v)-1; {
			end, _ := valueEnd(v, i)
			if !yield(v[i:end]) {
				return
			}
			i = end + 1
		}
	}
}

// Get returns an object's last member of that name, as most decoders would.
func (v Value) Get(name string) Value {
	var found Value
	for key, value := range v.Members() {
		if string(key.Unquoted()) == name {
			found = value
		}
	}
	return found
}

// DeeperThan reports whether v nests objects and arrays more than limit levels.
func (v Value) DeeperThan(limit int) bool {
	if len(v) <= 2*limit || bytes.Count(v, []byte("{"))+bytes.Count(v, []byte("[")) <= limit {
		return false
	}
	_, depth := valueEnd(v, 0)
	return depth > limit
}

// valueEnd finds the end of the value that starts at i, and how deep it goes.
func valueEnd(data []byte, i int) (end, maxDepth int) {
	for depth := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = stringEnd(data, i) - 1
		case '{', '[':
			depth++
			maxDepth = max(maxDepth, depth)
		case '}', ']':
			if depth--; depth < 0 {
				return i, maxDepth
			}
		case ',':
			if depth == 0 {
				return i, maxDepth
			}
		}
	}
	return len(data), maxDepth
}

// stringEnd finds the position after the string that opens at i.
func stringEnd(data []byte, i int) int {
	for {
		n := bytes.IndexByte(data[i+1:], '"')
		if n < 0 {
			return len(data)
		}
		i += 1 + n
		escaped := false
		for before := i - 1; data[before] == '\\'; before-- {
			escaped = !escaped
		}
		if !escaped {
			return i + 1
		}
	}
}
