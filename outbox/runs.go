package outbox

import (
	"cmp"
	"context"
	"math"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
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
	err := o.queue.Read(ctx, func(db *queue.DB) error {
		starts, err := db.Runs(int64(cmp.Or(before, math.MaxInt64)), cmp.Or(limit, defaultPageRows))
		for i := 0; i < len(starts) && err == nil; i++ {
			runs = append(runs, Run{ID: starts[i].ID, Key: Key(starts[i].Key)})
			err = runs[i].tally(db)
		}
		return err
	})
	return runs, wrap(err, "list runs")
}

// Run returns what the file still holds of one run, with no Key.
func (o *Outbox) Run(ctx context.Context, runID string) (Run, error) {
	run := Run{ID: runID}
	err := o.queue.Read(ctx, run.tally)
	return run, wrap(err, "read run %q", runID)
}

func (r *Run) tally(db *queue.DB) error {
	byState, lastSeq, err := db.CountRun(r.ID)
	r.LastSeq, r.Counts, r.Marked, r.Discarded = lastSeq, countsOf(byState), byState[policy.Marked], byState[policy.Discarded]
	return err
}

// Trace returns a run's rows in seq order, leaving out the first offset of
// them. A limit of 0 means 100.
func (o *Outbox) Trace(ctx context.Context, runID string, offset, limit int) ([]Row, error) {
	rows, err := o.rows(ctx, func(db *queue.DB) ([]queue.Row, error) {
		return db.Trace(runID, offset, cmp.Or(limit, defaultPageRows))
	})
	return rows, wrap(err, "read run %q", runID)
}
