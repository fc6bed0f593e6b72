package decode

import (
	"maps"
	"slices"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// DifferingFields names, in order, the fields in which two records with one
// local_id differ. There are none if the records are two spellings of one row.
func (s Shape) DifferingFields(sent, held rawjson.Value) []string {
	a, b := fieldsOf(sent), fieldsOf(held)
	names := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		plain := s.field(name).Plain
		return slices.EqualFunc(a[name], b[name], func(x, y rawjson.Value) bool {
			if plain == nil {
				return rawjson.Alike(x, y)
			}
			return rawjson.Equal(plain(x), plain(y))
		})
	})
}

// fieldsOf returns each field's values: several if its name is repeated, and none if it is null.
func fieldsOf(record rawjson.Value) map[string][]rawjson.Value {
	fields := map[string][]rawjson.Value{}
	for key, value := range record.Members() {
		if name := string(key.Unquoted()); !value.Absent() {
			fields[name] = append(fields[name], value)
		}
	}
	return fields
}

// asMillis spells a time as milliseconds, and leaves any other value as it is.
func asMillis(v rawjson.Value) rawjson.Value {
	if millis, rejection := instant("", textAsMillis(v)); rejection == nil {
		return strconv.AppendInt(nil, millis, 10)
	}
	return v
}
