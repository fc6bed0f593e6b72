package rowfile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// The header is looked for in so much of a file's start.
const (
	headerSearchBytes = 256 << 10
	headerSearchRows  = 20
)

// separators are those that spreadsheets and databases write.
const separators = ",;\t|"

// header is the row of a CSV file that names its columns.
type header struct {
	cells          []string
	separator      rune
	line, lastLine int // Where it begins and ends.
	end            int // The offset of what follows it.
	skipped        int // How many rows with text are above it.
}

// isSpaced reports whether the file has a space after each separator, as one that was typed may.
func (h header) isSpaced() bool {
	return h.separator != '\t' && len(h.cells) > 1 && !slices.ContainsFunc(h.cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
}

// findHeader returns the first row that names the time's column, under whichever
// separator makes it do so. Every record has a time, so this guesses nothing.
func (o CSVOptions) findHeader(start []byte) (header, error) {
	timeHeader := cmp.Or(o.Columns[timeField], timeField)
	var found, widest header
	for _, separator := range separators {
		for _, row := range firstRows(start, separator) {
			// The time's column alone is a header under any separator, so the most cells win.
			if indexOf(row.cells, timeHeader) >= 0 && (found.cells == nil || row.line < found.line || row.line == found.line && len(row.cells) > len(found.cells)) {
				found = row
			}
			if len(row.cells) > len(widest.cells) {
				widest = row
			}
		}
	}
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	switch {
	case bytes.ContainsRune(bytes.TrimRight(firstLine, "\r"), '\r'):
		return found, errors.New(`its lines end as on an old Mac, in CR alone; in a spreadsheet, save it as "CSV UTF-8"`)
	case found.cells != nil:
		return found, nil
	case bytes.ContainsRune(firstLine, 0) || !utf8.Valid(firstLine):
		return found, errNotUTF8
	case len(widest.cells) < 2:
		return found, fmt.Errorf("the separator of %.80q is not understood; use commas, semicolons, tabs or |", bytes.TrimSpace(firstLine))
	}
	return found, errNoColumn(timeHeader, widest.cells, "say which has the time with --column "+timeField+"=HEADER")
}

// firstRows splits the first rows with text by a separator.
func firstRows(start []byte, separator rune) (rows []header) {
	table := csv.NewReader(bytes.NewReader(start))
	table.Comma, table.FieldsPerRecord, table.LazyQuotes = separator, -1, true
	for len(rows) < headerSearchRows {
		cells, err := table.Read()
		if err != nil {
			break
		}
		if !isBlank(cells) {
			row := header{cells: cells, separator: separator, end: int(table.InputOffset()), skipped: len(rows)}
			row.line, _ = table.FieldPos(0)
			row.lastLine = bytes.Count(start[:row.end], []byte("\n"))
			rows = append(rows, row)
		}
	}
	return rows
}

// fieldsOf returns the field that each column fills, or "" for one with no name.
func (o CSVOptions) fieldsOf(headers []string) ([]string, error) {
	fields := make([]string, len(headers))
	for i, name := range headers {
		if fields[i] = strings.TrimSpace(name); !utf8.ValidString(name) {
			return nil, errNotUTF8
		}
		if known := indexOf(o.Known, name); known >= 0 {
			fields[i] = o.Known[known]
		}
	}
	renamed := map[int]bool{}
	for _, field := range slices.Sorted(maps.Keys(o.Columns)) {
		i := indexOf(headers, o.Columns[field])
		if i < 0 {
			return nil, errNoColumn(o.Columns[field], headers, "check --column "+field)
		}
		if renamed[i] || slices.Contains(headers[i+1:], headers[i]) {
			return nil, fmt.Errorf("--column cannot tell what to do with %.40q, since it is named twice", headers[i])
		}
		fields[i], renamed[i] = field, true
	}
	for i, field := range fields {
		if field != "" && slices.Contains(fields[:i], field) {
			return nil, fmt.Errorf("two columns would be the field %.40q; rename one, in the file or with --column", field)
		}
	}
	switch hasIDs := slices.Contains(fields, idField); {
	case hasIDs && o.IDPrefix != "":
		return nil, fmt.Errorf("--id-prefix is for a file with no ids, and this one has the column %s", idField)
	case !hasIDs && o.IDPrefix == "":
		return nil, errNoColumn(idField, headers, "say which has the ids with --column "+idField+"=HEADER, or number the rows with --id-prefix")
	}
	return fields, nil
}

// indexOf finds a name as it is spelled or, failing that, in any letter case and
// with spaces or dashes for underscores.
func indexOf(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return plainName(other) == plainName(name) })
}

func plainName(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.NewReplacer("-", " ", "_", " ").Replace(name))), " ")
}

func errNoColumn(name string, headers []string, advice string) error {
	const shown = 30
	return fmt.Errorf("no column is named %q, only %.40q; %s", name, headers[:min(len(headers), shown)], advice)
}
