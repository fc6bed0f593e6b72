package export

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
)

// Format is a file format for a Table.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
)

// rowGroupBytes bounds memory, since a Parquet row group is held until it is whole.
// It is measured in the rows' JSON.
const rowGroupBytes = 8 << 20

type rowWriter[R any] interface {
	// Write adds rows, which took size bytes as JSON.
	Write(rows []R, size int) error
	Close() error
}

func newRowWriter[R any](format Format, columns []column[R], out io.Writer) rowWriter[R] {
	if format == Parquet {
		return newParquetWriter(columns, out)
	}
	var headings []string
	for _, c := range columns {
		headings = append(headings, c.name)
	}
	return csvWriter[R]{columns, spreadsheet.NewWriter(out, headings...)}
}

// orderedGroup is a parquet.Group whose columns are not sorted by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type parquetWriter[R any] struct {
	columns []column[R]
	file    *parquet.GenericWriter[any] // Its columns are known only at run time.
	held    int
}

func newParquetWriter[R any](columns []column[R], out io.Writer) *parquetWriter[R] {
	group := orderedGroup{Group: parquet.Group{}}
	options := []parquet.WriterOption{
		parquet.Compression(&parquet.Zstd),
		parquet.DataPageVersion(1), // Every reader knows it.
		// The least and greatest text of these would be kept for every row group, and can be 256 KB each.
		parquet.SkipPageBounds("payload"), parquet.SkipPageBounds("record"), parquet.SkipPageBounds("error"),
		parquet.DataPageStatistics(false),
	}
	for _, c := range columns {
		group.Group[c.name], group.fields = c.node, append(group.fields, parquet.Group{c.name: c.node}.Fields()...)
	}
	return &parquetWriter[R]{columns: columns, file: parquet.NewGenericWriter[any](out, append(options, parquet.NewSchema("row", group))...)}
}

func (w *parquetWriter[R]) Write(rows []R, size int) error {
	written := make([]parquet.Row, len(rows))
	for i := range rows {
		written[i] = make(parquet.Row, len(w.columns))
		for n, c := range w.columns {
			value, definition := c.parquet(&rows[i]), 0
			if c.node.Optional() && !value.IsNull() {
				definition = 1
			}
			written[i][n] = value.Level(0, definition, n)
		}
	}
	if _, err := w.file.WriteRows(written); err != nil {
		return err
	}
	if w.held += size; w.held < rowGroupBytes {
		return nil
	}
	w.held = 0
	return w.file.Flush()
}

func (w *parquetWriter[R]) Close() error { return w.file.Close() }

type csvWriter[R any] struct {
	columns []column[R]
	file    spreadsheet.Writer
}

func (w csvWriter[R]) Write(rows []R, _ int) error {
	cells := make([]spreadsheet.Cell, len(w.columns))
	for i := range rows {
		for n, c := range w.columns {
			cells[n] = c.csv(&rows[i])
		}
		w.file.Row(cells...)
	}
	return w.file.Flush()
}

func (w csvWriter[R]) Close() error { return nil }
