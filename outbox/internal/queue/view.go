package queue

import (
	"database/sql"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// isWaiting selects the rows that the uploader still tries. Stalled and locked
// rows differ from pending ones only in how they show.
const isWaiting = `state IN ('pending', 'stalled', 'locked')`

// isDue selects the rows that are not set aside at :now. A row last tried in
// the future is due: the clock has gone back, and its timer would stall it.
const isDue = `(due_at IS NULL OR due_at <= :now OR tried_at > :now)`

// View reads the part of the queue that the machine looks at.
func (db *DB) View(m *Memory, now int64) (view machine.View, err error) {
	if view.Arrivals, err = db.Arrivals(m); err != nil {
		return view, err
	}
	kinds, err := db.WaitingKinds()
	if err != nil {
		return view, err
	}
	view.Lanes = make([]machine.LaneView, len(kinds))
	for i, kind := range kinds {
		if view.Lanes[i], err = db.laneView(m, kind, now); err != nil {
			return view, err
		}
	}
	var nextDue sql.NullInt64
	_, err = db.First(`SELECT min(due_at) FROM queued_events INDEXED BY set_aside
		WHERE `+isWaiting+` AND due_at IS NOT NULL AND due_at > ?1 AND tried_at <= ?1`, []any{now}, &nextDue)
	if err != nil {
		return view, err
	}
	if nextDue.Valid {
		view.NextDue = nextDue.Int64 - now
	}
	byState, err := db.CountByState()
	view.Kept = byState[policy.Sent] > 0
	if err == nil && !m.UploadDue(now, view) {
		view.Standing, err = db.standing(byState)
	}
	return view, err
}

// WaitingKinds lists the kinds that have waiting rows, by name.
func (db *DB) WaitingKinds() (kinds []string, err error) {
	for kind := ""; ; kinds = append(kinds, kind) {
		more, err := db.First(`SELECT kind FROM queued_events INDEXED BY waiting WHERE `+isWaiting+` AND kind > ? ORDER BY kind`, []any{kind}, &kind)
		if err != nil || !more {
			return kinds, err
		}
	}
}

// Arrivals reads [machine.View.Arrivals].
func (db *DB) Arrivals(m *Memory) ([]machine.Row, error) {
	// Bodies are stored without whitespace. A payload that holds this text only makes its event go sooner.
	const finishes = `instr(body, CAST('"type":"RunFinished"' AS BLOB)) > 0`
	return db.waitingRows(finishes, `INDEXED BY unsent WHERE state <> 'sent' AND `+isWaiting+` AND key > ? ORDER BY key LIMIT ?`,
		m.Admitted, m.Rules.BatchRows)
}

func (db *DB) laneView(m *Memory, lane string, now int64) (view machine.LaneView, err error) {
	view.Kind = lane
	const due = `INDEXED BY waiting WHERE ` + isWaiting + ` AND kind = :kind AND key <= :admitted AND ` + isDue
	args := []any{sql.Named("kind", lane), sql.Named("admitted", m.Admitted), sql.Named("now", now)}
	view.Rows, err = db.waitingRows(`false`, due+` ORDER BY halvings, key LIMIT :rows`, append(args, sql.Named("rows", m.Rules.BatchRows))...)
	if err != nil || len(view.Rows) == 0 || !m.Probing(lane) || m.HoldWait(now, lane) > 0 {
		return view, err
	}
	probes, err := db.waitingRows(`false`, due+` AND halvings = 0 AND key > :after AND (run_id = '' OR run_id <> :run) ORDER BY key LIMIT 1`,
		append(args, sql.Named("after", m.Lanes[lane].AfterKey), sql.Named("run", m.Lanes[lane].AfterRun))...)
	if len(probes) > 0 {
		view.Probe = &probes[0]
	}
	return view, err
}

// waitingRows reads rows without their bodies. finishes is the SQL for Row.Finishes.
func (db *DB) waitingRows(finishes, selection string, args ...any) (rows []machine.Row, err error) {
	var r machine.Row
	err = db.Each(`SELECT key, kind, id, run_id, coalesce(seq, 0), octet_length(body), queued_at, attempts, halvings, `+finishes+` FROM queued_events `+selection,
		args, []any{&r.Key, &r.Kind, &r.ID, &r.RunID, &r.Seq, &r.Bytes, &r.QueuedAt, &r.Attempts, &r.Halvings, &r.Finishes},
		func() error {
			rows = append(rows, r)
			return nil
		})
	return rows, err
}

// NewestKey returns the highest key of any row, or 0.
func (db *DB) NewestKey() (key int64, err error) {
	_, err = db.First(`SELECT coalesce(max(key), 0) FROM queued_events`, nil, &key)
	return key, err
}

// MakeAllDue ends the wait of every row that is set aside.
func (db *DB) MakeAllDue() error {
	return db.move(`due_at = ?1`, `INDEXED BY set_aside WHERE `+isWaiting+` AND due_at IS NOT NULL AND due_at > ?1`, db.now().UnixMilli())
}
