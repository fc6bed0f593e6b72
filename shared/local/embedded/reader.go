package embedded

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
)

// maxReadGroup bounds how long one snapshot is kept, which holds back the WAL's reuse.
const maxReadGroup = 32

// reader is a connection that only reads, and its statements. They have no LIMIT,
// because SQLite compiles a statement again when that is a parameter. Rows come
// one at a time from an index, so stopping is as cheap.
type reader struct {
	*connection
	begin, end                    *sql.Stmt
	one, many, query, index, scan *sql.Stmt
	timelines                     *sql.Stmt
}

func newReader(db *sql.DB) (*reader, error) {
	c, err := connect(db)
	if err != nil {
		return nil, err
	}
	r := &reader{
		connection: c,
		begin:      c.prepare("BEGIN"),
		end:        c.prepare("ROLLBACK"),
		one:        c.prepare("SELECT " + wholeItem + " FROM items WHERE part = ? AND sort = ?"),
		// CROSS JOIN keeps the list as the outer loop, and so keeps its order.
		many:  c.prepare("SELECT " + wholeItem + " FROM json_each(?) CROSS JOIN items ON part = value ->> 'partition' AND sort = value ->> 'sort'"),
		query: c.prepare("SELECT " + wholeItem + " FROM items WHERE part = ? AND sort BETWEEN ? AND ? ORDER BY sort"),
		index: c.prepare(`SELECT part, sort, index_part, index_sort, '', '', NULL FROM items
			WHERE index_part <> '' AND index_part = ? AND index_sort BETWEEN ? AND ? ORDER BY index_sort`),
		scan: c.prepare("SELECT part, sort, '', '', '', '', NULL FROM items WHERE (part, sort) > (?, ?) ORDER BY part, sort"),

		timelines: c.prepare(readTimelines),
	}
	return r, c.prepareErr
}

type read struct {
	run  func(*reader) error
	done chan error
}

// withReader calls run on a snapshot that has every write finished before this call.
func (t *Table) withReader(ctx context.Context, run func(*reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r := read{run, make(chan error, 1)}
	select {
	case t.reads <- r:
		return <-r.done
	case <-ctx.Done():
		return ctx.Err()
	case <-t.closing:
		return errClosed
	}
}

func (t *Table) readLoop(r *reader) {
	for {
		select {
		case first := <-t.reads:
			runtime.Gosched() // Lets the other runs of the same upload join in.
			r.runGroup(t.waitingReads(first))
		case <-t.closing:
			return
		}
	}
}

func (t *Table) waitingReads(first read) []read {
	group := []read{first}
	for len(group) < maxReadGroup {
		select {
		case next := <-t.reads:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

// runGroup does reads on one snapshot. Taking a snapshot costs more than a small
// read: it locks files, and after any write it empties the connection's cache.
// The group must be complete first, or a late read could miss its caller's write.
func (r *reader) runGroup(group []read) {
	if len(group) == 1 {
		group[0].done <- group[0].run(r)
		return
	}
	_, err := r.begin.Exec()
	for _, read := range group {
		read.done <- errors.Join(err, read.run(r))
	}
	_, _ = r.end.Exec() // It fails only if SQLite has ended the transaction by itself.
}
