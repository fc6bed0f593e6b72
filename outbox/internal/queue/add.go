package queue

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
)

// Insert returns 1 for a new row, and 0 for one that is queued already or
// that a person has replaced with a correction.
func (db *DB) Insert(e entry.Entry, now int64) (added int, err error) {
	corrected, err := db.wasCorrected(e)
	if err == nil && !corrected {
		added, err = db.Change(`INSERT INTO queued_events (kind, id, folded_id, run_id, seq, queued_at, occurred_at, checksum, body)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			e.Kind, e.ID, entry.Fold(e.Kind, e.ID), e.RunID, e.Seq, now, e.OccurredAt, entry.Checksum(e.Body), e.Body)
	}
	if err != nil {
		return 0, fmt.Errorf("queue %s %q: %w", e.Kind, e.ID, err)
	}
	if corrected || added == 1 {
		return added, nil
	}
	_, queued, err := db.twin(e)
	if err == nil && !e.Matches(queued) {
		err = conflict(e)
	}
	return 0, err
}

func conflict(e entry.Entry) error { return fmt.Errorf("%s %q is %w", e.Kind, e.ID, ErrConflict) }

// wasCorrected reports whether an entry is what some row said before a person
// corrected it. Once that row is pruned, only the same spelling is recognized.
func (db *DB) wasCorrected(e entry.Entry) (corrected bool, err error) {
	corrected, err = db.First(`SELECT 1 FROM corrected WHERE digest = ?`, []any{digest(e.Kind, e.Body)}, new(int))
	if err != nil || corrected {
		return corrected, err
	}
	var original []byte
	err = db.Each(`SELECT old_body FROM history INDEXED BY by_old_id JOIN queued_events USING (key) WHERE old_id IN (?, ?, ?) AND kind = ?`,
		[]any{e.ID, strings.ToLower(e.ID), strings.ToUpper(e.ID), e.Kind}, []any{&original}, func() error {
			corrected = corrected || e.Matches(original)
			return nil
		})
	return corrected, err
}

// digest stands for a row whose text must not be kept.
func digest(kind string, body []byte) []byte {
	sum := sha256.Sum256(append([]byte(kind), body...))
	return sum[:]
}

// twin returns the row that has an entry's id. Its key is 0 if there is none.
func (db *DB) twin(e entry.Entry) (key int64, body []byte, err error) {
	_, err = db.First(`SELECT key, body FROM queued_events WHERE folded_id = ? AND kind = ? AND run_id = ?`,
		[]any{entry.Fold(e.Kind, e.ID), e.Kind, e.RunID}, &key, &body)
	return key, body, err
}
