package outbox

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
	applicationID = 0x43464f42 // "CFOB", which tells an outbox from other SQLite files.
	// lockWait outlasts another process's import of a million rows.
	lockWait = 2 * time.Minute
)

// openDatabase opens an outbox, and brings it up to the wanted version. If there
// is none it makes one, which is an import if that is wanted.
func openDatabase(path string, want format) (*database, error) {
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
	db, err := connect(path,
		fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()),
		"synchronous(FULL)",           // In WAL mode nothing less survives a power cut,
		"fullfsync(1)",                // and on Apple's systems only with this.
		"secure_delete(1)",            // A deleted row's text is overwritten with zeros.
		"temp_store(MEMORY)",          // An Android app has no folder for temporary files.
		"journal_size_limit(8388608)", // Gives back the space that a large import took.
	)
	if err != nil {
		return nil, nameDamage(err)
	}
	if err := db.upgrade(want); err != nil {
		return nil, errors.Join(nameDamage(err), db.close())
	}
	return db, nil
}

// connect opens the SQLite file at an absolute path, without looking at what it holds.
func connect(path string, pragmas ...string) (*database, error) {
	pool, err := sql.Open("sqlite", fileURI(path, pragmas...))
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &database{path: path, pool: pool, conn: conn, statements: map[string]*sql.Stmt{}}, nil
}

func fileURI(path string, pragmas ...string) string {
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_pragma": pragmas}.Encode(),
	}
	return uri.String()
}

// sqliteCode returns the primary result code of an error from SQLite, and 0 for any other.
func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// enableWAL waits by itself: SQLite ignores busy_timeout when two processes
// change the journal mode at once.
func (db *database) enableWAL() error {
	const pause = 10 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		_, err := db.conn.ExecContext(context.Background(), "PRAGMA journal_mode = WAL")
		if sqliteCode(err) != sqlitelib.SQLITE_BUSY || waited > lockWait {
			return err
		}
		time.Sleep(pause)
	}
}
