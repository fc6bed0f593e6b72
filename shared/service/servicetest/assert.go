package servicetest

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// Asserter is a test with the checks that most tests make.
type Asserter struct{ *testing.T }

// Must ends the test on an error.
func (a Asserter) Must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

// Has checks that each part is in a text.
func (a Asserter) Has(text string, parts ...string) {
	a.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			a.Errorf("%s is not in:\n%.6000s", part, text)
		}
	}
}

// Lacks checks that no part is in a text.
func (a Asserter) Lacks(text string, parts ...string) {
	a.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			a.Errorf("%s is in:\n%.6000s", part, text)
		}
	}
}

// Same checks that two values are deeply equal.
func Same[T any](w *World, what string, got, want T) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Errorf("%s is %+v, want %+v", what, got, want)
	}
}

// SameText ends the test if two long texts differ, and shows where.
func (w *World) SameText(got, want, after string) {
	w.Helper()
	if got != want {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		w.Fatalf("after %s, reads differ:\n got …%.400s\nwant …%.400s", after, got[max(0, same-150):], want[max(0, same-150):])
	}
}

// Decode reads JSON.
func Decode[T any](w *World, text string) (value T) {
	w.Helper()
	w.Must(json.Unmarshal([]byte(text), &value))
	return value
}

// Values joins what a field holds, in the order that it appears in some replies.
func Values(field string, replies ...string) string {
	var found []string
	for _, match := range regexp.MustCompile(`"`+field+`":"?([^",]*)`).FindAllStringSubmatch(strings.Join(replies, ""), -1) {
		found = append(found, match[1])
	}
	return strings.Join(found, " ")
}
