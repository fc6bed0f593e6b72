package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

const (
	// ApplicationID is "CFOB", which tells an outbox from other SQLite files.
	ApplicationID = 0x43464f42
	// lockWait outlasts another process's import of a million rows.
	lockWait = 2 * time.Minute
)

// File is one connection with its prepared statements. Statements take no
// context: each is short, and interrupting one gains nothing.
type File struct {
	Path       string
	IsImport   bool  // Whether its events go to the import route. It is fixed when the file is made.
	corruption error // Set once SQLite has found the file damaged: see damage.go.
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

// Open opens an outbox, and brings it up to the wanted version. If there
// is none it makes one, which is an import if that is wanted.
func Open(path string, want Format) (*File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Rows are private. O_EXCL matters too: closing a file that this process
	// has open in SQLite would drop its locks.
	created, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = created.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	db, err := Connect(path,
		fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()),
		"synchronous(FULL)",           // In WAL mode nothing less survives a power cut,
		"fullfsync(1)",                // and on Apple's systems only with this.
		"secure_delete(1)",            // A deleted row's text is overwritten with zeros.
		"temp_store(MEMORY)",          // An Android app has no folder for temporary files.
		"journal_size_limit(8388608)", // Gives back the space that a large import took.
	)
	if err != nil {
		return nil, NameDamage(err)
	}
	if err := db.upgrade(want); err != nil {
		return nil, errors.Join(NameDamage(err), db.Close())
	}
	return db, nil
}

// Connect opens the SQLite file at an absolute path, without looking at what it holds.
func Connect(path string, pragmas ...string) (*File, error) {
	pool, err := sql.Open("sqlite", URI(path, pragmas...))
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &File{Path: path, pool: pool, conn: conn, statements: map[string]*sql.Stmt{}}, nil
}

// URI names the file at an absolute path to SQLite.
func URI(path string, pragmas ...string) string {
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_pragma": pragmas}.Encode(),
	}
	return uri.String()
}

// SQLiteCode returns the primary result code of an error from SQLite, and 0 for any other.
func SQLiteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// enableWAL waits by itself: SQLite ignores busy_timeout when two processes
// change the journal mode at once.
func (db *File) enableWAL() error {
	const pause = 10 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		_, err := db.conn.ExecContext(context.Background(), "PRAGMA journal_mode = WAL")
		if SQLiteCode(err) != sqlitelib.SQLITE_BUSY || waited > lockWait {
			return err
		}
		time.Sleep(pause)
	}
}

// ReplaceContent writes the sound file over this one in one transaction.
// A rename would leave a process that is waiting for the lock with the old
// file and the new file's log, and it would ruin both.
func (db *File) ReplaceContent(sound string) error {
	type restorer interface {
		NewRestore(source string) (*sqlite.Backup, error)
	}
	return db.conn.Raw(func(conn any) error {
		restore, err := conn.(restorer).NewRestore(URI(sound))
		if err != nil {
			return err
		}
		const allPages = -1
		_, err = restore.Step(allPages)
		return errors.Join(err, restore.Finish())
	})
}

// Close closes the statements and the connection.
func (db *File) Close() error {
	var errs []error
	for _, stmt := range db.statements {
		errs = append(errs, stmt.Close())
	}
	clear(db.statements)
	return errors.Join(append(errs, db.conn.Close(), db.pool.Close())...)
}
