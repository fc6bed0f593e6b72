package embedded

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"

	"github.com/counterfoil/counterfoil/shared/store"
)

// maxGroup bounds how long one commit keeps another process from writing.
const maxGroup = 512

var errClosed = errors.New("the table is closed")

// A change runs inside a transaction that it shares with others. It may refuse,
// before it has written anything, and that affects no other. An err undoes them all.
type change func(*writer) (refusal, err error)

type write struct {
	apply   change
	refusal error
	done    chan error
}

// submit returns when a change is on disk. The changes that arrive during one
// commit share the next, so many writers pay for one fsync.
func (t *Table) submit(ctx context.Context, apply change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{apply: apply, done: make(chan error, 1)}
	select {
	case t.writes <- w:
		return <-w.done
	case <-ctx.Done():
		return ctx.Err()
	case <-t.closing:
		return errClosed
	}
}

func (t *Table) commitLoop() {
	for {
		select {
		case first := <-t.writes:
			runtime.Gosched() // Lets the other runs of the same upload join in.
			t.commitGroup(first)
		case <-t.closing:
			return
		}
	}
}

func (t *Table) commitGroup(first *write) {
	t.committing.Lock()
	defer t.committing.Unlock()
	group := []*write{first}
	_, err := t.writer.begin.Exec()
	for i := 0; i < len(group) && err == nil; i++ {
		group[i].refusal, err = group[i].apply(t.writer)
		if len(group) < maxGroup {
			select {
			case next := <-t.writes:
				group = append(group, next)
			default:
			}
		}
	}
	if err == nil {
		err = t.writer.commitCounted()
	}
	t.failing.Store(err != nil)
	if err != nil {
		_, _ = t.writer.rollback.Exec() // It fails if SQLite has rolled back by itself.
	}
	for _, w := range group {
		// Even a refusal waits for the commit: it may rest on a write of this group.
		if err != nil {
			w.done <- fmt.Errorf("write to the table: %w", err)
		} else {
			w.done <- w.refusal
		}
	}
}

// writer is the one connection of this process that writes.
type writer struct {
	*connection
	begin, commit, rollback *sql.Stmt
	held, insert, upsert    *sql.Stmt
	remove                  *sql.Stmt

	beginTimeline, countCommit *sql.Stmt
	hasCommitted               bool
}

func newWriter(db *sql.DB) (*writer, error) {
	c, err := connect(db)
	if err != nil {
		return nil, err
	}
	const insert = "INSERT INTO items (" + wholeItem + ") VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO "
	w := &writer{
		connection: c,
		begin:      c.prepare("BEGIN IMMEDIATE"),
		commit:     c.prepare("COMMIT"),
		rollback:   c.prepare("ROLLBACK"),
		held:       c.prepare("SELECT rev, counts FROM items WHERE part = ? AND sort = ?"),
		insert:     c.prepare(insert + "NOTHING"),
		upsert: c.prepare(insert + `UPDATE SET index_part = excluded.index_part, index_sort = excluded.index_sort,
			rev = excluded.rev, counts = excluded.counts, body = excluded.body`),
		remove: c.prepare("DELETE FROM items WHERE part = ? AND sort = ?"),

		beginTimeline: c.prepare(beginTimeline),
		countCommit:   c.prepare(countCommit),
	}
	return w, c.prepareErr
}

func (*writer) store(stmt *sql.Stmt, item store.Item) (stored bool, err error) {
	result, err := stmt.Exec(item.Key.Partition, item.Key.Sort, item.Index.Partition, item.Index.Sort,
		string(item.Rev), encodeCounts(item.Counts), item.Body)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
