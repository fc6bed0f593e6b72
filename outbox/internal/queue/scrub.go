package queue

import (
	"errors"
	"fmt"
	"time"

	sqlitelib "modernc.org/sqlite/lib"
)

const (
	// maxRewriteBytes bounds the content of a file that is rewritten, because
	// SQLite builds the new one in memory.
	maxRewriteBytes = 16 << 20
	// maxRewrittenPerPruned bounds the rows that are rewritten for each one
	// pruned, so that frequent small prunes do not wear out a device's storage.
	maxRewrittenPerPruned = 10
	// scrubWait is how long a scrub waits for other processes. The next prune tries again.
	scrubWait = time.Second
)

// scrub removes the copies of deleted rows that secure_delete does not reach:
// those in the write-ahead log, and those that SQLite left in a page's unused
// space when it moved a row. Only rewriting the file removes the second kind at
// once; otherwise they go when the rest of their page is pruned.
func (db *File) scrub(pruned int) error {
	var rows, contentBytes int64
	_, err := db.First(`SELECT (SELECT sum(n) FROM counts), (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`, nil, &rows, &contentBytes)
	if err != nil {
		return err
	}
	script := `PRAGMA wal_checkpoint(TRUNCATE)`
	if contentBytes <= maxRewriteBytes && rows <= int64(pruned)*maxRewrittenPerPruned {
		script = `VACUUM; ` + script
	}
	err = db.Script(fmt.Sprintf(`PRAGMA busy_timeout = %d; %s`, scrubWait.Milliseconds(), script))
	if code := SQLiteCode(err); code == sqlitelib.SQLITE_BUSY || code == sqlitelib.SQLITE_FULL {
		err = nil // Neither is a reason to stop uploading.
	}
	resetErr := db.Script(fmt.Sprintf(`PRAGMA busy_timeout = %d`, lockWait.Milliseconds()))
	return errors.Join(err, resetErr)
}
