package outbox

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
)

//go:embed schema/1.sql
var schema1 string

//go:embed schema/2.sql
var schema2 string

// fileVersion is the version of the files that this release writes.
const fileVersion = len(migrations)

// migrations[n] turns version n of a file into the next. Version 0 is an empty file.
var migrations = [...]func(*database) error{
	func(db *database) error { return db.script(schema1) },
	func(db *database) error {
		if err := db.script(schema2); err != nil {
			return err
		}
		return db.dateRecords()
	},
}

// format is what a file's user_version says.
type format struct {
	version  int
	isImport bool
}

// importOffset is added to an import's user_version, so that a release which
// would upload its rows as ordinary events refuses it.
const importOffset = 1000

func (f format) userVersion() int {
	if f.isImport {
		return importOffset + f.version
	}
	return f.version
}

// parseFormat refuses a SQLite file that is not an outbox which this release reads.
func parseFormat(application, userVersion int) (format, error) {
	f := format{version: userVersion}
	if userVersion > importOffset {
		f = format{userVersion - importOffset, true}
	}
	switch {
	case application != applicationID || f.version < 1:
		return f, errors.New("it is a SQLite file, but not an outbox")
	case f.version > fileVersion:
		return f, fmt.Errorf("it has format version %d, from a newer Counterfoil; this one reads version %d, so upgrade", f.version, fileVersion)
	}
	return f, nil
}

// readFormat only reads, so a file that it refuses is left as it was.
func (db *database) readFormat() (format, error) {
	var application, userVersion, objects int
	_, err := db.first(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`, nil, &application, &userVersion, &objects)
	if err != nil || application == 0 && userVersion == 0 && objects == 0 {
		return format{}, err
	}
	return parseFormat(application, userVersion)
}

// upgrade runs the migrations that the file lacks, all or none. Only an empty file becomes an import.
func (db *database) upgrade(want format) error {
	found, err := db.readFormat()
	if err != nil {
		return err
	}
	db.isImport = found.isImport
	// Also for an old file: a copy made by VACUUM INTO has lost the mode.
	if err := db.enableWAL(); err != nil || found.version >= want.version {
		return err
	}
	return db.transact(func(db *database) error {
		found, err := db.readFormat() // Another process may have got there first.
		db.isImport = found.isImport || found.version == 0 && want.isImport
		if err != nil || found.version >= want.version {
			return err
		}
		for _, migrate := range migrations[found.version:want.version] {
			if err := migrate(db); err != nil {
				return err
			}
		}
		script := fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d;`, applicationID, format{want.version, db.isImport}.userVersion())
		if db.isImport && !found.isImport {
			script += importMark
		}
		return db.script(script)
	})
}

// script runs several statements, which take no arguments.
func (db *database) script(statements string) error {
	_, err := db.conn.ExecContext(context.Background(), statements)
	return err
}

// dateRecords reads the time of each record that was queued without one.
func (db *database) dateRecords() error {
	var key Key
	var body []byte
	return db.each(`SELECT key, body FROM queued_events NOT INDEXED WHERE kind <> 'event'`, nil, []any{&key, &body}, func() error {
		e, err := parseEntry(Sale, body)
		if err != nil {
			return nil //nolint:nilerr // A damaged row's time is unknown.
		}
		return db.exec(`UPDATE queued_events SET occurred_at = ? WHERE key = ?`, e.occurredAt, key)
	})
}
