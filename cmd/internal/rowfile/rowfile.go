// Package rowfile streams the rows of an input file: JSON objects one after
// another, arrays of them, request bodies, or CSV. It is not a public API.
package rowfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRowBytes bounds memory when a quote is never closed. It is far above what
// the service takes, so that a merely over-large row is still queued and seen.
const MaxRowBytes = 16 << 20

// Source is one input.
type Source interface {
	// Rows yields each row as JSON, and ends at the first error. A row is valid only until the next.
	Rows() iter.Seq2[json.RawMessage, error]
	// Line is where the last row that was yielded, or that failed, begins.
	Line() int
	// Count is how many rows have been yielded.
	Count() int
}

// asUTF8 reads UTF-8, or UTF-16 with a byte order mark.
func asUTF8(input io.Reader) io.Reader {
	return transform.NewReader(input, unicode.BOMOverride(transform.Nop))
}

// Shape tells a request body from a row.
type Shape struct {
	List       string   // The member of a request body that holds the rows.
	ID         string   // The member that every row has.
	OtherLists []string // Lists of rows of other kinds, which must not pass unnoticed.
}

// Reader is a [Source] of JSON.
type Reader struct {
	shape Shape
	tape  *tape
	dec   *json.Decoder
	count int
	line  int
}

// NewReader reads UTF-8, or UTF-16 with a byte order mark.
func NewReader(input io.Reader, shape Shape) *Reader {
	t := &tape{source: asUTF8(input), line: 1}
	return &Reader{shape: shape, tape: t, dec: json.NewDecoder(t), line: 1}
}

// Line is where the last row that was yielded, or that failed, begins.
func (r *Reader) Line() int { return r.line }

// Count is how many rows have been yielded.
func (r *Reader) Count() int { return r.count }

var errStopped = errors.New("the caller has stopped")

// Rows yields each row as it is spelled, and ends at the first error. A row is
// valid only until the next.
func (r *Reader) Rows() iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		emit := func(row json.RawMessage) error {
			r.count, r.line = r.count+1, r.tape.line
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		}
		for {
			r.mark()
			token, err := r.dec.Token()
			switch {
			case errors.Is(err, io.EOF) && len(r.tape.kept) == 0:
				return
			case token == json.Delim('['):
				err = r.array(emit)
			case token == json.Delim('{'):
				err = r.object(emit)
			case r.count == 0 && looksLikeCSV(r.tape.firstLine()):
				err = errCSV
			case err == nil:
				err = errors.New("a row must be a JSON object")
			}
			if err != nil {
				if !errors.Is(err, errStopped) {
					r.line = r.tape.line
					yield(nil, r.explain(err))
				}
				return
			}
		}
	}
}

// mark forgets all that comes before the next value.
func (r *Reader) mark() {
	r.dec.More() // Moves past whitespace.
	r.tape.advance(r.dec.InputOffset())
}

func (r *Reader) array(emit func(json.RawMessage) error) error {
	for r.mark(); r.dec.More(); r.mark() {
		var row json.RawMessage
		err := r.dec.Decode(&row)
		r.tape.skipComma()
		if err != nil {
			return err
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	_, err := r.dec.Token()
	return err
}

// object reads a row or a request body, which cannot be told apart before an
// id or a list is met. A body's rows are streamed, as it may be of any size.
func (r *Reader) object(emit func(json.RawMessage) error) error {
	var isRow, isBody bool
	var otherList string
	for r.dec.More() {
		token, err := r.dec.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if name == r.shape.List && !isRow {
			if token, err = r.dec.Token(); err == nil && token != json.Delim('[') {
				err = fmt.Errorf("%q must be an array of rows", name)
			}
			if err == nil {
				isBody, err = true, r.array(emit)
			}
		} else {
			var value json.RawMessage
			err = r.dec.Decode(&value)
			isRow = isRow || name == r.shape.ID
			if slices.Contains(r.shape.OtherLists, name) && bytes.HasPrefix(value, []byte("[")) && len(bytes.Trim(value, "[]"+whitespace)) > 0 {
				otherList = name
			}
		}
		if err != nil {
			return err
		}
	}
	switch _, err := r.dec.Token(); {
	case err != nil:
		return err
	case isRow && isBody:
		return fmt.Errorf("this has both %q and %q, so it may be a row or a request body; if it is a row, put %[2]q first", r.shape.List, r.shape.ID)
	case isRow || !isBody && otherList == "":
		return emit(r.tape.upTo(r.dec.InputOffset()))
	case otherList != "":
		return fmt.Errorf("this request body holds %q, but %q are being read; read one kind at a time, and name it with --kind", otherList, r.shape.List)
	}
	return nil
}

// explain says what is wrong in a person's words, and on which line of a row
// that spans several.
func (r *Reader) explain(err error) error {
	if r.tape.err != nil {
		return r.tape.err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the input ends in the middle of a row or a list")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); !ok {
		return err
	}
	// The decoder's own offsets leave out the tokens, so the row is read again.
	if again, ok := errors.AsType[*json.SyntaxError](json.NewDecoder(bytes.NewReader(r.tape.kept)).Decode(new(json.RawMessage))); ok {
		err = nameMistake(again, r.tape.around(again.Offset-1))
		if below := bytes.Count(r.tape.kept[:again.Offset-1], []byte("\n")); below > 0 {
			return fmt.Errorf("the row that begins here is not JSON: %w, on line %d", err, r.Line()+below)
		}
	}
	return fmt.Errorf("not JSON: %w", err)
}
