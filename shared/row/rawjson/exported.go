package rawjson

import (
	"bytes"
	"slices"
	"strconv"
)

// Databases and their drivers have fewer types than JSON. What they export has
// numbers and whole objects inside strings, ids as integers, and 1 for true.
// This file reads those spellings.

// Embedded returns the JSON value that a string holds, such as 7 for "7". It
// returns nil if v is not a string, or if its text is not JSON.
func (v Value) Embedded() Value {
	if !v.IsString() {
		return nil
	}
	inner, _ := Compact(v.Unquoted()) // Text that is not JSON gives nil.
	return inner
}

// IntegerAsText turns an integer of any size into a string: 7 and 7.0 give "7".
// It returns any other value as it is.
func (v Value) IntegerAsText() Value {
	if n, ok := v.Whole(); ok {
		return Value(`"` + strconv.FormatInt(n, 10) + `"`)
	}
	if v.IsNumber() && !bytes.ContainsAny(v, ".eE") { // Too long for int64.
		return Value(`"` + string(v) + `"`)
	}
	return v
}

// Bool reads true and false, and 1 and 0 for them, each in a string or not.
func (v Value) Bool() (value, ok bool) {
	if v.IsString() {
		v = Value(bytes.ToLower(v)).Embedded() // A spreadsheet saves TRUE.
	}
	if n, whole := v.Whole(); whole {
		return n == 1, n == 0 || n == 1
	}
	return string(v) == "true", string(v) == "true" || string(v) == "false"
}

// IsEmpty reports whether v is absent, {} or []. PHP spells an empty object as [].
func (v Value) IsEmpty() bool { return v.Absent() || string(v) == "{}" || string(v) == "[]" }

// Replaced returns a copy of an object in which each member has the value that replace gives it.
func (v Value) Replaced(replace func(name string, value Value) Value) Value {
	if !v.IsObject() {
		return v
	}
	out := append(make([]byte, 0, len(v)), '{')
	for key, value := range v.Members() {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(out, key...), ':')
		out = append(out, replace(string(key.Unquoted()), value)...)
	}
	return append(out, '}')
}

// Alike is Equal for two exports of one database row. At any depth, a value is
// also like a string that holds it, true is like 1, false is like 0, and {} is
// like []. Two strings are alike only if they are equal, since "1.0" and "1" may be ids.
func Alike(a, b Value) bool {
	switch {
	case bytes.Equal(a, b):
		return true
	case a.IsObject() && b.IsObject():
		return slices.EqualFunc(sortedMembers(a), sortedMembers(b), func(x, y member) bool {
			return bytes.Equal(x.name, y.name) && Alike(x.value, y.value)
		})
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(slices.Collect(a.Elements()), slices.Collect(b.Elements()), Alike)
	case a.Absent() || b.Absent():
		return false
	case a.IsString() && !b.IsString():
		inner := a.Embedded()
		return !inner.IsString() && Alike(inner, b)
	case b.IsString() && !a.IsString():
		return Alike(b, a)
	case a.IsString() || a.IsNumber() && b.IsNumber():
		return bytes.Equal(appendCanonical(nil, a), appendCanonical(nil, b))
	}
	x, aIsBool := a.Bool()
	y, bIsBool := b.Bool()
	return aIsBool && bIsBool && x == y || a.IsEmpty() && b.IsEmpty()
}
