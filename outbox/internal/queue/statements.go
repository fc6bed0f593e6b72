package queue

import (
	"context"
	"database/sql"
	"errors"
)

func (db *File) prepare(query string) (*sql.Stmt, error) {
	if stmt, ok := db.statements[query]; ok {
		return stmt, nil
	}
	stmt, err := db.conn.PrepareContext(context.Background(), query)
	if err == nil {
		db.statements[query] = stmt
	}
	return stmt, err
}

// Change runs a statement and returns how many rows it changed.
func (db *File) Change(query string, args ...any) (int, error) {
	stmt, err := db.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(context.Background(), args...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// Exec runs a statement.
func (db *File) Exec(query string, args ...any) error {
	_, err := db.Change(query, args...)
	return err
}

// stepRows bounds one statement, whose undo log SQLite keeps in memory.
const stepRows = 2000

// move updates rows in steps. The update must take them out of the selection.
func (db *File) move(set, selection string, args ...any) error {
	for {
		n, err := db.Change(`UPDATE queued_events SET `+set+` WHERE key IN (SELECT key FROM queued_events `+selection+` LIMIT ?)`,
			append(args, stepRows)...)
		if err != nil || n < stepRows {
			return err
		}
	}
}

// errEnough ends Each early, without an error.
var errEnough = errors.New("enough rows")

// Each scans every row of a query into dest, and calls visit after each.
func (db *File) Each(query string, args, dest []any, visit func() error) error {
	stmt, err := db.prepare(query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(context.Background(), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := visit(); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// First scans a query's first row into dest, and reports whether there was one.
func (db *File) First(query string, args []any, dest ...any) (found bool, err error) {
	err = db.Each(query, args, dest, func() error {
		found = true
		return errEnough
	})
	return found, err
}

// Transact takes the write lock first: a transaction that began as a reader
// would fail at once, not wait, when another process is writing.
func (db *File) Transact(work func() error) error {
	if err := db.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_ = db.Exec("ROLLBACK") // Fails only if SQLite has rolled back by itself.
		}
	}()
	if err := work(); err != nil {
		return err
	}
	err := db.Exec("COMMIT")
	committed = err == nil
	return err
}

// column returns the values of a query that selects one column.
func column[T any](db *DB, query string, args ...any) (values []T, err error) {
	var value T
	err = db.Each(query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}
