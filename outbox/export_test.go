package outbox

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/internal/upload"
)

// Exec runs SQL on the outbox's own connection, to damage, shrink or fill a file.
func (o *Outbox) Exec(query string, args ...any) error {
	return o.queue.Read(context.Background(), func(db *queue.DB) error { return db.Exec(query, args...) })
}

// PickBatch returns the size of the batch that a pass would send first.
func (o *Outbox) PickBatch() (int, error) {
	return queue.Get(context.Background(), o.queue, func(db *queue.DB) (int, error) {
		m, err := db.Recall(o.queue.Rules)
		if err != nil {
			return 0, err
		}
		m.Wake(1 << 62)
		view, err := db.View(m, time.Now().UnixMilli())
		return len(m.Next(time.Now().UnixMilli(), view).Rows), err
	})
}

// StepExactly is Step, with Next as the machine gave it, however long that is.
func (u *Uploader) StepExactly(ctx context.Context) (Report, error) {
	return u.inTurn(ctx, func(p *upload.Pass, ctx context.Context) error {
		err := p.Step(ctx)
		p.Report.Next = p.Wait
		return err
	})
}
