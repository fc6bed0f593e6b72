package queue

import (
	"context"
	"fmt"
)

// Prune deletes the rows that were confirmed before a time, and says how many.
func (q *Queue) Prune(ctx context.Context, before int64) (int, error) {
	return q.pruneWhere(ctx, `sent_at < ?`, before)
}

// PruneByBothClocks deletes the rows that were confirmed by one time on the
// device's clock, and by another on the service's.
func (q *Queue) PruneByBothClocks(ctx context.Context, deviceTime, serviceTime int64) (int, error) {
	return q.pruneWhere(ctx, `sent_at <= ? AND confirmed_at <= ?`, deviceTime, serviceTime)
}

// pruneWhere deletes the confirmed rows that meet a condition.
func (q *Queue) pruneWhere(ctx context.Context, condition string, args ...any) (int, error) {
	expired := `SELECT key FROM queued_events INDEXED BY by_sent_at WHERE state = 'sent' AND ` + condition
	total := 0
	for more := true; more; {
		err := q.Read(ctx, func(db *DB) (err error) {
			// Looking first spares the write lock when there is nothing to do.
			if more, err = db.First(expired, args, new(int64)); err != nil || !more {
				return err
			}
			n, err := db.deleteRows(expired+` ORDER BY sent_at, confirmed_at, key LIMIT ?`, append(args, stepRows)...)
			total += n
			return err
		})
		if err != nil {
			return total, fmt.Errorf("prune sent rows: %w", err)
		}
	}
	if total == 0 {
		return 0, nil
	}
	if err := q.Read(ctx, func(db *DB) error { return db.scrub(total) }); err != nil {
		return total, fmt.Errorf("clear pruned rows from the file: %w", err)
	}
	return total, nil
}

// deleteRows deletes the rows whose keys a query selects. It first keeps a digest
// of what each corrected one said before, since its history goes with it.
func (db *DB) deleteRows(keys string, args ...any) (deleted int, err error) {
	err = db.Transact(func() error {
		var kind string
		var original []byte
		err := db.Each(`SELECT kind, old_body FROM history JOIN queued_events USING (key) WHERE old_body IS NOT NULL AND key IN (`+keys+`)`,
			args, []any{&kind, &original}, func() error {
				return db.Exec(`INSERT OR IGNORE INTO corrected VALUES (?)`, digest(kind, original))
			})
		if err == nil {
			deleted, err = db.Change(`DELETE FROM queued_events WHERE key IN (`+keys+`)`, args...)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return deleted, nil
}
