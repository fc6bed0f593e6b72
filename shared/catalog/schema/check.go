package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// A record may take so many steps to check. A step is applying one schema to one value, or reading bytesPerStep bytes.
const (
	baseSteps    = 200_000
	stepsPerByte = 20
	bytesPerStep = 16
	// bitsPerStep is for exact arithmetic on long numbers.
	bitsPerStep = 26
)

// failure is a rule that a value breaks.
type failure struct {
	path []string // From the value outwards.
	rule
}

func (f *failure) Error() string {
	subject := "the record"
	if len(f.path) > 0 {
		path := slices.Clone(f.path)
		slices.Reverse(path)
		subject = fmt.Sprintf("%.200q", strings.Join(path, "."))
	}
	switch {
	case f.keyword == "required" || f.keyword == "dependentRequired":
		return fmt.Sprintf("%s is missing (the schema's rule %s)", subject, f.keyword)
	case f.value == nil:
		return fmt.Sprintf("%s is not allowed (the schema's rule %s)", subject, cmp.Or(f.keyword, "false"))
	}
	return fmt.Sprintf("%s breaks the schema's rule %s: %.200s", subject, f.keyword, string(f.value))
}

// within returns the failure of a member or an item, which a keyword led to, as that of the value around it.
func (f *failure) within(name, keyword string) *failure {
	if f != nil {
		f.path, f.keyword = append(f.path, name), cmp.Or(f.keyword, keyword)
	}
	return f
}

// evaluated has the names of the members, or the indexes of the items, that some schema has
// been applied to. It is nil where no unevaluatedProperties or unevaluatedItems asks.
type evaluated map[string]bool

func (e evaluated) add(name string) {
	if e != nil {
		e[name] = true
	}
}

type checker struct {
	stepsLeft    int
	depth        int  // How far within the record the value is.
	readsStrings bool // As the number or boolean that is asked for.
}

// check applies a schema to a value, and adds to seen what it evaluates. Its result means nothing once the steps have run out.
func (c *checker) check(n *node, v rawjson.Value, seen evaluated) *failure {
	if n == nil {
		return nil
	}
	if c.stepsLeft -= 1 + len(v)/bytesPerStep; c.stepsLeft < 0 || n.never {
		return &failure{}
	}
	own := seen
	if n.unevaluatedItems != nil || n.unevaluatedProperties != nil {
		own = evaluated{}
	}
	v, failed := c.checkType(n, v)
	if failed == nil {
		failed = cmp.Or(c.checkValue(n, v), c.checkInPlace(n, v, own))
	}
	if failed == nil && v.IsObject() {
		failed = c.checkObject(n, v, own)
	} else if failed == nil && v.IsArray() {
		failed = c.checkArray(n, v, own)
	}
	if seen != nil && (n.unevaluatedItems != nil || n.unevaluatedProperties != nil) {
		maps.Copy(seen, own)
	}
	return failed
}

func (c *checker) checkInner(n *node, v rawjson.Value) *failure {
	c.depth++
	defer func() { c.depth-- }()
	return c.check(n, v, nil)
}

func (c *checker) read(v rawjson.Value, as Type) rawjson.Value {
	if v.IsString() && as != String && !c.readsStrings {
		return nil
	}
	return Read(v, as)
}

// checkType returns the value as the type that the schema asks for.
func (c *checker) checkType(n *node, v rawjson.Value) (rawjson.Value, *failure) {
	if n.types == nil || slices.Contains(n.types, typeOf(v)) {
		return v, nil
	}
	names := make([]string, len(n.types))
	for i, t := range n.types {
		if read := c.read(v, t); read != nil {
			return read, nil
		}
		names[i] = string(t)
	}
	return v, &failure{rule: rule{"type", rawjson.Value(strings.Join(names, " or "))}}
}

func (c *checker) checkValue(n *node, v rawjson.Value) *failure {
	for _, e := range n.enums {
		c.stepsLeft -= len(v)
		if !slices.ContainsFunc(e.types, func(t Type) bool {
			read := c.read(v, t)
			return read != nil && e.values[read.Canonical()]
		}) {
			return &failure{rule: e.rule}
		}
	}
	if len(n.numberRules) > 0 && (v.IsNumber() || !slices.Contains(n.types, String)) {
		if failed := c.checkNumber(n, c.read(v, Number)); failed != nil {
			return failed
		}
	}
	if !v.IsString() || n.sizeRules == nil && n.pattern == nil {
		return nil
	}
	text := v.Unquoted()
	if n.pattern != nil && !c.matches(n.pattern, text) {
		return &failure{rule: n.pattern.rule}
	}
	return n.checkSize(String, utf8.RuneCount(text))
}

func (c *checker) checkNumber(n *node, number rawjson.Value) *failure {
	if number == nil {
		return nil
	}
	value := exactly(number)
	for _, r := range n.numberRules {
		if value == nil {
			return &failure{rule: r.rule}
		}
		if c.stepsLeft -= 1 + (bits(value)+bits(r.n))/bitsPerStep; !r.allows(value) {
			return &failure{rule: r.rule}
		}
	}
	return nil
}

func (c *checker) matches(p *pattern, text []byte) bool {
	c.stepsLeft -= 1 + len(text)*p.size/bytesPerStep
	return c.stepsLeft >= 0 && p.Match(text)
}

func (n *node) checkSize(of Type, size int) *failure {
	for _, r := range n.sizeRules {
		if r.of == of && (r.isMax && int64(size) > r.n || !r.isMax && int64(size) < r.n) {
			return &failure{rule: r.rule}
		}
	}
	return nil
}

// checkInPlace applies the schemas that n has for the same value.
func (c *checker) checkInPlace(n *node, v rawjson.Value, seen evaluated) *failure {
	for _, also := range n.allOf {
		if failed := c.check(also, v, seen); failed != nil {
			return failed
		}
	}
	if n.anyOf != nil && c.countPassing(v, seen, n.anyOf...) == 0 {
		return &failure{rule: rule{keyword: "anyOf"}}
	}
	if n.oneOf != nil && c.countExclusive(v, seen, n.oneOf) != 1 {
		return &failure{rule: rule{keyword: "oneOf"}}
	}
	if n.not != nil && c.check(n.not, v, nil) == nil {
		return &failure{rule: rule{keyword: "not"}}
	}
	if n.ifNode == nil {
		return nil
	}
	if c.countPassing(v, seen, n.ifNode) == 1 {
		return c.check(n.then, v, seen)
	}
	return c.check(n.orElse, v, seen)
}

func (c *checker) countPassing(v rawjson.Value, seen evaluated, schemas ...*node) (passing int) {
	for _, n := range schemas {
		var own evaluated
		if seen != nil {
			own = evaluated{}
		}
		if c.check(n, v, own) == nil {
			passing++
			maps.Copy(seen, own)
		}
	}
	return passing
}

// countExclusive reads strings as other types only if no schema passes without, so "5" does not match both a string and a number.
func (c *checker) countExclusive(v rawjson.Value, seen evaluated, schemas []*node) int {
	readsStrings := c.readsStrings
	c.readsStrings = false
	passing := c.countPassing(v, seen, schemas...)
	if c.readsStrings = readsStrings; passing == 0 && readsStrings {
		return c.countPassing(v, seen, schemas...)
	}
	return passing
}

func (c *checker) checkObject(n *node, v rawjson.Value, seen evaluated) *failure {
	var names []string
	for key, value := range v.Members() {
		name := string(key.Unquoted())
		names = append(names, name)
		if failed := cmp.Or(c.checkInner(n.propertyNames, key).within(name, "propertyNames"), c.checkMember(n, name, value, seen)); failed != nil {
			return failed
		}
		if failed := c.check(n.dependentSchemas[name], v, seen); failed != nil {
			return failed
		}
	}
	c.stepsLeft -= len(names) * (1 + len(n.required)/bytesPerStep)
	for _, r := range n.required {
		if (r.when == nil || slices.Contains(names, *r.when)) && !slices.Contains(names, r.name) {
			return &failure{[]string{r.name}, rule{keyword: r.keyword}}
		}
	}
	if n.unevaluatedProperties != nil {
		for key, value := range v.Members() {
			if name := string(key.Unquoted()); !seen[name] {
				if failed := c.checkInner(n.unevaluatedProperties, value); failed != nil {
					return failed.within(name, "unevaluatedProperties")
				}
				seen.add(name)
			}
		}
	}
	return n.checkSize(object, len(names))
}

func (c *checker) checkMember(n *node, name string, value rawjson.Value, seen evaluated) *failure {
	property := n.properties[name]
	known, failed := property != nil || c.depth == 0 && isKey(name), c.checkInner(property, value).within(name, "properties")
	for _, p := range n.patternProperties {
		if failed == nil && c.matches(p.pattern, []byte(name)) {
			known, failed = true, c.checkInner(p.schema, value).within(name, "patternProperties")
		}
	}
	if !known && n.additionalProperties != nil {
		known, failed = true, c.checkInner(n.additionalProperties, value).within(name, "additionalProperties")
	}
	if known {
		seen.add(name)
	}
	return failed
}

func (c *checker) checkArray(n *node, v rawjson.Value, seen evaluated) *failure {
	size, contained, distinct := 0, int64(0), map[string]bool{}
	for item := range v.Elements() {
		index, schema, keyword := strconv.Itoa(size), n.items, "items"
		if size < len(n.prefixItems) {
			schema, keyword = n.prefixItems[size], "prefixItems"
		}
		isContained := n.contains != nil && c.checkInner(n.contains, item) == nil
		if schema == nil && !isContained && !seen[index] {
			schema, keyword = n.unevaluatedItems, "unevaluatedItems"
		}
		if failed := c.checkInner(schema, item); failed != nil {
			return failed.within(index, keyword)
		}
		if schema != nil || isContained {
			seen.add(index)
		}
		if isContained {
			contained++
		}
		if size++; n.uniqueItems {
			if c.stepsLeft -= len(item); c.stepsLeft < 0 {
				return &failure{}
			}
			distinct[item.Canonical()] = true
		}
	}
	switch c.stepsLeft -= size; {
	case n.uniqueItems && len(distinct) < size:
		return &failure{rule: rule{"uniqueItems", rawjson.Value("true")}}
	case n.contains != nil && (contained < n.minContains || n.maxContains >= 0 && contained > n.maxContains):
		return &failure{rule: rule{keyword: "contains"}}
	}
	return n.checkSize(array, size)
}
