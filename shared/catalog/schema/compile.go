package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

const (
	draft = "https://json-schema.org/draft/2020-12/schema"
	// maxDepth is how deeply schemas may be nested.
	maxDepth = 64
	// maxPatternSize bounds the instructions of all of a schema's regular expressions.
	maxPatternSize = 20_000
)

// node is one schema, or one within another.
type node struct {
	at    string // Its JSON Pointer.
	title string
	never bool // It is the schema false.
	types []Type
	enums []enum // Of enum and const.

	numberRules []numberRule
	sizeRules   []sizeRule
	pattern     *pattern

	allOf, anyOf, oneOf       []*node // allOf has what $ref names too.
	not, ifNode, then, orElse *node

	prefixItems                       []*node
	items, contains, unevaluatedItems *node
	minContains, maxContains          int64
	uniqueItems                       bool

	properties, dependentSchemas                               map[string]*node
	propertyOrder                                              []string
	patternProperties                                          []patternProperty
	additionalProperties, unevaluatedProperties, propertyNames *node
	required                                                   []requirement
}

// rule is a keyword, and its value as the schema spells it.
type rule struct {
	keyword string
	value   rawjson.Value
}

type enum struct {
	rule
	values map[string]bool // By rawjson.Value.Canonical.
	types  []Type
}

type numberRule struct {
	rule
	n *big.Rat
}

type sizeRule struct {
	rule
	of    Type
	isMax bool
	n     int64
}

type pattern struct {
	rule
	*regexp.Regexp
	size int
}

type patternProperty struct {
	*pattern
	schema *node
}

// requirement is a field that must be there, always or if another is.
type requirement struct {
	keyword, name string
	when          *string
}

type reference struct {
	from   *node
	target string
}

type compiler struct {
	nodes       map[string]*node // By JSON Pointer, and by anchor.
	references  []reference
	patternSize int
	unknown     []string
}

// Error is a mistake at one place in a schema.
type Error struct {
	At      string // A JSON Pointer.
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("at #%.200s, %s", e.At, e.Problem) }

func errorAt(at, format string, args ...any) error { return &Error{at, fmt.Sprintf(format, args...)} }

func compile(text rawjson.Value) (*Schema, error) {
	c := compiler{nodes: map[string]*node{}}
	root, err := c.node(text, "")
	if err != nil {
		return nil, err
	}
	for _, r := range c.references {
		fragment, isInside := strings.CutPrefix(strings.TrimPrefix(r.target, string(text.Get("$id").Unquoted())), "#")
		fragment, _ = url.PathUnescape(fragment)
		switch {
		case !isInside:
			return nil, errorAt(r.from.at, "$ref %.200q is outside the schema; copy what it names into $defs", r.target)
		case c.nodes[fragment] == nil:
			return nil, errorAt(r.from.at, "$ref %.200q names no part of the schema", r.target)
		}
		r.from.allOf = append(r.from.allOf, c.nodes[fragment])
	}
	done := map[*node]bool{}
	for _, r := range c.references {
		if r.from.loops(done) {
			return nil, errorAt(r.from.at, "$ref leads round in a circle")
		}
	}
	return &Schema{text, c.unknown, root}, nil
}

// loops reports whether applying n to a value comes back to a schema that is being applied to it.
func (n *node) loops(done map[*node]bool) bool {
	if isDone, isBegun := done[n]; n == nil || isBegun {
		return n != nil && !isDone
	}
	done[n] = false
	inPlace := slices.Concat(n.allOf, n.anyOf, n.oneOf, []*node{n.not, n.ifNode, n.then, n.orElse})
	for _, dependent := range n.dependentSchemas {
		inPlace = append(inPlace, dependent)
	}
	found := slices.ContainsFunc(inPlace, func(next *node) bool { return next.loops(done) })
	done[n] = true
	return found
}

// valueError says what a keyword's value must be. node adds where it is.
type valueError string

func (w valueError) Error() string { return string(w) }

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (c *compiler) node(text rawjson.Value, at string) (*node, error) {
	n := &node{at: at, never: string(text) == "false", minContains: 1, maxContains: -1}
	c.nodes[at] = n
	if !text.IsObject() && !n.never && string(text) != "true" {
		return nil, errorAt(at, "a schema must be an object, true or false")
	}
	if strings.Count(at, "/") > maxDepth {
		return nil, fmt.Errorf("the schema is nested over %d levels deep", maxDepth)
	}
	for key, value := range text.Members() {
		r := rule{string(key.Unquoted()), value}
		err := c.keyword(n, r)
		if wrong, ok := errors.AsType[valueError](err); ok {
			err = errorAt(at+"/"+r.keyword, "the value must be %s", string(wrong))
		}
		if errors.Is(err, errUnknown) {
			c.unknown = append(c.unknown, at+"/"+pointerEscaper.Replace(r.keyword))
		} else if err != nil {
			return nil, err
		}
	}
	return n, nil
}

// remarks are the keywords that check nothing.
var remarks = strings.Fields("$comment $vocabulary description default examples deprecated readOnly writeOnly format contentEncoding contentMediaType contentSchema")

var errUnknown = errors.New("JSON Schema has no such keyword")

// keyword reads one into n.
func (c *compiler) keyword(n *node, r rule) (err error) {
	at := n.at + "/" + r.keyword
	one := map[string]**node{
		"not": &n.not, "if": &n.ifNode, "then": &n.then, "else": &n.orElse, "items": &n.items, "contains": &n.contains,
		"unevaluatedItems": &n.unevaluatedItems, "additionalProperties": &n.additionalProperties,
		"unevaluatedProperties": &n.unevaluatedProperties, "propertyNames": &n.propertyNames,
	}[r.keyword]
	list := map[string]*[]*node{"allOf": &n.allOf, "anyOf": &n.anyOf, "oneOf": &n.oneOf, "prefixItems": &n.prefixItems}[r.keyword]
	switch {
	case one != nil:
		*one, err = c.node(r.value, at)
	case list != nil:
		*list, err = c.list(r.value, at)
	case r.keyword == "properties":
		n.propertyOrder, n.properties, err = c.named(r.value, at)
	case r.keyword == "dependentSchemas":
		_, n.dependentSchemas, err = c.named(r.value, at)
	case r.keyword == "$defs" || r.keyword == "definitions":
		_, _, err = c.named(r.value, at)
	case r.keyword == "patternProperties":
		err = c.patternProperties(n, r, at)
	case r.keyword == "pattern":
		n.pattern, err = c.pattern(r, string(r.value.Unquoted()))
		err = cmp.Or(expect(r.value.IsString(), "text"), err)
	case strings.HasPrefix(r.keyword, "x-") || slices.Contains(remarks, r.keyword):
	case strings.HasPrefix(r.keyword, "$"):
		err = c.core(n, r)
	default:
		err = n.assertion(r)
	}
	return err
}

func expect(ok bool, what string) error {
	if !ok {
		return valueError(what)
	}
	return nil
}

func (c *compiler) core(n *node, r rule) error {
	text := string(r.value.Unquoted())
	switch r.keyword {
	case "$schema":
		return expect(strings.TrimSuffix(text, "#") == draft, draft+", or left out")
	case "$id":
		return expect(n.at == "" && text != "", "at the top only, and text")
	case "$anchor", "$dynamicAnchor": // With one $id, a dynamic anchor is an ordinary one.
		isFree := text != "" && text[0] != '/' && cmp.Or(c.nodes[text], n) == n
		c.nodes[text] = n
		return expect(isFree, "a name that no other anchor has")
	case "$ref", "$dynamicRef":
		c.references = append(c.references, reference{n, text})
		return expect(r.value.IsString(), "text")
	}
	return errUnknown
}

func (c *compiler) list(value rawjson.Value, at string) (nodes []*node, err error) {
	for element := range value.Elements() {
		n, err := c.node(element, at+"/"+strconv.Itoa(len(nodes)))
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, expect(len(nodes) > 0, "a list of one or more schemas")
}

func (c *compiler) named(value rawjson.Value, at string) (names []string, nodes map[string]*node, err error) {
	nodes = map[string]*node{}
	for key, member := range value.Members() {
		name := string(key.Unquoted())
		if nodes[name] != nil {
			return nil, nil, errorAt(at, "%.100q is given twice", name)
		}
		if nodes[name], err = c.node(member, at+"/"+pointerEscaper.Replace(name)); err != nil {
			return nil, nil, err
		}
		names = append(names, name)
	}
	return names, nodes, expect(value.IsObject(), "an object of schemas")
}

func (c *compiler) patternProperties(n *node, r rule, at string) error {
	expressions, nodes, err := c.named(r.value, at)
	for _, expression := range expressions {
		p, err := c.pattern(r, expression)
		if err != nil {
			return err
		}
		n.patternProperties = append(n.patternProperties, patternProperty{p, nodes[expression]})
	}
	return err
}

// unicodeEscape is how JavaScript, and so JSON Schema, spells a character.
var unicodeEscape = regexp.MustCompile(`((?:^|[^\\])(?:\\\\)*)\\u([0-9a-fA-F]{4})`)

func (c *compiler) pattern(r rule, expression string) (*pattern, error) {
	for unicodeEscape.MatchString(expression) { // Neighbouring matches overlap.
		expression = unicodeEscape.ReplaceAllString(expression, `$1\x{$2}`)
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, valueError(fmt.Sprintf("a regular expression with no look-around or back-reference (%v)", err))
	}
	program, err := syntax.Compile(parsed.Simplify())
	if c.patternSize += len(program.Inst); err != nil || c.patternSize > maxPatternSize {
		return nil, valueError("shorter, or repeat less: the schema's regular expressions are too large")
	}
	compiled, err := regexp.Compile(expression)
	return &pattern{r, compiled, len(program.Inst)}, err
}

var sized = map[string]Type{"Length": String, "Items": array, "Properties": object}

// assertion reads a keyword that has no schema within it.
func (n *node) assertion(r rule) error {
	count, isCount := r.value.Whole()
	wrongCount := expect(isCount && count >= 0, "a whole number, 0 or more")
	switch r.keyword {
	case "title":
		n.title = string(r.value.Unquoted())
	case "type":
		return n.readTypes(r.value)
	case "const":
		n.addEnum(r, r.value)
	case "enum":
		n.addEnum(r, slices.Collect(r.value.Elements())...)
		return expect(r.value.IsArray(), "a list")
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		bound := exactly(r.value)
		n.numberRules = append(n.numberRules, numberRule{r, bound})
		return cmp.Or(expect(r.value.IsNumber() && bound != nil, "a number"), expect(r.keyword != "multipleOf" || bound == nil || bound.Sign() > 0, "above 0"))
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		n.sizeRules = append(n.sizeRules, sizeRule{r, sized[r.keyword[len("min"):]], strings.HasPrefix(r.keyword, "max"), count})
		return wrongCount
	case "minContains":
		n.minContains = count
		return wrongCount
	case "maxContains":
		n.maxContains = count
		return wrongCount
	case "uniqueItems":
		n.uniqueItems = string(r.value) == "true"
		return expect(typeOf(r.value) == Boolean, "true or false")
	case "required":
		return n.require(r.keyword, nil, r.value)
	case "dependentRequired":
		err := expect(r.value.IsObject(), "an object")
		for key, names := range r.value.Members() {
			err = cmp.Or(err, n.require(r.keyword, new(string(key.Unquoted())), names))
		}
		return err
	default:
		return errUnknown
	}
	return nil
}

func (n *node) readTypes(value rawjson.Value) error {
	names := []rawjson.Value{value}
	if value.IsArray() {
		names = slices.Collect(value.Elements())
	}
	known := len(names) > 0
	for _, name := range names {
		t := Type(name.Unquoted())
		n.types, known = append(n.types, t), known && slices.Contains([]Type{String, Number, Integer, Boolean, object, array, null}, t)
	}
	return expect(known, `"string", "number", "integer", "boolean", "object", "array" or "null", or a list of those`)
}

func (n *node) addEnum(r rule, values ...rawjson.Value) {
	e := enum{rule: r, values: map[string]bool{}}
	for _, value := range values {
		if e.values[value.Canonical()] = true; !slices.Contains(e.types, typeOf(value)) {
			e.types = append(e.types, typeOf(value))
		}
	}
	n.enums = append(n.enums, e)
}

func (n *node) require(keyword string, when *string, names rawjson.Value) error {
	allText := names.IsArray()
	for name := range names.Elements() {
		n.required, allText = append(n.required, requirement{keyword, string(name.Unquoted()), when}), allText && name.IsString()
	}
	return expect(allText, "a list of names")
}
