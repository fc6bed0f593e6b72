package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
)

// Add queues one JSON object, and returns once it is safely on disk. The body
// is uploaded as written, whitespace aside.
//
// A row needs only its id ("id" for an event, "local_id" otherwise), and at
// most 16 MiB, or the error is [ErrUnreadable]. Adding the same row again changes nothing, and
// adding its id with other content is [ErrConflict]. Adding the original of a
// row that a person has corrected changes nothing either. [NewLocalID] makes a
// local_id that no other till uses.
func (o *Outbox) Add(ctx context.Context, kind Kind, body json.RawMessage) error {
	_, err := o.AddAll(ctx, kind, func(yield func(json.RawMessage, error) bool) { yield(body, nil) })
	return err
}

// AddAll queues all the rows or, on any error, none, and returns how many
// were new. It stops at the row that fails. Other writers wait while it runs,
// so rows must not wait for a person or a network, nor call the outbox.
func (o *Outbox) AddAll(ctx context.Context, kind Kind, rows iter.Seq2[json.RawMessage, error]) (added int, err error) {
	if err := kind.Check(); err != nil {
		return 0, err
	}
	if o.isImport && kind != Event {
		return 0, errImportsEvents
	}
	err = o.offer(ctx, func(db *database) error {
		for body, err := range rows {
			if err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			e, err := entry.Parse(string(kind), body)
			if err != nil {
				return err
			}
			n, err := db.insert(e, o.now().UnixMilli())
			if err != nil {
				return err
			}
			added += n
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// insert returns 1 for a new row, and 0 for one that is queued already or
// that a person has replaced with a correction.
func (db *database) insert(e entry.Entry, now int64) (int, error) {
	if corrected, err := db.wasCorrected(e); err != nil || corrected {
		return 0, wrap(err, "queue %s %q", e.Kind, e.ID)
	}
	n, err := db.Change(`INSERT INTO queued_events (kind, id, folded_id, run_id, seq, queued_at, occurred_at, checksum, body)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		e.Kind, e.ID, entry.Fold(e.Kind, e.ID), e.RunID, e.Seq, now, e.OccurredAt, entry.Checksum(e.Body), e.Body)
	if err != nil || n == 1 {
		return n, wrap(err, "queue %s %q", e.Kind, e.ID)
	}
	_, queued, err := db.twin(e)
	if err == nil && !e.Matches(queued) {
		err = fmt.Errorf("%s %q is %w", e.Kind, e.ID, ErrConflict)
	}
	return 0, err
}

// wasCorrected reports whether an entry is what some row said before a person
// corrected it. Once that row is pruned, only the same spelling is recognized.
func (db *database) wasCorrected(e entry.Entry) (corrected bool, err error) {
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
func (db *database) twin(e entry.Entry) (key Key, body []byte, err error) {
	_, err = db.First(`SELECT key, body FROM queued_events WHERE folded_id = ? AND kind = ? AND run_id = ?`,
		[]any{entry.Fold(e.Kind, e.ID), e.Kind, e.RunID}, &key, &body)
	return key, body, err
}
