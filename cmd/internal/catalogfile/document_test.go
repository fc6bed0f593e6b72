package catalogfile

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestJSONThatIsNotYAMLIsReadWithItsLines(t *testing.T) {
	const text = "{\n\t\"title\"\n\t: \"\\ud83d\\ude00 a\\/b \\\": \x7f\",\r\n\t\"n\": 1.50}"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, utf16} {
		doc, err := readDocument(strings.NewReader(saved))
		if err != nil || string(doc.json) != "{\"title\":\"😀 a/b \\\": \x7f\",\"n\":1.50}" || doc.line("/n") != 4 {
			t.Errorf("%q gives %s with the lines %v: %v", saved, doc.json, doc.lines, err)
		}
	}
	if _, err := readDocument(strings.NewReader("{\"title\":\"caf\xe9\"}")); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("a file in Windows-1252 gives %v", err)
	}
}
