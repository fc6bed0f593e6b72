package outbox

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
)

// Hold is why the whole queue is being kept back.
type Hold struct {
	// Code and Message describe the last failure, and Status is its HTTP status, or 0 if no reply came.
	Code    string `json:"code"`
	Message string `json:"message"`
	Status  int    `json:"status"`
	// Refused is true if the service itself refused the whole request, as it
	// does for a wrong address or token. The rows then show as stuck at once.
	Refused bool `json:"refused"`
	// RetryAfter is true while a pause that the reply asked for lasts. Until
	// then [Uploader.Wake] has no effect.
	RetryAfter bool `json:"retryAfter"`
	// Since is the time of the last failure, and Until that of the next try.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Hold returns why the queue is being kept back. It is nil if the last upload
// worked, or if no row is waiting.
func (o *Outbox) Hold(ctx context.Context) (hold *Hold, err error) {
	err = o.queue.Read(ctx, func(db *queue.DB) error {
		m, err := db.Recall(o.queue.Rules)
		if err != nil || m.Hold == nil {
			return err
		}
		now := o.queue.Now().UnixMilli()
		kinds, err := db.WaitingKinds()
		for _, kind := range kinds {
			if pause := m.Lanes[kind].Pause; pause != nil && pause.At >= m.Hold.At {
				continue // The service has answered since, and the kind's rows say what it lacks.
			}
			until := time.UnixMilli(now + m.HoldWait(now, kind)).UTC()
			if hold == nil || until.Before(hold.Until) {
				hold = &Hold{
					Code: m.Hold.Code, Message: m.Hold.Message, Status: m.Hold.Status, Refused: m.Hold.Refused,
					RetryAfter: m.Pause(now) > 0, Since: time.UnixMilli(m.Hold.At).UTC(), Until: until,
				}
			}
		}
		return err
	})
	return hold, wrap(err, "read the queue's hold")
}
