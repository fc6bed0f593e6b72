package runs

import (
	"cmp"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// maxAheadMillis is how far a device's clock may be ahead of the service's without a note.
	maxAheadMillis = 5 * 60 * 1000
	// maxRowErrorChars is how much of an error a step shows before it is opened.
	maxRowErrorChars = 160
	// leastBarShare keeps the bar of an instant visible, in per cent of the track.
	leastBarShare = 0.8
	// started is the state of a step whose end is not known.
	started = "started"
)

// timeline is one page of a run.
type timeline struct {
	Rows            []*row
	First, Last     int // Seqs.
	Span            string
	Erased, Expired bool
}

// row is a step, a single event, a gap or a note on the clock.
type row struct {
	Kind     string // step, event, gap or clock.
	State    string // A wire.Status, or started.
	Title    string
	Subtitle string
	Error    string
	Began    ui.Moment
	NewDay   bool
	Duration string
	Events   []shownEvent
	Here     bool
	// Left and Width place its bar, in per cent.
	Left, Width float64

	begins, ends int64 // In milliseconds along the page.
}

type shownEvent struct {
	query.Event
	Occurred, Received ui.Moment
	Excerpt            ui.Excerpt
	Error              ui.Excerpt // Set if the step's row has no room for the whole error.
}

// errorOf returns the whole reason that a failed step or the end of a run gives, or "".
func errorOf(e query.Event) string {
	if e.Type != wire.NodeFailed && e.Type != wire.RunFinished {
		return ""
	}
	return errorIn(rawjson.Value(e.Payload))
}

// errorIn returns a payload's reason for a failure. An error that has no message is given as its JSON.
func errorIn(payload rawjson.Value) string {
	if message := event.ErrorOf(payload); message != nil {
		return ui.TextOf(message)
	}
	if whole := payload.Get("error"); !whole.IsEmpty() && string(whole) != "false" {
		return ui.TextOf(whole)
	}
	return ""
}

func (d *drawing) showEvent(e query.Event, wholeLink func(path string, seq int) string) shownEvent {
	shown := shownEvent{
		Event: e, Occurred: d.momentOf(e.OccurredAt), Received: d.momentOf(e.ReceivedAt),
		Excerpt: ui.ExcerptOf(e.Payload, wholeLink("/run/payload", e.Seq)),
	}
	if text := errorOf(e); ui.FirstLine(maxRowErrorChars, text) != text {
		shown.Error = ui.TextExcerpt(text, ui.MaxShownBytes, wholeLink("/run/error", e.Seq))
	}
	return shown
}

// drawing is a timeline in the making.
type drawing struct {
	timeline
	zone      *time.Location
	ends      otherEnds
	steps     map[int]*row    // By the seq of their start.
	latest    map[string]*row // The last attempt of each node.
	previous  *query.Event
	elapsed   int64 // It never goes back, so one wrong clock does not fold the bars over.
	oddNoted  bool
	pointedAt bool
}

func (w *window) timeline(zone *time.Location, wholeLink func(path string, seq int) string) timeline {
	d := drawing{zone: zone, ends: w.ends, steps: map[int]*row{}, latest: map[string]*row{}, previous: w.before, pointedAt: w.at < 0}
	expected := w.firstExpected()
	for i, e := range w.events {
		if e.Seq > expected {
			d.point(d.add(&row{Kind: "gap", Title: waitingFor(wire.SeqRange{expected, e.Seq - 1})}), w.at < e.Seq)
			clear(d.latest) // The gap may hold these steps' ends.
		}
		d.checkClock(e, i == 0)
		r := d.place(e)
		r.Events = append(r.Events, d.showEvent(e, wholeLink))
		d.point(r, w.at == e.Seq)
		d.Erased, d.Expired = d.Erased || e.Erased, d.Expired || e.Expired
		expected, d.previous = e.Seq+1, &w.events[i]
	}
	if len(w.events) == 0 {
		return d.timeline
	}
	for _, step := range d.latest {
		if step.State == started && w.running && !w.more {
			step.State, step.ends = string(wire.Running), d.elapsed
		}
	}
	for seq, step := range d.steps {
		if d.ends[seq].Seq > w.last() {
			step.ends = d.elapsed
		}
	}
	d.First, d.Last, d.Span = w.events[0].Seq, w.last(), ui.Span(d.elapsed)
	d.layOut()
	return d.timeline
}

func (d *drawing) momentOf(text string) ui.Moment {
	return ui.Moment{Time: ui.ParseTime(text).In(d.zone)}
}

func (d *drawing) add(r *row) *row {
	d.Rows = append(d.Rows, r)
	return r
}

func (d *drawing) point(r *row, reached bool) {
	if reached && !d.pointedAt {
		r.Here, d.pointedAt = true, true
	}
}

func (d *drawing) checkClock(e query.Event, first bool) {
	note := func(format string, args ...any) { d.add(&row{Kind: "clock", Title: fmt.Sprintf(format, args...)}) }
	at := d.momentOf(e.OccurredAt)
	if d.previous != nil {
		if moved := at.UnixMilli() - ui.ParseTime(d.previous.OccurredAt).UnixMilli(); moved < 0 {
			note("The device’s clock went back %s at event %d", ui.Span(-moved), e.Seq)
		} else if !first {
			d.elapsed += moved
		}
	}
	switch ahead := at.UnixMilli() - ui.ParseTime(e.ReceivedAt).UnixMilli(); {
	case d.oddNoted:
	case ahead > maxAheadMillis:
		d.oddNoted = true
		note("The device’s clock is ahead: event %d is dated %s after it arrived", e.Seq, ui.Span(ahead))
	case at.Doubt() != "":
		d.oddNoted = true
		note("Event %d is dated %d. %s", e.Seq, at.Year(), at.Doubt())
	}
}

// place returns the row that an event belongs to: its step's, or a new one.
func (d *drawing) place(e query.Event) *row {
	r := &row{Kind: "event", Title: e.Type, Began: d.momentOf(e.OccurredAt), begins: d.elapsed, ends: d.elapsed}
	switch node := field(e, "nodeId"); e.Type {
	case wire.RunStarted:
		r.Title, r.Subtitle = "Run started", field(e, "workflowId")
	case wire.RunFinished:
		r.Title = "Run finished"
		if !e.Erased && !e.Expired { // Without its payload, only the summary knows the outcome.
			r.State = string(event.OutcomeOf(rawjson.Value(e.Payload)))
			r.Title, r.Error = "Run "+r.State, ui.FirstLine(maxRowErrorChars, errorOf(e))
			if word := field(e, "status"); word != r.State {
				r.Subtitle = word
			}
		}
	case wire.NodeStarted:
		r.describeStep(e, node, started)
		d.steps[e.Seq], d.latest[node] = r, r
		if end, paired := d.ends[e.Seq]; paired {
			r.endStep(end, node, &e)
		}
	case wire.NodeFinished, wire.NodeFailed:
		start, paired := d.ends[e.Seq]
		switch step := d.steps[start.Seq]; {
		case paired && step != nil:
			step.ends = d.elapsed
			return step
		case paired: // It began on an earlier page.
			r.describeStep(start, node, started)
			r.endStep(e, node, &start)
			r.begins = 0
		default:
			r.endStep(e, node, nil)
		}
	}
	return d.add(r)
}

// endStep gives a step its outcome and its duration. If its start is not known, the end may say how long it took.
func (r *row) endStep(end query.Event, node string, start *query.Event) {
	r.describeStep(end, node, string(wire.Succeeded))
	if end.Type == wire.NodeFailed {
		r.State, r.Error = string(wire.Failed), ui.FirstLine(maxRowErrorChars, errorOf(end))
	}
	took, known := rawjson.Value(end.Payload).Get("durationMs").Whole()
	if start != nil {
		took, known = ui.ParseTime(end.OccurredAt).UnixMilli()-ui.ParseTime(start.OccurredAt).UnixMilli(), true
	}
	if known && took >= 0 {
		r.Duration = ui.Span(took)
	}
}

func (r *row) describeStep(e query.Event, node, state string) {
	r.Kind, r.State, r.Title = "step", state, cmp.Or(node, "Step")
	if r.Subtitle == "" {
		kind, target := field(e, "nodeType"), field(e, "target")
		if r.Subtitle = kind + target; kind != "" && target != "" {
			r.Subtitle = kind + " · " + target
		}
	}
}

func (d *drawing) layOut() {
	scale := (100 - leastBarShare) / float64(max(d.elapsed, 1))
	var day string
	for _, r := range d.Rows {
		if len(r.Events) == 0 {
			continue
		}
		r.Left, r.Width = float64(r.begins)*scale, float64(r.ends-r.begins)*scale+leastBarShare
		r.NewDay, day = r.Began.Day() != day, r.Began.Day()
	}
}
