package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/rowfile"
	"github.com/counterfoil/counterfoil/outbox"
)

const inputHelp = `The input holds JSON objects one after another, a JSON array, or a request body.
It is UTF-8, or UTF-16 with a byte order mark.
"-" is standard input, and a name that ends in .gz is inflated. If any row is
unreadable, nothing is queued. Adding the same row again changes nothing.

A file named *.csv holds records, below a header that names their fields, with
commas, semicolons, tabs or | between cells. The header is the first row, within
20 rows and 256 KiB, that names the time's column. Known fields are found in any
letter case, and with spaces for underscores. The order of day and month is never
guessed, and a total or a quantity with a comma is refused. With --tz, a time in
the hour that the clocks repeat is read as one of its two instants.`

// input is a file of rows, and how to read it.
type input struct {
	name string
	kind outbox.Kind
	csv  rowfile.CSVOptions

	columns          []string
	zone, timeFormat string
}

// csvFlags are the flags that only a CSV file takes.
var csvFlags = []string{"column", "tz", "time-format", "id-prefix"}

func (in *input) addFlags(cmd *cobra.Command) {
	in.kind = outbox.Event
	addRowKindFlag(cmd, &in.kind, "what the rows are: event, sale, stock-movement or a declared kind")
	flags := cmd.Flags()
	flags.StringArrayVar(&in.columns, "column", nil, "in CSV, `FIELD=HEADER` reads a field from the column with that header; may be repeated")
	flags.StringVar(&in.zone, "tz", "", "in CSV, the `zone` of times with no offset, such as Europe/London")
	flags.StringVar(&in.timeFormat, "time-format", "", "in CSV, the `format` of times that are not RFC 3339, such as '%m/%d/%Y %H:%M'")
	flags.StringVar(&in.csv.IDPrefix, "id-prefix", "", "in CSV with no ids, number the rows `P`-1, P-2 and so on")
}

// resolve takes the input's name, and checks the flags against it.
func (in *input) resolve(cmd *cobra.Command, name string) (err error) {
	in.name = name
	if i := slices.IndexFunc(csvFlags, cmd.Flags().Changed); i >= 0 && !in.isCSV() {
		return usageError(fmt.Errorf("--%s is for a file whose name ends in .csv", csvFlags[i]))
	}
	if in.isCSV() && in.kind == outbox.Event {
		return usageError(errors.New("a CSV file holds records, not events; name their kind with --kind, such as sale"))
	}
	in.csv.Columns = map[string]string{}
	for _, pair := range in.columns {
		field, header, _ := strings.Cut(pair, "=")
		if field = strings.TrimSpace(field); field == "" || header == "" || in.csv.Columns[field] != "" {
			return usageError(fmt.Errorf("--column %q is not FIELD=HEADER, such as total=Amount, with each field given once", pair))
		}
		in.csv.Columns[field] = header
	}
	if in.csv.Times, err = rowfile.NewTimeFormat(in.timeFormat, in.zone); err != nil {
		return usageError(err)
	}
	return nil
}

func (in *input) isGzip() bool { return strings.HasSuffix(strings.ToLower(in.name), ".gz") }

func (in *input) isCSV() bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(in.name), ".gz"), ".csv")
}

// source returns the reader for the input's format and kind.
func (in *input) source(text io.Reader) rowfile.Source {
	csv, shape := in.csv, rowfile.Shape{List: "records", ID: "local_id"}
	switch in.kind {
	case outbox.Event:
		shape.List, shape.ID = "events", "id"
	case outbox.Sale:
		shape.List, csv.Known, csv.Amounts = "sales", []string{"currency", "lines"}, []string{"total"}
	case outbox.StockMovement:
		shape.List, csv.Known, csv.Amounts = "movements", []string{"product_id", "reason", "voided"}, []string{"quantity"}
	}
	if in.isCSV() {
		return rowfile.NewCSVReader(text, csv)
	}
	shape.OtherLists = slices.DeleteFunc([]string{"events", "sales", "movements", "records"}, func(list string) bool { return list == shape.List })
	return rowfile.NewReader(text, shape)
}

// read opens the input, and names the file and line at which work fails.
func (in *input) read(cmd *cobra.Command, work func(rowfile.Source) error) error {
	source, label := cmd.InOrStdin(), "standard input"
	if in.name != "-" {
		file, err := os.Open(in.name)
		if err != nil {
			return err
		}
		defer file.Close()
		source, label = file, printable(in.name)
	}
	if mayPause(source) {
		spooled, err := os.CreateTemp("", "counterfoil-input-")
		if err != nil {
			return fmt.Errorf("copy %s: %w", label, err)
		}
		defer func() { _, _ = spooled.Close(), os.Remove(spooled.Name()) }()
		if err := spool(cmd.Context(), spooled, source); err != nil {
			return fmt.Errorf("read %s: %w", label, err)
		}
		source = spooled
	}
	if in.isGzip() {
		inflated, err := gzip.NewReader(source)
		if err != nil {
			return fmt.Errorf("inflate %s: %w", label, err)
		}
		source = inflated
	}
	rows := in.source(source)
	if err := work(rows); err != nil {
		return fmt.Errorf("%s:%d: %w", label, rows.Line(), err)
	}
	if table, isCSV := rows.(*rowfile.CSVReader); isCSV && table.Skipped > 0 {
		warn(cmd, "%s has %s above its header, which is left out", label, countOfRows(table.Skipped))
	}
	if rows.Count() == 0 { // A failed export looks like this.
		warn(cmd, "%s holds no rows", label)
	}
	return nil
}

// mayPause tells a pipe or a keyboard from a file. Waiting on one with the
// outbox locked would hold up every other process that uses it.
func mayPause(source io.Reader) bool {
	file, ok := source.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err != nil || !info.Mode().IsRegular() && !info.IsDir()
}

// spool gives up on Ctrl-C, which does not interrupt a read.
func spool(ctx context.Context, to *os.File, from io.Reader) error {
	done := make(chan error, 1)
	go func() {
		_, copyErr := io.Copy(to, from)
		_, seekErr := to.Seek(0, io.SeekStart)
		done <- errors.Join(copyErr, seekErr)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
