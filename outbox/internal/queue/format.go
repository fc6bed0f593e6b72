package queue

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
)

//go:embed schema/1.sql
var schema1 string

//go:embed schema/2.sql
var schema2 string

// Version is the version of the files that this release writes.
const Version = len(migrations)

// migrations[n] turns version n of a file into the next. Version 0 is an empty file.
var migrations = [...]func(*File) error{
	func(db *File) error { return db.Script(schema1) },
	func(db *File) error {
		if err := db.Script(schema2); err != nil {
			return err
		}
		return db.dateRecords()
	},
}

// Format is what a file's user_version says.
type Format struct {
	Version  int
	IsImport bool
}

// importOffset is added to an import's user_version, so that a release which
// would upload its rows as ordinary events refuses it.
const importOffset = 1000

const (
	// ImportTable has no rows. It tells a salvage that a file which has lost its header was an import.
	ImportTable = "is_import"
	importMark  = "CREATE TABLE " + ImportTable + " (unused INTEGER);"
)

// UserVersion returns the number that stands for f in the file.
func (f Format) UserVersion() int {
	if f.IsImport {
		return importOffset + f.Version
	}
	return f.Version
}

// ParseFormat refuses a SQLite file that is not an outbox which this release reads.
func ParseFormat(application, userVersion int) (Format, error) {
	f := Format{Version: userVersion}
	if userVersion > importOffset {
		f = Format{userVersion - importOffset, true}
	}
	switch {
	case application != ApplicationID || f.Version < 1:
		return f, errors.New("it is a SQLite file, but not an outbox")
	case f.Version > Version:
		return f, fmt.Errorf("it has format version %d, from a newer Counterfoil; this one reads version %d, so upgrade", f.Version, Version)
	}
	return f, nil
}

// ReadFormat only reads, so a file that it refuses is left as it was.
func (db *File) ReadFormat() (Format, error) {
	var application, userVersion, objects int
	_, err := db.First(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`, nil, &application, &userVersion, &objects)
	if err != nil || application == 0 && userVersion == 0 && objects == 0 {
		return Format{}, err
	}
	return ParseFormat(application, userVersion)
}

// upgrade runs the migrations that the file lacks, all or none. Only an empty file becomes an import.
func (db *File) upgrade(want Format) error {
	found, err := db.ReadFormat()
	if err != nil {
		return err
	}
	db.IsImport = found.IsImport
	// Also for an old file: a copy made by VACUUM INTO has lost the mode.
	if err := db.enableWAL(); err != nil || found.Version >= want.Version {
		return err
	}
	return db.Transact(func() error {
		found, err := db.ReadFormat() // Another process may have got there first.
		db.IsImport = found.IsImport || found.Version == 0 && want.IsImport
		if err != nil || found.Version >= want.Version {
			return err
		}
		for _, migrate := range migrations[found.Version:want.Version] {
			if err := migrate(db); err != nil {
				return err
			}
		}
		script := fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d;`, ApplicationID, Format{want.Version, db.IsImport}.UserVersion())
		if db.IsImport && !found.IsImport {
			script += importMark
		}
		return db.Script(script)
	})
}

// Script runs several statements, which take no arguments.
func (db *File) Script(statements string) error {
	_, err := db.conn.ExecContext(context.Background(), statements)
	return err
}

// dateRecords reads the time of each record that was queued without one.
func (db *File) dateRecords() error {
	var key int64
	var body []byte
	return db.Each(`SELECT key, body FROM queued_events NOT INDEXED WHERE kind <> 'event'`, nil, []any{&key, &body}, func() error {
		e, err := entry.Parse("sale", body)
		if err != nil {
			return nil //nolint:nilerr // A damaged row's time is unknown.
		}
		return db.Exec(`UPDATE queued_events SET occurred_at = ? WHERE key = ?`, e.OccurredAt, key)
	})
}
