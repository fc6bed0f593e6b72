package outbox

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Recorder writes the events of one run, and gives each its id, seq and time.
// Its place is kept in the file, so it survives a restart.
type Recorder struct {
	box   *Outbox
	runID string
}

// StartRun records the start of a run. An empty runID gets a new UUID. Any
// other is 1 to 128 letters, digits and characters of "._:-", or the error is [ErrUnreadable].
func (o *Outbox) StartRun(ctx context.Context, runID, workflowID string) (*Recorder, error) {
	if runID == "" {
		runID = o.newID()
	}
	if !wire.ValidRunID(runID) {
		return nil, wrap(fmt.Errorf(`%w: a run's id is 1 to 128 letters, digits and characters of "._:-", and not only dots`, ErrUnreadable), "start run %.200q", runID)
	}
	r := &Recorder{o, runID}
	payload := entry.Marshal(struct {
		WorkflowID string `json:"workflowId,omitempty"`
	}{workflowID})
	err := o.queue.Offer(ctx, func(db *queue.DB) error {
		if opened, err := db.OpenRun(runID); err != nil {
			return err
		} else if !opened {
			return fmt.Errorf("%w: it has been started before", ErrNotAllowed)
		}
		return r.append(db, wire.RunStarted, payload)
	})
	if err != nil {
		return nil, wrap(err, "start run %q", runID)
	}
	return r, nil
}

// ResumeRun carries on with a run that was started and not finished. For any
// other the error is [ErrNotFound].
func (o *Outbox) ResumeRun(ctx context.Context, runID string) (*Recorder, error) {
	r := &Recorder{o, runID}
	err := o.queue.Read(ctx, func(db *queue.DB) error {
		_, err := db.LastSeq(r.runID)
		return err
	})
	if err != nil {
		return nil, wrap(err, "resume run %q", runID)
	}
	return r, nil
}

// OpenRuns lists the ids of the runs that can be resumed.
func (o *Outbox) OpenRuns(ctx context.Context) (ids []string, err error) {
	ids, err = queue.Get(ctx, o.queue, (*queue.DB).OpenRuns)
	return ids, wrap(err, "list open runs")
}

// RunID returns the id of the run.
func (r *Recorder) RunID() string { return r.runID }

// Finish records the end of the run. Nothing can be recorded after it.
func (r *Recorder) Finish(ctx context.Context, status wire.Status) error {
	return r.Record(ctx, wire.RunFinished, entry.Marshal(struct {
		Status wire.Status `json:"status,omitempty"`
	}{status}))
}

// Record writes an event of any type, with a payload that may be nil, and
// returns once it is safely on disk. A failed call uses up no seq.
func (r *Recorder) Record(ctx context.Context, eventType string, payload json.RawMessage) error {
	err := r.box.queue.Offer(ctx, func(db *queue.DB) error { return r.append(db, eventType, payload) })
	return wrap(err, "record %s in run %q", eventType, r.runID)
}

func (r *Recorder) append(db *queue.DB, eventType string, payload json.RawMessage) error {
	if len(payload) > 0 && !json.Valid(payload) {
		return fmt.Errorf("%w: the payload is not JSON", ErrUnreadable)
	}
	last, err := db.LastSeq(r.runID)
	if err != nil {
		return err
	}
	now := r.box.queue.Now()
	e, err := entry.Parse(string(Event), entry.Marshal(wire.Event{
		ID: r.box.newID(), RunID: r.runID, Seq: last + 1, Type: eventType, OccurredAt: wire.FormatTime(now), Payload: payload,
	}))
	if err != nil {
		return err
	}
	if _, err := db.Insert(e, now.UnixMilli()); err != nil {
		return err
	}
	if eventType == wire.RunFinished {
		return db.CloseRun(r.runID)
	}
	return db.SetLastSeq(r.runID, last+1)
}
