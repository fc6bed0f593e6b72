// Package embedded is the back end of `counterfoil serve`: a table in SQLite,
// an archive in a folder and a queue in memory. Several processes on one
// machine may use the same table and archive at once.
package embedded

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	formatVersion = len(migrations)
	applicationID = 0x43_46_53_56 // "CFSV". It tells this file from an outbox, or another program's.

	lockTimeout = 20 * time.Second // To wait for another process's commit.
)

// migrations[n] takes a file from version n to the next. An empty file has version 0.
var migrations = [...]string{
	// Bodies live in a rowid table, so that they are appended in order of arrival
	// and only the small indexes are written at random.
	`CREATE TABLE IF NOT EXISTS items (
		part       TEXT NOT NULL,
		sort       TEXT NOT NULL,
		index_part TEXT NOT NULL,
		index_sort TEXT NOT NULL,
		rev        TEXT NOT NULL,
		counts     TEXT NOT NULL,
		body       BLOB,
		UNIQUE (part, sort)
	) STRICT;
	CREATE INDEX IF NOT EXISTS by_index ON items (index_part, index_sort, part, sort) WHERE index_part <> '';`,

	`CREATE TABLE IF NOT EXISTS timelines (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, commits INTEGER NOT NULL) STRICT;` + beginTimeline,
}

var busyTimeout = fmt.Sprintf("busy_timeout(%d)", lockTimeout.Milliseconds())

var pragmas = []string{
	busyTimeout,
	"synchronous(FULL)",            // An acknowledgment must survive a power cut,
	"fullfsync(1)",                 // on macOS too.
	"secure_delete(1)",             // Erased text is overwritten, not only unlinked.
	"temp_store(MEMORY)",           // Nor does it reach a temporary file.
	"wal_autocheckpoint(4000)",     // Pages. A hot index page is then copied back less often.
	"journal_size_limit(33554432)", // Bytes of WAL kept after a burst.
}

// Table is a store.Table in one SQLite file.
type Table struct {
	db      *sql.DB
	readers []*reader
	reads   chan read
	writer  *writer
	writes  chan *write
	closing chan struct{}
	stopped sync.WaitGroup

	committing sync.Mutex  // Held while the writer is in use.
	failing    atomic.Bool // The last commit failed.
	folder     string
}

// OpenTable opens the file at path, and makes it and its folder if need be.
func OpenTable(path string) (*Table, error) {
	t := &Table{folder: filepath.Dir(path), reads: make(chan read), writes: make(chan *write), closing: make(chan struct{})}
	if err := t.open(path); err != nil {
		if t.db != nil {
			t.db.Close()
		}
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	t.stopped.Go(t.commitLoop)
	for _, r := range t.readers {
		t.stopped.Go(func() { t.readLoop(r) })
	}
	return t, nil
}

func openDatabase(path string, options url.Values) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// As a URL, because the driver reads a bare name only up to a question mark.
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return sql.Open("sqlite", name.String())
}

// OpenScratch opens an SQLite file that need not outlive the process.
func OpenScratch(path string) (*sql.DB, error) {
	return openDatabase(path, url.Values{"_pragma": {"journal_mode(OFF)", "synchronous(OFF)"}})
}

func (t *Table) open(path string) (err error) {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	// SQLite would make it readable by everyone. Its WAL takes the same mode.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	if t.db, err = openDatabase(path, url.Values{"_pragma": pragmas}); err != nil {
		return err
	}
	readers := min(max(runtime.GOMAXPROCS(0), 2), 16)
	connections := readers + 2 // One writes, and one scrubs. Each has a cache of 2 MB.
	t.db.SetMaxOpenConns(connections)
	t.db.SetMaxIdleConns(connections)
	if err := t.checkFormat(); err != nil {
		return err
	}
	for range readers {
		r, err := newReader(t.db)
		if err != nil {
			return err
		}
		t.readers = append(t.readers, r)
	}
	t.writer, err = newWriter(t.db)
	return err
}

// checkFormat brings an empty or older file up to date, and writes nothing to any other.
func (t *Table) checkFormat() error {
	var application, version, objects int
	err := t.db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &objects)
	switch {
	case err != nil:
		return err
	case application != applicationID && (application != 0 || objects > 0):
		return errors.New("it is not the database of a Counterfoil service")
	case version > formatVersion:
		return fmt.Errorf("%w: it has format %d, and this version reads up to %d", store.ErrNewerFormat, version, formatVersion)
	}
	script := "PRAGMA journal_mode = WAL;" // A backup made by VACUUM INTO has lost it.
	if version < formatVersion {
		// Two processes may both get here, so every migration can be made twice.
		script += fmt.Sprintf("BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
			strings.Join(migrations[max(version, 0):], ""), applicationID, formatVersion)
	}
	_, err = t.db.Exec(script)
	return err
}

// Close waits for the commit in progress, and closes the file.
func (t *Table) Close() error {
	close(t.closing)
	t.stopped.Wait()
	var err error
	for _, r := range t.readers {
		err = errors.Join(err, r.close())
	}
	// The pool's idle connections go first, so that the last to close is one that keeps the index file.
	t.db.SetMaxIdleConns(0)
	return errors.Join(err, t.writer.close(), t.db.Close())
}
