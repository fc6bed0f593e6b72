package export

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/catalog/schema"
)

// layout is the columns of one kind's table.
type layout struct {
	columns []string // The name and type of each.
	newFile func(Format, io.Writer) tableFile
}

// tableFile turns the items of an export route into the rows of a file.
type tableFile struct {
	write func(items []json.RawMessage) error
	close func() error
}

func (t Table) layout(ctx context.Context) (layout, error) {
	if t.Kind == outbox.Event {
		return layoutOf(newEventRow, eventColumns), nil
	}
	fields, err := t.fields(ctx)
	return layoutOf(newRecordRow, recordColumns(t.Kind, fields)), err
}

// fields returns the simple fields of the kind's schema.
func (t Table) fields(ctx context.Context) ([]schema.Field, error) {
	kinds, err := t.Client.Kinds(ctx)
	if err != nil {
		return nil, withUpgradeHint(err)
	}
	text, err := compact(kinds[string(t.Kind)])
	if err != nil || text.Absent() { // The export route names a kind that is unknown.
		return nil, err
	}
	s, err := schema.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", t.Kind, err)
	}
	return s.Fields(), nil
}

func layoutOf[Item, R any](newRow func(Item) (R, error), columns []column[R]) layout {
	l := layout{newFile: func(format Format, out io.Writer) tableFile {
		file := newRowWriter(format, columns, out)
		return tableFile{close: file.Close, write: func(items []json.RawMessage) error {
			rows, size, err := rowsOf(items, newRow)
			if err != nil {
				return err
			}
			return file.Write(rows, size)
		}}
	}}
	for _, c := range columns {
		l.columns = append(l.columns, c.name+" "+c.node.Type().String())
	}
	return l
}

// rowsOf returns some items' rows, and how many bytes they took as JSON.
func rowsOf[Item, R any](raw []json.RawMessage, newRow func(Item) (R, error)) (rows []R, size int, err error) {
	items, err := apiclient.Decode[Item](apiclient.Page{Items: raw})
	if err != nil {
		return nil, 0, err
	}
	rows = make([]R, len(items))
	for i, item := range items {
		if rows[i], err = newRow(item); err != nil {
			return nil, 0, fmt.Errorf("read item %d of the reply: %w", i, err)
		}
		size += len(raw[i])
	}
	return rows, size, nil
}
