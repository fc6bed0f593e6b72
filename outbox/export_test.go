package outbox

import (
	"context"
	"time"
)

// Exec runs SQL on the outbox's own connection, to damage, shrink or fill a file.
func (o *Outbox) Exec(query string, args ...any) error {
	return o.read(context.Background(), func(db *database) error { return db.Exec(query, args...) })
}

// PickBatch returns the size of the batch that a pass would send first.
func (o *Outbox) PickBatch() (rows int, err error) {
	err = o.read(context.Background(), func(db *database) error {
		m, err := db.recall(o.rules)
		if err != nil {
			return err
		}
		m.Wake(1 << 62)
		view, err := db.view(m, time.Now().UnixMilli())
		rows = len(m.Next(time.Now().UnixMilli(), view).Rows)
		return err
	})
	return rows, err
}

// StepExactly is Step, with Next as the machine gave it, however long that is.
func (u *Uploader) StepExactly(ctx context.Context) (Report, error) {
	return u.inTurn(ctx, func(p *pass) error {
		err := p.step(ctx)
		p.report.Next = p.wait
		return err
	})
}
