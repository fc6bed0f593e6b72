package outbox

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
)

// Prune deletes the rows that the service confirmed more than KeepSent before
// now, and says how many. No value of now removes any other row.
// Their text is overwritten in the file.
// [Uploader.Step] and [Uploader.Run] prune by themselves, and more warily.
func (o *Outbox) Prune(ctx context.Context, now time.Time) (int, error) {
	return o.pruneWhere(ctx, `sent_at < ?`, now.Add(-o.limits.KeepSent).UnixMilli())
}

// prune deletes the rows that have been kept long enough by the device's clock
// and by the service's, as of its last answer that held the marks. It returns
// the memory that it went by.
func (p *pass) prune(ctx context.Context) (*memory, error) {
	m, err := p.box.recall(ctx, p.rules)
	if err == nil {
		_, err = p.box.pruneWhere(ctx, `sent_at <= ? AND confirmed_at <= ?`, p.now()-p.rules.KeepSent, m.VouchedAt-p.rules.KeepSent)
	}
	return m, err
}

// pruneWhere deletes the confirmed rows that meet a condition.
func (o *Outbox) pruneWhere(ctx context.Context, condition string, args ...any) (int, error) {
	expired := `SELECT key FROM queued_events INDEXED BY by_sent_at WHERE state = 'sent' AND ` + condition
	total := 0
	for more := true; more; {
		err := o.read(ctx, func(db *database) (err error) {
			// Looking first spares the write lock when there is nothing to do.
			if more, err = db.First(expired, args, new(Key)); err != nil || !more {
				return err
			}
			n, err := db.deleteRows(expired+` ORDER BY sent_at, confirmed_at, key LIMIT ?`, append(args, queue.StepRows)...)
			total += n
			return err
		})
		if err != nil {
			return total, wrap(err, "prune sent rows")
		}
	}
	if total == 0 {
		return 0, nil
	}
	return total, wrap(o.read(ctx, func(db *database) error { return db.Scrub(total) }), "clear pruned rows from the file")
}

// deleteRows deletes the rows whose keys a query selects. It first keeps a digest
// of what each corrected one said before, since its history goes with it.
func (db *database) deleteRows(keys string, args ...any) (deleted int, err error) {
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
