package queue

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/policy"
)

// Row is a queued event or record, as it is stored.
type Row struct {
	Key             int64
	ID, Kind, RunID string
	Seq, Attempts   int
	State           policy.State
	Code, Error     string
	QueuedAt        int64
	SentAt          sql.NullInt64
	MayBeHeld       bool
	Body            []byte
}

// mayBeHeld is the SQL for whether the service may hold a row.
const mayBeHeld = `coalesce((SELECT may_be_held FROM deliveries WHERE key = queued_events.key), tried_at <> 0)`

// Selection picks rows by the state that a person sees.
type Selection string

// The selections. Only the sent rows are many.
const (
	All       Selection = `WHERE true`
	Pending   Selection = `INDEXED BY unsent WHERE state <> 'sent' AND state = 'pending'`
	Stuck     Selection = `INDEXED BY unsent WHERE state <> 'sent' AND state IN ('stalled', 'locked', 'rejected')`
	Sent      Selection = `NOT INDEXED WHERE state IN ('sent', 'marked')`
	Discarded Selection = `INDEXED BY unsent WHERE state <> 'sent' AND state = 'discarded'`
)

// CountByState returns how many rows are in each state. It reads no row.
func (db *DB) CountByState() (map[policy.State]int, error) {
	counts := map[policy.State]int{}
	var state policy.State
	var n int
	err := db.Each(`SELECT state, n FROM counts`, nil, []any{&state, &n}, func() error {
		counts[state] = n
		return nil
	})
	return counts, err
}

// List returns the selected rows that follow a key, by key.
func (db *DB) List(selection Selection, after int64, limit int) ([]Row, error) {
	return db.rows(string(selection)+` AND key > ? ORDER BY key LIMIT ?`, after, limit)
}

// Row returns one row, or [ErrNotFound].
func (db *DB) Row(key int64) (Row, error) {
	rows, err := db.rows(`WHERE key = ?`, key)
	if err != nil {
		return Row{}, fmt.Errorf("read row %d: %w", key, err)
	}
	if len(rows) == 0 {
		return Row{}, fmt.Errorf("row %d is %w", key, ErrNotFound)
	}
	return rows[0], nil
}

// Find returns the rows that have an id or, if none has, those that once had it.
func (db *DB) Find(id string) ([]Row, error) {
	rows, err := db.rows(`WHERE folded_id = ? OR folded_id = ? AND kind = 'event' ORDER BY key`, id, strings.ToLower(id))
	if err != nil || len(rows) > 0 {
		return rows, err
	}
	return db.rows(`WHERE key IN (SELECT key FROM history WHERE old_id = ?) ORDER BY key`, id)
}

// afterAllText sorts after any UTF-8 text, so it ends the range of ids with a prefix.
const afterAllText = "\xff"

// Search returns the first rows, by id, whose id begins or once began with prefix in any of three spellings.
func (db *DB) Search(prefix string, limit int) ([]Row, error) {
	var found []Row
	for _, spelling := range []string{prefix, strings.ToLower(prefix), strings.ToUpper(prefix)} {
		for _, keys := range []string{
			`SELECT key FROM queued_events WHERE folded_id >= ? AND folded_id < ? ORDER BY folded_id`,
			`SELECT key FROM history WHERE old_id >= ? AND old_id < ? ORDER BY old_id`,
		} {
			rows, err := db.rows(`WHERE key IN (`+keys+` LIMIT ?)`, spelling, spelling+afterAllText, limit)
			if err != nil {
				return nil, err
			}
			found = append(found, rows...)
		}
	}
	slices.SortFunc(found, func(a, b Row) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Key, b.Key)) })
	found = slices.CompactFunc(found, func(a, b Row) bool { return a.Key == b.Key })
	return found[:min(len(found), limit)], nil
}

// Decided returns the rows that a person decided, the latest decision first.
func (db *DB) Decided(offset, limit int) (rows []Row, err error) {
	keys, err := column[int64](db, `SELECT key FROM history INDEXED BY by_decision WHERE action IN ('amend', 'mark-sent', 'discard')
			GROUP BY key ORDER BY max(at) DESC, key DESC LIMIT ? OFFSET ?`, limit, offset)
	for i := 0; i < len(keys) && err == nil; i++ {
		var found []Row // Empty if another process has just pruned the row.
		found, err = db.rows(`WHERE key = ?`, keys[i])
		rows = append(rows, found...)
	}
	return rows, err
}

func (db *DB) rows(where string, args ...any) (rows []Row, err error) {
	var r Row
	err = db.Each(`SELECT key, id, kind, run_id, seq, state, attempts, code, error, queued_at, sent_at, body, `+mayBeHeld+`
		FROM queued_events `+where, args,
		[]any{&r.Key, &r.ID, &r.Kind, &r.RunID, &r.Seq, &r.State, &r.Attempts, &r.Code, &r.Error, &r.QueuedAt, &r.SentAt, &r.Body, &r.MayBeHeld},
		func() error {
			rows = append(rows, r)
			return nil
		})
	return rows, err
}
