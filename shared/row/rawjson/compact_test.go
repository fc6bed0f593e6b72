package rawjson

import (
	"bytes"
	"encoding/json"
	"testing"
)

const everyPart = " {\"a\" : [ -0.5e+10 , 0,12E3, true,false , null,{ },[\t] ] ,\r\n\"\\u00eF \\\"\\\\\\/\\b\\f\\n\\r\\t é\":{\"\":\"\"}} "

func agreesWithTheStandardLibrary(t *testing.T, data []byte) {
	t.Helper()
	var want bytes.Buffer
	valid := json.Compact(&want, data) == nil
	got, err := Compact(bytes.Clone(data))
	if valid != (err == nil) || valid && !bytes.Equal(got, want.Bytes()) {
		t.Fatalf("%q gives %q, %v; want %q, valid: %t", data, got, err, &want, valid)
	}
}

func TestCompactAgreesWithTheStandardLibraryAfterAnyOneChange(t *testing.T) {
	for i := range len(everyPart) {
		before, after := everyPart[:i], everyPart[i:]
		agreesWithTheStandardLibrary(t, []byte(before))
		agreesWithTheStandardLibrary(t, []byte(after))
		agreesWithTheStandardLibrary(t, []byte(before+after[1:]))
		for b := range 256 {
			agreesWithTheStandardLibrary(t, append(append([]byte(before), byte(b)), after...))
			agreesWithTheStandardLibrary(t, append(append([]byte(before), byte(b)), after[1:]...))
		}
	}
}

func FuzzCompact(f *testing.F) {
	f.Add([]byte(everyPart))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < deepest {
			agreesWithTheStandardLibrary(t, data)
		}
	})
}
