package outbox

import (
	"cmp"
	"context"
	"math"

	"github.com/counterfoil/counterfoil/outbox/policy"
)

// Run is what the file still holds of one run.
type Run struct {
	ID      string `json:"runId"`
	Key     Key    `json:"key"` // Of its first row.
	LastSeq int    `json:"lastSeq"`
	Counts
	// Marked counts those of Sent that a person marked, and the service never confirmed.
	Marked    int `json:"marked"`
	Discarded int `json:"discarded"`
}

// Runs lists runs, the last to start first. For the next page, pass the last
// Key as before; 0 gives the first. A limit of 0 means 100.
func (o *Outbox) Runs(ctx context.Context, before Key, limit int) ([]Run, error) {
	runs := []Run{}
	err := o.read(ctx, func(db *database) error {
		var run Run
		err := db.Each(`SELECT run_id, key FROM queued_events AS q NOT INDEXED WHERE key < ? AND run_id <> ''
			AND key = (SELECT key FROM queued_events WHERE run_id = q.run_id AND run_id <> '' ORDER BY seq, key LIMIT 1)
			ORDER BY key DESC LIMIT ?`,
			[]any{cmp.Or(before, math.MaxInt64), cmp.Or(limit, defaultPageRows)}, []any{&run.ID, &run.Key},
			func() error {
				runs = append(runs, run)
				return nil
			})
		for i := 0; i < len(runs) && err == nil; i++ {
			err = db.tally(&runs[i])
		}
		return err
	})
	return runs, wrap(err, "list runs")
}

// Run returns what the file still holds of one run, with no Key.
func (o *Outbox) Run(ctx context.Context, runID string) (Run, error) {
	run := Run{ID: runID}
	err := o.read(ctx, func(db *database) error { return db.tally(&run) })
	return run, wrap(err, "read run %q", runID)
}

func (db *database) tally(run *Run) error {
	var state policy.State
	var n, lastSeq int
	return db.Each(`SELECT state, count(*), max(seq) FROM queued_events WHERE run_id = ? AND run_id <> '' GROUP BY state`,
		[]any{run.ID}, []any{&state, &n, &lastSeq}, func() error {
			run.add(state, n)
			if state == policy.Marked {
				run.Marked = n
			}
			if state == policy.Discarded {
				run.Discarded = n
			}
			run.LastSeq = max(run.LastSeq, lastSeq)
			return nil
		})
}

// Trace returns a run's rows in seq order, leaving out the first offset of
// them. A limit of 0 means 100.
func (o *Outbox) Trace(ctx context.Context, runID string, offset, limit int) ([]Row, error) {
	rows, err := o.rows(ctx, `WHERE run_id = ? AND run_id <> '' ORDER BY seq, key LIMIT ? OFFSET ?`,
		runID, cmp.Or(limit, defaultPageRows), offset)
	return rows, wrap(err, "read run %q", runID)
}
