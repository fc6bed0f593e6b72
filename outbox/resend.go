package outbox

import (
	"context"

	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Resent is what [Outbox.ResendRun] did, and what it could not do.
type Resent struct {
	// Queued counts the rows that will go again. Marked of them had been marked as sent by a person.
	Queued int `json:"queued"`
	Marked int `json:"marked"`
	// Stuck and Discarded count the rows that were left as they are.
	Stuck     int `json:"stuck"`
	Discarded int `json:"discarded"`
	// Missing lists the seqs, below the last one that the file knows of, that it no longer has.
	Missing []wire.SeqRange `json:"missing"`
}

// ResendRun queues again every row of a run that counts as sent, those that a
// person marked included, and says what the file cannot send.
func (o *Outbox) ResendRun(ctx context.Context, runID string) (resent Resent, err error) {
	const ofRun = `INDEXED BY by_run WHERE run_id = ? AND run_id <> ''`
	err = o.decide(ctx, func(db *database) error {
		resent = Resent{Missing: []wire.SeqRange{}}
		var state policy.State
		seq, next := 0, 1
		err := db.Each(`SELECT state, seq FROM queued_events `+ofRun+` ORDER BY seq`, []any{runID}, []any{&state, &seq}, func() error {
			resent.count(state)
			if seq > next {
				resent.Missing = append(resent.Missing, wire.SeqRange{next, seq - 1})
			}
			next = max(next, seq+1)
			return nil
		})
		if err == nil {
			resent.Queued, err = o.requeue(db, ActionResend, ofRun+` AND state IN ('sent', 'marked')`, runID)
		}
		return err
	})
	return resent, wrap(err, "resend run %q", runID)
}

func (r *Resent) count(state policy.State) {
	switch {
	case state == policy.Marked:
		r.Marked++
	case state == policy.Discarded:
		r.Discarded++
	case shownAs[state] == Stuck:
		r.Stuck++
	}
}
