package entry

import (
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// Matches reports whether a queued body is the same row as e, perhaps spelled as
// a database or an export would spell it. docs/protocol.md states the rule.
func (e Entry) Matches(queued []byte) bool {
	other, err := Parse(e.Kind, queued)
	if err != nil || Fold(e.Kind, e.ID) != Fold(e.Kind, other.ID) {
		return false
	}
	ours, theirs := e.members(), other.members()
	return len(ours) == len(theirs) && !slices.ContainsFunc(slices.Collect(maps.Keys(ours)), func(name string) bool {
		return !slices.EqualFunc(ours[name], theirs[name], func(a, b rawjson.Value) bool {
			return sameValue(a, b) || name == timeField(e.Kind) && sameTime(a, b)
		})
	})
}

// members returns the values of a row's members, but for its id and any nulls.
// A name that is repeated has several.
func (e Entry) members() map[string][]rawjson.Value {
	members := map[string][]rawjson.Value{}
	for key, value := range rawjson.Value(e.Body).Members() {
		if name := string(key.Unquoted()); name != idField(e.Kind) && !value.Absent() {
			members[name] = append(members[name], value)
		}
	}
	return members
}

// sameValue compares as JSON, except that a number equals a string that spells it.
func sameValue(a, b rawjson.Value) bool {
	if b.IsNumber() {
		a, b = b, a
	}
	if a.IsNumber() && b.IsString() && b.Embedded().IsNumber() {
		b = b.Embedded()
	}
	return rawjson.Equal(a, b)
}

func sameTime(a, b rawjson.Value) bool {
	x, xKnown := readTime(a)
	y, yKnown := readTime(b)
	return xKnown && yKnown && x == y
}
