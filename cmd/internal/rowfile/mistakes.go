package rowfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var errCSV = errors.New("this looks like CSV, which is read only from a file whose name ends in .csv; any other input must be JSON")

// looksLikeCSV reports whether an input's first line is cells with separators.
func looksLikeCSV(line []byte) bool {
	return bytes.ContainsAny(line, ",;\t") && !bytes.ContainsAny(line, "{[") && !comment.Match(line)
}

// What other languages print in place of JSON, at the start of a text.
var (
	notANumber  = regexp.MustCompile(`(?i)^(nan|infinity|inf)\b`)
	foreignWord = regexp.MustCompile(`(?i)^(true|false|none|null|nil|undefined)\b`)
	wrongQuote  = regexp.MustCompile(`^['‘’“”„]`)
	comment     = regexp.MustCompile(`^(//|/\*|#)`)
	digit       = regexp.MustCompile(`^[0-9]`)
)

// nameMistake replaces the decoder's "invalid character" with the cause, if the
// text at the fault shows a common one.
func nameMistake(err *json.SyntaxError, text []byte) error {
	wantedValue := strings.Contains(err.Error(), "beginning of value") || strings.Contains(err.Error(), "literal")
	wantedName := strings.Contains(err.Error(), "beginning of object key")
	switch {
	case wantedValue && notANumber.Match(text):
		return fmt.Errorf("%s is not a JSON number; write a number, or null if there is none", notANumber.Find(text))
	case wantedValue && foreignWord.Match(text):
		return fmt.Errorf("%s is not JSON, which has only true, false and null", foreignWord.Find(text))
	case (wantedValue || wantedName) && wrongQuote.Match(text):
		return errors.New("text must be in straight double quotes")
	case wantedName && bytes.HasPrefix(text, []byte("}")):
		return errors.New("there must be no comma before }")
	case comment.Match(text):
		return errors.New("JSON has no comments; remove this one")
	case bytes.HasPrefix(text, []byte("```")):
		return errors.New("``` is a Markdown fence; remove its line")
	case wantedName && digit.Match(text):
		return errors.New("a field's name was expected; if a number has a decimal comma, write it with a point")
	}
	return err
}
