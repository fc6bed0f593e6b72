package salvage

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	sqlitelib "modernc.org/sqlite/lib"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/internal/queue/sqlitefile"
)

// schemaObject is a table, index, trigger or view, as sqlite_schema lists it.
type schemaObject struct {
	kind, name string
	root       int // Its first page in the damaged file, or 0 if unknown.
	sql        string
}

// readSchema returns the objects that the damaged file still lists.
func readSchema(damaged *sqlitefile.File) (objects []schemaObject) {
	collect := func(r sqlitefile.Record) {
		var o schemaObject
		var root int64
		if !r.Scan(&o.kind, &o.name, new(string), &root, &o.sql) || !strings.HasPrefix(o.sql, "CREATE ") {
			return
		}
		o.root = int(root)
		objects = addMissing(objects, o)
	}
	if whole := damaged.Walk(sqlitefile.Tree{Root: sqlitefile.SchemaRoot, ByRowID: true}, collect); !whole {
		for record := range damaged.Orphans() {
			collect(record)
		}
	}
	return objects
}

// isSQLites reports whether SQLite makes the object by itself.
func (o schemaObject) isSQLites() bool { return strings.HasPrefix(o.name, "sqlite_") }

// addMissing appends an object unless one of its name is listed.
func addMissing(objects []schemaObject, o schemaObject) []schemaObject {
	if slices.ContainsFunc(objects, func(listed schemaObject) bool { return listed.name == o.name }) {
		return objects
	}
	return append(objects, o)
}

// attachNewOutbox makes an empty outbox at path, and attaches it as "fresh". It
// supplies the definitions and first rows that the damaged file has lost.
func attachNewOutbox(db *queue.File, path string, version int) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	fresh, err := queue.Open(path, queue.Format{Version: version})
	if err != nil {
		return err
	}
	if err := fresh.Close(); err != nil {
		return err
	}
	return db.Exec(`ATTACH ? AS fresh`, queue.URI(path))
}

// freshObjects returns the objects of a new outbox.
func freshObjects(db *queue.File) (objects []schemaObject, err error) {
	var o schemaObject
	err = db.Each(`SELECT type, name, sql FROM fresh.sqlite_schema WHERE sql IS NOT NULL`, nil, []any{&o.kind, &o.name, &o.sql}, func() error {
		objects = append(objects, o)
		return nil
	})
	return objects, err
}

// define makes an object, and reports whether its definition was sound.
func define(db *queue.File, o schemaObject) (made bool, err error) {
	if err := db.Exec(o.sql); queue.SQLiteCode(err) == sqlitelib.SQLITE_ERROR {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return db.First(`SELECT 1 FROM main.sqlite_schema WHERE type = ? AND name = ?`, []any{o.kind, o.name}, new(int))
}

// storedColumn is a column that takes a place in a table's records.
type storedColumn struct {
	name, declaredType string
	notNull            bool
	keyPosition        int  // In the primary key, from 1, or 0.
	generated          bool // Stored, but not to be inserted.
	isRowID            bool // Stored as NULL.
}

// tableLayout is how a table's rows are stored.
type tableLayout struct {
	name    string
	tree    sqlitefile.Tree
	columns []storedColumn
}

// layoutOf describes a table that has been created in db.
func layoutOf(db *queue.File, table schemaObject) (tableLayout, error) {
	t := tableLayout{name: table.name, tree: sqlitefile.Tree{Root: table.root}}
	_, err := db.First(`SELECT NOT wr FROM pragma_table_list(?) WHERE schema = 'main'`, []any{t.name}, &t.tree.ByRowID)
	if err != nil {
		return t, err
	}
	// A hidden value of 2 marks a virtual generated column, and 3 a stored one.
	var c storedColumn
	err = db.Each(`SELECT name, upper(type), "notnull", pk, hidden = 3, pk = 1 AND max(pk) OVER () = 1 AND upper(type) = 'INTEGER' AND ?2
		FROM pragma_table_xinfo(?1, 'main') WHERE hidden <> 2 ORDER BY cid`, []any{t.name, t.tree.ByRowID},
		[]any{&c.name, &c.declaredType, &c.notNull, &c.keyPosition, &c.generated, &c.isRowID}, func() error {
			t.columns = append(t.columns, c)
			return nil
		})
	if !t.tree.ByRowID { // Such a table stores its primary key first.
		last := len(t.columns) + 1
		slices.SortStableFunc(t.columns, func(a, b storedColumn) int {
			return cmp.Or(a.keyPosition, last) - cmp.Or(b.keyPosition, last)
		})
	}
	return t, err
}

// accepts reports whether a record could be a row of the table. It may be
// short, as rows are that were written before a column was added.
func (t tableLayout) accepts(r sqlitefile.Record) bool {
	if r.ByRowID != t.tree.ByRowID || len(r.Values) > len(t.columns) {
		return false
	}
	for i, value := range r.Values {
		if !t.columns[i].accepts(value) {
			return false
		}
	}
	return true
}

func (c storedColumn) accepts(value sqlitefile.Value) bool {
	_, isInteger := value.(int64)
	_, isText := value.(string)
	switch {
	case c.isRowID:
		return value == nil
	case value == nil:
		return !c.notNull
	case c.declaredType == "INTEGER":
		return isInteger
	case c.declaredType == "TEXT":
		return isText
	}
	return true
}

// insertion returns the statement that adds a record to the table, unless its key is taken.
func (t tableLayout) insertion(r sqlitefile.Record) (query string, args []any) {
	var names []string
	for i, value := range r.Values {
		column := t.columns[i]
		if column.isRowID {
			value = r.RowID
		}
		if !column.generated {
			names, args = append(names, quoteName(column.name)), append(args, value)
		}
	}
	return `INSERT OR IGNORE INTO main.` + quoteName(t.name) + ` (` + strings.Join(names, ", ") +
		`) VALUES (?` + strings.Repeat(", ?", len(args)-1) + `)`, args
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
