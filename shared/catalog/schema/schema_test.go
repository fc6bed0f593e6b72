package schema_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

func compile(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Compile(rawjson.Value(text))
	if err != nil {
		t.Fatalf("%.300s: %v", text, err)
	}
	return s
}

func TestAFailureNamesTheFieldAndTheRuleAndNoValue(t *testing.T) {
	s := compile(t, `{"required":["site"],"additionalProperties":false,"properties":{"site":{"type":"string","pattern":"^[\\u0061-\\u007a]+$"},`+
		`"passed":{"type":"boolean"},"price":{"type":"number","multipleOf":0.01},"grade":{"enum":[1,2,true]},"code":{"oneOf":[{"type":"string"},{"type":"number"}]},`+
		`"big":{"maximum":9007199254740992},"lines":{"items":{"properties":{"n":{"type":"integer","minimum":0}}}}}}`)
	for fields, want := range map[string]string{
		`"site":"a","price":19.99,"passed":true`:                     "",
		`"site":"a","price":"+019.99","passed":"TRUE","grade":"2.0"`: "",
		`"site":"a","code":"5","lines":[{"n":"1e2"},{"n":7.0}]`:      "",
		`"passed":true`:                       `"site" is missing (the schema's rule required)`,
		`"site":"SECRET"`:                     `"site" breaks the schema's rule pattern: "^[\\u0061-\\u007a]+$"`,
		`"site":7`:                            `"site" breaks the schema's rule type: string`,
		`"site":"a","passed":"SECRET"`:        `"passed" breaks the schema's rule type: boolean`,
		`"site":"a","passed":1`:               `"passed" breaks the schema's rule type: boolean`,
		`"site":"a","price":"1,5"`:            `"price" breaks the schema's rule type: number`,
		`"site":"a","price":"e5"`:             `"price" breaks the schema's rule type: number`,
		`"site":"a","price":0.015`:            `"price" breaks the schema's rule multipleOf: 0.01`,
		`"site":"a","price":1e999999999`:      `"price" breaks the schema's rule multipleOf: 0.01`,
		`"site":"a","big":"9007199254740993"`: `"big" breaks the schema's rule maximum: 9007199254740992`,
		`"site":"a","lines":[{},{"n":-77}]`:   `"lines.1.n" breaks the schema's rule minimum: 0`,
		`"site":"a","sight":"SECRET"`:         `"sight" is not allowed (the schema's rule additionalProperties)`,
	} {
		got := ""
		if err := s.Check(rawjson.Value(`{"local_id":"1","occurred_at":0,` + fields + `}`)); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", fields, got, want)
		}
	}
}

func TestASchemaThatCannotWorkIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                     "must be an object",
		`{"properties":{"a":{"type":"text"}}}`:   "at #/properties/a/type, the value must be",
		`{"properties":{"a":{"required":true}}}`: "must be a list of names",
		`{"properties":{"a":"string"}}`:          "at #/properties/a, a schema must be",
		`{"items":[{}]}`:                         "at #/items, a schema must be",
		`{"exclusiveMinimum":true}`:              "must be a number",
		`{"multipleOf":0}`:                       "above 0",
		`{"minLength":-1}`:                       "whole number",
		`{"pattern":"(?=a)"}`:                    "look-around",
		`{"pattern":"` + strings.Repeat("a{1000}", 21) + `"}`:          "too large",
		`{"$ref":"https://example.com/other.json"}`:                    "outside the schema",
		`{"$ref":"file:///etc/passwd"}`:                                "outside the schema",
		`{"$dynamicRef":"other.json#a"}`:                               "outside the schema",
		`{"$ref":"#/$defs/none"}`:                                      "names no part",
		`{"$defs":{"a":{"not":{"$ref":"#/$defs/a"}}}}`:                 "circle",
		`{"$schema":"http://json-schema.org/draft-04/schema#"}`:        "2020-12",
		`{"title":"` + strings.Repeat("a", schema.MaxBytes) + `"}`:     "the limit is 32768",
		strings.Repeat(`{"not":`, 70) + `{}` + strings.Repeat("}", 70): "levels deep",
	} {
		if _, err := schema.Compile(rawjson.Value(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gives %v, want %q", text, err, want)
		}
	}
}

func TestWorkThatWouldNeverEndIsCutOff(t *testing.T) {
	defs := []string{`"d0":{}`}
	for i := 1; i <= 80; i++ {
		defs = append(defs, fmt.Sprintf(`"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i-1))
	}
	for text, record := range map[string]string{
		`{"not":{"$ref":"#/$defs/d80"},"$defs":{` + strings.Join(defs, ",") + `}}`: `{}`,
		`{"additionalProperties":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}`:           strings.Repeat(`{"a":`, 100) + `1` + strings.Repeat("}", 100),
		`{"properties":{"a":{"pattern":"(a?){1000}(a?){1000}b"}}}`:                 `{"a":"` + strings.Repeat("a", 200_000) + `"}`,
	} {
		if err := compile(t, text).Check(rawjson.Value(record)); err == nil || !strings.Contains(err.Error(), "too many steps") {
			t.Errorf("%.60s gives %v", text, err)
		}
	}
}

func TestANumberCostsStepsByItsSizeAndNotItsSpelling(t *testing.T) {
	s := compile(t, `{"items":{"allOf":[{"type":"integer"}`+strings.Repeat(`,{"multipleOf":1e-400}`, 20)+`]}}`)
	if err := s.Check(rawjson.Value(`[1e400]`)); err != nil {
		t.Error(err)
	}
	if err := s.Check(rawjson.Value(`[1` + strings.Repeat(",1e400", 1000) + `]`)); err == nil || !strings.Contains(err.Error(), "too many steps") {
		t.Errorf("many large numbers give %v", err)
	}
}

func TestAPathThroughASchemaThatRepeatsItselfTakesLittleWork(t *testing.T) {
	s := compile(t, `{"allOf":[{"properties":{"a":{"$ref":"#"}}},{"properties":{"a":{"$ref":"#"},"n":{"type":"number"}}}]}`)
	var found meter.Type
	allocations := testing.AllocsPerRun(1, func() { found = s.TypeAt(meter.Path(strings.Repeat("a.", 14) + "n")) })
	if found != meter.Number || allocations > 1000 {
		t.Errorf("the type is %v, after %v allocations", found, allocations)
	}
}

func TestSimpleFieldsAreListedInOrderThroughReferences(t *testing.T) {
	s := compile(t, `{"allOf":[{"properties":{"ok":{"type":["boolean","null"]}}}],"$defs":{"n":{"type":"integer"}},"properties":{"local_id":{"type":"string"},`+
		`"site":{"title":"Site","enum":["a","b"]},"n":{"$ref":"#/$defs/n"},"any":{},"lines":{"type":"array","items":{"properties":{"q":{"$ref":"#/$defs/n"}}}}}}`)
	if got, want := fmt.Sprint(s.Fields()), "[{site Site string} {n n integer} {ok ok boolean}]"; got != want {
		t.Errorf("the fields are %s, want %s", got, want)
	}
	for path, want := range map[meter.Path]meter.Type{"lines.q": meter.Number, "ok": meter.Boolean, "site": 0, "none.q": 0} {
		if got := s.TypeAt(path); got != want {
			t.Errorf("%s has the type %v, want %v", path, got, want)
		}
	}
}

// maker makes schemas and values from few parts, so that many of each pass and many fail.
type maker struct{ *rand.Rand }

func (m maker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m maker) value(depth int) string {
	var parts []string
	switch kind := m.IntN(4); {
	case depth == 0 || kind < 2:
		return m.pick(`0`, `1`, `1.0`, `2`, `-3`, `2.5`, `"a"`, `"ab"`, `"é"`, `""`, `true`, `false`, `null`)
	case kind == 2:
		for range m.IntN(4) {
			parts = append(parts, m.value(depth-1))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	for _, i := range m.Perm(3)[:m.IntN(4)] {
		parts = append(parts, []string{`"a":`, `"b":`, `"ab":`}[i]+m.value(depth-1))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func (m maker) schema(depth int) string {
	if depth == 0 {
		return m.pick(`true`, `false`, `{}`, `{"type":"integer"}`, `{"type":"string"}`, `{"$ref":"#/$defs/d"}`)
	}
	keywords := strings.Fields(`"type":T "type":[T,"null"] "enum":[V,V] "const":V "minimum":N "maximum":N "exclusiveMinimum":N "exclusiveMaximum":N "multipleOf":2
		"minLength":N "maxLength":N "pattern":"^a" "minItems":N "maxItems":N "uniqueItems":true "items":S "prefixItems":[S,S] "contains":S "contains":S,"minContains":N
		"contains":S,"maxContains":N "unevaluatedItems":S "properties":{"a":S,"b":S} "patternProperties":{"b$":S} "additionalProperties":S "propertyNames":S
		"unevaluatedProperties":S "required":["a"] "dependentRequired":{"a":["b"]} "dependentSchemas":{"a":S} "minProperties":N "maxProperties":N
		"allOf":[S,S] "anyOf":[S,S] "oneOf":[S,S] "not":S "if":S,"then":S,"else":S "$ref":"#/$defs/d"`)
	var parts []string
	for range 1 + m.IntN(3) {
		keyword := m.pick(keywords...)
		if name, _, _ := strings.Cut(keyword, ":"); strings.Contains(strings.Join(parts, ""), name) {
			continue
		}
		var text strings.Builder
		for i, c := range keyword {
			fill := map[rune]func() string{
				'S': func() string { return m.schema(depth - 1) }, 'V': func() string { return m.value(1) }, 'N': func() string { return m.pick("0", "1", "2") },
				'T': func() string { return m.pick(`"string"`, `"number"`, `"integer"`, `"boolean"`, `"array"`, `"object"`) },
			}[c]
			if fill != nil && strings.ContainsRune(":[,", rune(keyword[i-1])) {
				text.WriteString(fill())
			} else {
				text.WriteRune(c)
			}
		}
		parts = append(parts, text.String())
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func TestTheVerdictIsALibrarysWhereNoStringHoldsANumber(t *testing.T) {
	m, passed := maker{rand.New(rand.NewPCG(1, 2))}, map[bool]int{}
	for range 3000 {
		text := `{"$defs":{"d":{"items":{"$ref":"#/$defs/d"},"properties":{"a":{"$ref":"#/$defs/d"}},"maximum":1}},"allOf":[` + m.schema(1+m.IntN(3)) + `]}`
		var theirs jsonschema.Schema
		if err := json.Unmarshal([]byte(text), &theirs); err != nil {
			t.Fatal(text, err)
		}
		resolved, err := theirs.Resolve(nil)
		if err != nil {
			t.Fatal(text, err)
		}
		ours := compile(t, text)
		for range 10 {
			var decoded any
			value := m.value(2)
			_ = json.Unmarshal([]byte(value), &decoded)
			got, want := ours.Check(rawjson.Value(value)), resolved.Validate(decoded)
			if passed[got == nil]++; (got == nil) != (want == nil) {
				t.Fatalf("%s against %s gives %v, and the library %v", value, text, got, want)
			}
		}
	}
	if passed[true] < 5000 || passed[false] < 5000 {
		t.Errorf("too few passed or failed: %v", passed)
	}
}
