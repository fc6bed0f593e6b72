package export

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/request/paging"
)

// spool is a scratch file that sorts items by arrival, since the service gives them in another order.
type spool struct {
	db     *sql.DB
	tx     *sql.Tx // It is never committed.
	insert *sql.Stmt
	path   string
}

func openSpool(ctx context.Context, path string) (s *spool, err error) {
	s = &spool{path: path}
	if s.db, err = embedded.OpenScratch(path); err != nil {
		return nil, err
	}
	if s.tx, err = s.db.BeginTx(ctx, nil); err == nil {
		_, err = s.tx.ExecContext(ctx, `CREATE TABLE items (n INTEGER PRIMARY KEY, at INTEGER, size INTEGER, item BLOB);
			CREATE INDEX by_arrival ON items (at, n, size)`)
	}
	if err == nil {
		s.insert, err = s.tx.PrepareContext(ctx, "INSERT INTO items (at, size, item) VALUES (?, ?, ?)") //nolint:sqlclosecheck // It ends with the transaction.
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("make %s: %w", path, err)
	}
	return s, nil
}

// close deletes the file. If that fails, the next run does.
func (s *spool) close() {
	if s.tx != nil {
		_ = s.tx.Rollback()
	}
	_ = s.db.Close()
	_ = removeIfThere(s.path)
}

func (s *spool) add(at int64, item json.RawMessage) error {
	if _, err := s.insert.Exec(at, len(item), []byte(item)); err != nil {
		return fmt.Errorf("write %s: %w", s.path, err)
	}
	return nil
}

// piece is the items of one file.
type piece struct {
	span
	rows, bytes int
	last        int64 // The latest arrival.
}

// cut divides a span into one or more pieces. Each ends with the millisecond in which it reaches maxRows or maxFileBytes.
func (s *spool) cut(ctx context.Context, whole span, maxRows int) ([]piece, error) {
	moments, err := s.tx.QueryContext(ctx, "SELECT at, count(*), sum(size) FROM items WHERE at >= ? AND at < ? GROUP BY at ORDER BY at", whole.since, whole.until)
	if err != nil {
		return nil, err
	}
	defer moments.Close()
	pieces := []piece{{span: whole}}
	for moments.Next() {
		var at int64
		var rows, bytes int
		if err := moments.Scan(&at, &rows, &bytes); err != nil {
			return nil, err
		}
		if full := &pieces[len(pieces)-1]; full.rows >= maxRows || full.bytes >= maxFileBytes {
			full.until = at
			pieces = append(pieces, piece{span: span{at, whole.until}})
		}
		p := &pieces[len(pieces)-1]
		p.rows, p.bytes, p.last = p.rows+rows, p.bytes+bytes, at
	}
	return pieces, moments.Err()
}

// copyTo writes a span's items to a file, a page at a time, and closes it.
func (s *spool) copyTo(ctx context.Context, file tableFile, of span) error {
	items, err := s.tx.QueryContext(ctx, "SELECT item FROM items WHERE at >= ? AND at < ? ORDER BY at, n", of.since, of.until)
	if err != nil {
		return err
	}
	defer items.Close()
	var page []json.RawMessage
	for bytes := 0; items.Next(); {
		var item []byte
		if err := items.Scan(&item); err != nil {
			return err
		}
		if page, bytes = append(page, item), bytes+len(item); len(page) == paging.MaxLimit || bytes >= paging.MaxBytes {
			if err := file.write(page); err != nil {
				return err
			}
			page, bytes = page[:0], 0
		}
	}
	return cmp.Or(items.Err(), file.write(page), file.close())
}
