package catalogfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// maxBytes bounds the file, and its JSON with every alias spelled out. The largest catalog fits.
const maxBytes = 8 << 20

// maxLevels stops an alias that contains itself.
const maxLevels = 200

// document is a file as JSON, with numbers as they were written.
type document struct {
	json  rawjson.Value
	lines map[string]int // By JSON Pointer.
}

func readDocument(input io.Reader) (document, error) {
	doc := document{lines: map[string]int{"": 1}}
	text, err := io.ReadAll(io.LimitReader(input, maxBytes+1))
	if err != nil {
		return doc, err
	}
	if len(text) > maxBytes {
		return doc, fmt.Errorf("it is over %d bytes, which is the limit", maxBytes)
	}
	var root, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(asYAML(text)))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return doc, errors.New("it is empty")
	} else if err != nil {
		return doc, fmt.Errorf("it is not YAML or JSON in UTF-8 or UTF-16: %w", err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return doc, errors.Join(errors.New("more follows its first document; put everything under one kinds and one meters"), err)
	}
	return doc, doc.add(root.Content[0], "", 0)
}

// jsonString is a string in JSON, and the colon after it if it is a key.
var jsonString = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(?:(\s*)(:))?`)

// asYAML spells JSON so that the YAML library reads it, with each key on its line. That library
// refuses \/, surrogate pairs, and a line break before a colon. Any other text is returned as it is.
func asYAML(text []byte) []byte {
	plain, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil || !utf8.Valid(plain) || !json.Valid(plain) {
		return text
	}
	return jsonString.ReplaceAllFunc(plain, func(match []byte) []byte {
		parts := jsonString.FindSubmatch(match)
		var content string
		_ = json.Unmarshal(parts[1], &content) // It is valid.
		return fmt.Appendf(nil, "%+q%s%s", content, parts[3], parts[2])
	})
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func pointer(parent string, key rawjson.Value) string {
	return parent + "/" + pointerEscaper.Replace(string(key.Unquoted()))
}

// line returns that of a value, or of the nearest around it.
func (d document) line(at string) int {
	for d.lines[at] == 0 {
		at = at[:strings.LastIndex(at, "/")]
	}
	return d.lines[at]
}

func (d *document) add(node *yaml.Node, at string, level int) (err error) {
	if len(d.json) > maxBytes || level > maxLevels {
		return fmt.Errorf("line %d: with its aliases spelled out, it is too large or too deeply nested", node.Line)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return d.add(node.Alias, at, level+1)
	case yaml.MappingNode:
		return d.addMapping(node, at, level)
	case yaml.SequenceNode:
		d.json = append(d.json, '[')
		for i := 0; i < len(node.Content) && err == nil; i++ {
			err = d.add(node.Content[i], at+"/"+strconv.Itoa(i), level+1)
			d.json = append(d.json, ',')
		}
		d.json = append(bytes.TrimSuffix(d.json, []byte(",")), ']')
	default:
		d.json = append(d.json, scalar(node)...)
	}
	return err
}

func (d *document) addMapping(node *yaml.Node, at string, level int) error {
	d.json = append(d.json, '{')
	for i := 0; i < len(node.Content); i += 2 {
		key, name := node.Content[i], quoted(node.Content[i].Value)
		member := pointer(at, name)
		switch {
		case key.Kind != yaml.ScalarNode || key.ShortTag() == "!!merge":
			return fmt.Errorf("line %d: a key must be plain text; merging with << is not read", key.Line)
		case d.lines[member] != 0:
			return fmt.Errorf("line %d: %.100q is given twice, first on line %d", key.Line, key.Value, d.lines[member])
		}
		d.lines[member], d.json = key.Line, append(append(d.json, name...), ':')
		if err := d.add(node.Content[i+1], member, level+1); err != nil {
			return err
		}
		d.json = append(d.json, ',')
	}
	d.json = append(bytes.TrimSuffix(d.json, []byte(",")), '}')
	return nil
}

// scalar keeps as text what only YAML takes for a number or a date, such as 007.
func scalar(node *yaml.Node) rawjson.Value {
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return rawjson.Value("null")
	case tag == "!!bool" && json.Valid([]byte(strings.ToLower(node.Value))):
		return rawjson.Value(strings.ToLower(node.Value))
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(node.Value)):
		return rawjson.Value(node.Value)
	}
	return quoted(node.Value)
}

func quoted(text string) rawjson.Value {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return bytes.TrimSpace(out.Bytes())
}
