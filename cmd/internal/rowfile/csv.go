package rowfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The fields that every record has.
const (
	idField   = "local_id"
	timeField = "occurred_at"
)

// CSVOptions say how the cells of a file become records.
type CSVOptions struct {
	// Columns gives the header under which a field stands, where that is not its own name.
	Columns map[string]string
	// IDPrefix, if set, numbers the rows of a file that has no ids.
	IDPrefix string
	Times    TimeFormat
	// Known lists the kind's own fields, and Amounts those that hold numbers. Like
	// the id and the time, they are found in any letter case, and are trimmed.
	Known, Amounts []string
}

// CSVReader is a [Source] of records, one for each line below a header. Cells
// stay text, and an empty one is left out.
type CSVReader struct {
	opts  CSVOptions
	input *bufio.Reader
	count int
	line  int
	// Skipped is the number of lines with text above the header, such as a title.
	Skipped int
}

// NewCSVReader reads UTF-8, or UTF-16 with a byte order mark.
func NewCSVReader(input io.Reader, opts CSVOptions) *CSVReader {
	opts.Known = slices.Concat([]string{idField, timeField}, opts.Known, opts.Amounts)
	return &CSVReader{opts: opts, input: bufio.NewReaderSize(asUTF8(input), headerSearchBytes), line: 1}
}

// Line implements [Source].
func (r *CSVReader) Line() int { return r.line }

// Count implements [Source].
func (r *CSVReader) Count() int { return r.count }

// Rows implements [Source].
func (r *CSVReader) Rows() iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		if err := r.read(yield); err != nil {
			yield(nil, err)
		}
	}
}

func (r *CSVReader) read(yield func(json.RawMessage, error) bool) error {
	start, err := r.input.Peek(headerSearchBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("read: %w", err)
	}
	if len(bytes.TrimSpace(start)) == 0 {
		return nil
	}
	head, err := r.opts.findHeader(start)
	if err != nil {
		return err
	}
	r.line, r.Skipped = head.line, head.skipped
	fields, err := r.opts.fieldsOf(head.cells)
	if err != nil {
		return err
	}
	_, _ = r.input.Discard(head.end) // It has been peeked at.
	limited := &io.LimitedReader{R: r.input}
	table := csv.NewReader(limited)
	table.Comma, table.FieldsPerRecord, table.ReuseRecord = head.separator, -1, true
	table.TrimLeadingSpace = head.isSpaced()
	for {
		limited.N = MaxRowBytes
		cells, err := table.Read()
		if err != nil || limited.N == 0 {
			return r.explain(err, head, limited.N == 0)
		}
		if isBlank(cells) {
			continue
		}
		line, _ := table.FieldPos(0)
		r.line, r.count = head.lastLine+line, r.count+1
		row, err := r.record(fields, cells)
		if err != nil || !yield(row, nil) {
			return err
		}
	}
}

// explain turns what ended the reading into a person's words. The end of the input is no error.
func (r *CSVReader) explain(err error, head header, tooLong bool) error {
	syntax, isSyntax := errors.AsType[*csv.ParseError](err)
	if isSyntax {
		r.line = head.lastLine + syntax.StartLine
	}
	switch {
	case tooLong:
		return fmt.Errorf("a row is over %d MiB, or a quote in it is never closed", MaxRowBytes>>20)
	case isSyntax:
		return errors.New(`a quote is out of place or never closed; put the whole cell in quotes, and write "" for each quote in it`)
	case errors.Is(err, io.EOF):
		return nil
	}
	return fmt.Errorf("read: %w", err)
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// record turns one line's cells into a JSON object.
func (r *CSVReader) record(fields, cells []string) (json.RawMessage, error) {
	if len(cells) < len(fields) {
		return nil, fmt.Errorf("this row has %d cells, and the header has %d", len(cells), len(fields))
	}
	row := newObject()
	if r.opts.IDPrefix != "" {
		row.add(idField, r.opts.IDPrefix+"-"+strconv.Itoa(r.count))
	}
	for i, cell := range cells {
		if i >= len(fields) || fields[i] == "" {
			if strings.TrimSpace(cell) != "" {
				return nil, fmt.Errorf("cell %d has no name in the header; name its column or, if a cell holds the separator, put that cell in quotes", i+1)
			}
			continue
		}
		value, err := r.opts.valueOf(fields[i], cell)
		if err != nil {
			return nil, err
		}
		if value != "" {
			row.add(fields[i], value)
		}
	}
	return row.end(), nil
}

// numberWithComma is 12,50 or 1,234.50, whose comma could mean either of two things.
var numberWithComma = regexp.MustCompile(`^[-+]?[0-9. ]*,[0-9.,]+$`)

// valueOf returns the text that a field gets from its cell.
func (o CSVOptions) valueOf(field, cell string) (string, error) {
	if !utf8.ValidString(cell) {
		return "", errNotUTF8
	}
	if slices.Contains(o.Known, field) {
		cell = strings.TrimSpace(cell)
	}
	switch {
	case field == timeField:
		return o.Times.read(cell)
	case slices.Contains(o.Amounts, field) && numberWithComma.MatchString(cell):
		return "", fmt.Errorf("%s %.40q has a comma; save numbers with a decimal point, and no separator between thousands", field, cell)
	}
	return cell, nil
}

var errNotUTF8 = errors.New(`this is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"`)

// object is a JSON object of strings that is being written.
type object struct {
	text    bytes.Buffer
	encoder *json.Encoder
}

func newObject() *object {
	o := &object{}
	o.encoder = json.NewEncoder(&o.text)
	o.encoder.SetEscapeHTML(false)
	o.text.WriteByte('{')
	return o
}

func (o *object) add(name, value string) {
	if o.text.Len() > 1 {
		o.text.WriteByte(',')
	}
	o.quote(name)
	o.text.WriteByte(':')
	o.quote(value)
}

func (o *object) quote(text string) {
	_ = o.encoder.Encode(text)        // A string always encodes.
	o.text.Truncate(o.text.Len() - 1) // Encode ends with a newline.
}

func (o *object) end() json.RawMessage { return append(o.text.Bytes(), '}') }
