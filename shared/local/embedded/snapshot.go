package embedded

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
)

// Snapshot is a table's file as it stood at one moment. Others go on writing,
// but their WAL cannot be reused, and so grows, until the snapshot is closed.
type Snapshot struct {
	Bytes int64 // The size of the copy.

	db *sql.DB
	tx *sql.Tx
}

// OpenSnapshot changes nothing in the file at path. The snapshot ends with ctx.
func OpenSnapshot(ctx context.Context, path string) (*Snapshot, error) {
	db, err := openDatabase(path, url.Values{"mode": {"ro"}, "_pragma": {busyTimeout}})
	if err != nil {
		return nil, err
	}
	s := &Snapshot{db: db}
	if s.tx, err = db.BeginTx(ctx, nil); err == nil {
		err = s.tx.QueryRowContext(ctx, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&s.Bytes)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, errors.Join(err, s.Close()))
	}
	return s, nil
}

// Copy writes a database file that needs no WAL, a page at a time. It leaves out what Scrub would wipe.
func (s *Snapshot) Copy(ctx context.Context, w io.Writer) error {
	rows, err := s.tx.QueryContext(ctx, "SELECT data FROM sqlite_dbpage ORDER BY pgno")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var page sql.RawBytes // The driver's own copy.
		if err := rows.Scan(&page); err != nil {
			return err
		}
		if s.Bytes/int64(len(page)) < maxScrubPages {
			clear(unused(page))
		}
		if _, err := w.Write(page); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Close may be called more than once.
func (s *Snapshot) Close() error {
	if s.tx != nil {
		_ = s.tx.Rollback() // It has only read.
	}
	return s.db.Close()
}
