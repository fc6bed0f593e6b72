package outbox

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Resend queues a run's confirmed rows again, and says how many are still
// kept. Stuck rows, and those that a person settled, stay as they are.
func (o *Outbox) Resend(ctx context.Context, runID string) (n int, err error) {
	err = o.decide(ctx, func(db *queue.DB) error {
		n, err = db.Resend(runID)
		return err
	})
	return n, wrap(err, "resend run %q", runID)
}

// ResendAll does what [Outbox.Resend] does, for rows of every run and kind.
func (o *Outbox) ResendAll(ctx context.Context) (n int, err error) {
	err = o.decide(ctx, func(db *queue.DB) error {
		n, err = db.ResendAll()
		return err
	})
	return n, wrap(err, "resend all rows")
}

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
	err = o.decide(ctx, func(db *queue.DB) error {
		resent = Resent{Missing: []wire.SeqRange{}}
		next := 1
		err := db.WalkRun(runID, func(state policy.State, seq int) {
			resent.count(state)
			if seq > next {
				resent.Missing = append(resent.Missing, wire.SeqRange{next, seq - 1})
			}
			next = max(next, seq+1)
		})
		if err == nil {
			resent.Queued, err = db.ResendWithMarked(runID)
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

// maxRangesNamed bounds the gaps that [Resent.Omissions] spells out.
const maxRangesNamed = 20

// Omissions says, for a person, what a re-upload left out. It is empty if that is nothing.
func (r Resent) Omissions() string {
	var sentences []string
	if len(r.Missing) > 0 {
		var ranges []string
		for _, missing := range r.Missing[:min(len(r.Missing), maxRangesNamed)] {
			name := strconv.Itoa(missing[0])
			if missing[1] > missing[0] {
				name += "–" + strconv.Itoa(missing[1])
			}
			ranges = append(ranges, name)
		}
		if more := len(r.Missing) - len(ranges); more > 0 {
			ranges = append(ranges, fmt.Sprintf("and %d more gaps", more))
		}
		sentences = append(sentences, fmt.Sprintf("Not on this device, so not sent again: seq %s.", strings.Join(ranges, ", ")))
	}
	if r.Stuck > 0 {
		sentences = append(sentences, fmt.Sprintf("Left as stuck: %d.", r.Stuck))
	}
	if r.Discarded > 0 {
		sentences = append(sentences, fmt.Sprintf("Left as discarded: %d.", r.Discarded))
	}
	return strings.Join(sentences, " ")
}
