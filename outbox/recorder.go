package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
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
	payload := marshal(struct {
		WorkflowID string `json:"workflowId,omitempty"`
	}{workflowID})
	err := o.offer(ctx, func(db *database) error {
		used, err := db.First(`SELECT 1 FROM open_runs WHERE run_id = ?1
			UNION ALL SELECT 1 FROM queued_events WHERE run_id = ?1 AND run_id <> ''`, []any{runID}, new(int))
		if err != nil {
			return err
		}
		if used {
			return fmt.Errorf("%w: it has been started before", ErrNotAllowed)
		}
		if err := db.Exec(`INSERT INTO open_runs VALUES (?, 0)`, runID); err != nil {
			return err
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
	err := o.read(ctx, func(db *database) error {
		_, err := r.lastSeq(db)
		return err
	})
	if err != nil {
		return nil, wrap(err, "resume run %q", runID)
	}
	return r, nil
}

// OpenRuns lists the ids of the runs that can be resumed.
func (o *Outbox) OpenRuns(ctx context.Context) (ids []string, err error) {
	err = o.read(ctx, func(db *database) error {
		var id string
		return db.Each(`SELECT run_id FROM open_runs ORDER BY run_id`, nil, []any{&id}, func() error {
			ids = append(ids, id)
			return nil
		})
	})
	return ids, wrap(err, "list open runs")
}

// RunID returns the id of the run.
func (r *Recorder) RunID() string { return r.runID }

// Finish records the end of the run. Nothing can be recorded after it.
func (r *Recorder) Finish(ctx context.Context, status wire.Status) error {
	return r.Record(ctx, wire.RunFinished, marshal(struct {
		Status wire.Status `json:"status,omitempty"`
	}{status}))
}

// Record writes an event of any type, with a payload that may be nil, and
// returns once it is safely on disk. A failed call uses up no seq.
func (r *Recorder) Record(ctx context.Context, eventType string, payload json.RawMessage) error {
	err := r.box.offer(ctx, func(db *database) error { return r.append(db, eventType, payload) })
	return wrap(err, "record %s in run %q", eventType, r.runID)
}

func (r *Recorder) append(db *database, eventType string, payload json.RawMessage) error {
	if len(payload) > 0 && !json.Valid(payload) {
		return fmt.Errorf("%w: the payload is not JSON", ErrUnreadable)
	}
	last, err := r.lastSeq(db)
	if err != nil {
		return err
	}
	now := r.box.now()
	e, err := entry.Parse(string(Event), marshal(wire.Event{
		ID: r.box.newID(), RunID: r.runID, Seq: last + 1, Type: eventType, OccurredAt: wire.FormatTime(now), Payload: payload,
	}))
	if err != nil {
		return err
	}
	if _, err := db.insert(e, now.UnixMilli()); err != nil {
		return err
	}
	if eventType == wire.RunFinished {
		if err := db.Exec(`DELETE FROM open_steps WHERE run_id = ?`, r.runID); err != nil {
			return err
		}
		return db.Exec(`DELETE FROM open_runs WHERE run_id = ?`, r.runID)
	}
	return db.Exec(`UPDATE open_runs SET last_seq = ? WHERE run_id = ?`, last+1, r.runID)
}

func (r *Recorder) lastSeq(db *database) (seq int, err error) {
	open, err := db.First(`SELECT last_seq FROM open_runs WHERE run_id = ?`, []any{r.runID}, &seq)
	if err == nil && !open {
		err = fmt.Errorf("an unfinished run with that id is %w", ErrNotFound)
	}
	return seq, err
}

// marshal leaves < and & as written. It is for values that cannot fail to
// encode: strings, numbers and checked JSON.
func marshal[T any](value T) json.RawMessage {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}
