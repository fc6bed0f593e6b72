package queue

import (
	"fmt"

	"github.com/counterfoil/counterfoil/outbox/policy"
)

// ofRun selects the rows of the run that is the argument.
const ofRun = `INDEXED BY by_run WHERE run_id = ? AND run_id <> ''`

// RunStart is a run's id, and the key of its first row.
type RunStart struct {
	ID  string
	Key int64
}

// Runs lists the runs whose first row is before a key, the last to start first.
func (db *DB) Runs(before int64, limit int) (runs []RunStart, err error) {
	var run RunStart
	err = db.Each(`SELECT run_id, key FROM queued_events AS q NOT INDEXED WHERE key < ? AND run_id <> ''
			AND key = (SELECT key FROM queued_events WHERE run_id = q.run_id AND run_id <> '' ORDER BY seq, key LIMIT 1)
			ORDER BY key DESC LIMIT ?`, []any{before, limit}, []any{&run.ID, &run.Key}, func() error {
		runs = append(runs, run)
		return nil
	})
	return runs, err
}

// CountRun returns how many of a run's rows are in each state, and their highest seq.
func (db *DB) CountRun(runID string) (counts map[policy.State]int, lastSeq int, err error) {
	counts = map[policy.State]int{}
	var state policy.State
	var n, seq int
	err = db.Each(`SELECT state, count(*), max(seq) FROM queued_events WHERE run_id = ? AND run_id <> '' GROUP BY state`,
		[]any{runID}, []any{&state, &n, &seq}, func() error {
			counts[state], lastSeq = n, max(lastSeq, seq)
			return nil
		})
	return counts, lastSeq, err
}

// WalkRun visits a run's rows in seq order, without reading their bodies.
func (db *DB) WalkRun(runID string, visit func(state policy.State, seq int)) error {
	var state policy.State
	var seq int
	return db.Each(`SELECT state, seq FROM queued_events `+ofRun+` ORDER BY seq`, []any{runID}, []any{&state, &seq}, func() error {
		visit(state, seq)
		return nil
	})
}

// Trace returns a page of a run's rows, in seq order.
func (db *DB) Trace(runID string, offset, limit int) ([]Row, error) {
	return db.rows(`WHERE run_id = ? AND run_id <> '' ORDER BY seq, key LIMIT ? OFFSET ?`, runID, limit, offset)
}

// OpenRun gives a run a place to record in. It reports false if the run's id has been used.
func (db *DB) OpenRun(runID string) (opened bool, err error) {
	used, err := db.First(`SELECT 1 FROM open_runs WHERE run_id = ?1
			UNION ALL SELECT 1 FROM queued_events WHERE run_id = ?1 AND run_id <> ''`, []any{runID}, new(int))
	if err != nil || used {
		return false, err
	}
	return true, db.Exec(`INSERT INTO open_runs VALUES (?, 0)`, runID)
}

// OpenRuns lists the ids of the open runs.
func (db *DB) OpenRuns() ([]string, error) {
	return column[string](db, `SELECT run_id FROM open_runs ORDER BY run_id`)
}

// LastSeq returns the seq that an open run recorded last. For any other run the error is [ErrNotFound].
func (db *DB) LastSeq(runID string) (seq int, err error) {
	open, err := db.First(`SELECT last_seq FROM open_runs WHERE run_id = ?`, []any{runID}, &seq)
	if err == nil && !open {
		err = fmt.Errorf("an unfinished run with that id is %w", ErrNotFound)
	}
	return seq, err
}

// SetLastSeq moves an open run's place.
func (db *DB) SetLastSeq(runID string, seq int) error {
	return db.Exec(`UPDATE open_runs SET last_seq = ? WHERE run_id = ?`, seq, runID)
}

// CloseRun forgets a run's place, and its unfinished steps.
func (db *DB) CloseRun(runID string) error {
	if err := db.Exec(`DELETE FROM open_steps WHERE run_id = ?`, runID); err != nil {
		return err
	}
	return db.Exec(`DELETE FROM open_runs WHERE run_id = ?`, runID)
}

// OpenStep notes that a step begins now.
func (db *DB) OpenStep(runID, nodeID string) error {
	return db.Exec(`INSERT OR REPLACE INTO open_steps VALUES (?, ?, ?)`, runID, nodeID, db.now().UnixMilli())
}

// CloseStep returns how long a step took. That is negative if its start is unknown, or the clock has gone back.
func (db *DB) CloseStep(runID, nodeID string) (millis int64, err error) {
	millis = -1
	_, err = db.First(`DELETE FROM open_steps WHERE run_id = ? AND node_id = ? RETURNING ? - started_at`,
		[]any{runID, nodeID, db.now().UnixMilli()}, &millis)
	return millis, err
}
