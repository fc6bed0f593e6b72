package runs

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// maxLastErrorBytes is less than the 1 KB of an error that a summary keeps, so a cut is always marked.
const maxLastErrorBytes = 600

type runPage struct {
	ID          string
	Run         *runRow // Nil while there is no summary.
	List        string  // Links to the list that the visitor came from,
	ListAddress string  // whose address this is, if it is more than the plain list.
	Notices     []string
	LastError   ui.Excerpt
	ErrorAt     string // Links to the last error's event,
	GapAt       string // and to the first gap.
	FailureAt   string // Links to the last failed step, unless that is the last error's event.
	Flags       []flagCard
	Timeline    timeline
	Paged       bool
	Live        bool // Whether more is expected.

	Start, Earlier, Later, End string
}

// eventLink opens a run's page at one event.
func (v Visit) eventLink(run store.Run, seq int, pairs ...string) string {
	return v.LinkTo(run.Account, "/run", append(pairs, "id", run.ID, "at", strconv.Itoa(seq))...) + "#here"
}

// RunPage shows whichever of the summary and the events can be read. The events
// are there first, and either may be damaged without the other.
func (v Visit) RunPage() error {
	run, runErr := v.run()
	from, fromErr := v.seq("from")
	until, untilErr := v.seq("until")
	at, atErr := v.seq("at")
	if err := cmp.Or(runErr, fromErr, untilErr, atErr); err != nil {
		return err
	}
	page := runPage{ID: run.ID, ListAddress: v.Back(""), List: v.Link("/")}
	if page.ListAddress != "" {
		page.List = v.Relative(page.ListAddress)
	}
	wholeLink := func(path string, seq int) string { return v.Link(path, "id", run.ID, "seq", strconv.Itoa(seq)) }
	s, summaryErr := v.RunReader().Run(v.Ctx(), run)
	window, eventsErr := v.window(run, position{from, until, at}, s.Missing)
	if asked := max(from, until, at); summaryErr == nil && eventsErr == nil && !window.more && asked > lastSeq(s) && (len(window.events) == 0 || window.last() < asked) {
		page.Notices = append(page.Notices, fmt.Sprintf("This run has no event %d. These are its last events.", asked))
		window, eventsErr = v.window(run, position{-1, lastSeq(s), -1}, s.Missing)
	}
	switch {
	case eventsErr != nil && (summaryErr != nil || !store.Unreadable(eventsErr)):
		return eventsErr
	case eventsErr != nil:
		page.Notices = append(page.Notices, "These events cannot be read. "+ui.Sentence(v.Refusal(eventsErr).Message))
	case store.Unreadable(summaryErr):
		page.Notices = append(page.Notices, "This run’s summary is damaged. A rebuild makes it again from the events below.")
	case summaryErr != nil && v.Refusal(summaryErr).Status == http.StatusNotFound:
		page.Notices, page.Live = append(page.Notices, "The events have arrived. Their summary takes a few seconds."), true
	case summaryErr != nil:
		return summaryErr
	}
	if summaryErr == nil {
		page.Run, page.Live = new(v.runRow(s)), s.Status == wire.Running || len(s.Missing) > 0
		if s.Status == wire.Finished {
			page.Notices = append(page.Notices, "The run has ended with a status of the device’s own. The service does not know whether this word means success.")
		}
		v.addLastError(&page, run, wholeLink)
		if len(s.Missing) > 0 {
			page.GapAt = v.eventLink(run, s.Missing[0][0], "back", page.ListAddress)
		}
		if err := v.addFlags(&page, run); err != nil {
			return err
		}
	}
	window.running = page.Run == nil || s.Status == wire.Running
	page.Timeline = window.timeline(v.Zone, wholeLink)
	v.addEventPager(&page, window)
	ui.Render(v.Visit, templates, http.StatusOK, "run", "Run "+run.ID, page)
	return nil
}

func (v Visit) addLastError(page *runPage, run store.Run, wholeLink func(path string, seq int) string) {
	last, isStep := page.Run.LastError, false
	if last != nil {
		text := last.Error
		if e, err := v.event(run, last.Seq); err == nil { // Otherwise the summary's words have to do.
			text, isStep = cmp.Or(text, errorOf(e)), e.Type == wire.NodeFailed
		}
		page.ErrorAt = v.eventLink(run, last.Seq, "back", page.ListAddress)
		page.LastError = ui.TextExcerpt(text, maxLastErrorBytes, wholeLink("/run/error", last.Seq))
	}
	if page.Run.Nodes.Failed > 0 && !isStep {
		page.FailureAt = v.Link("/run/failure", "id", run.ID, "back", page.ListAddress)
	}
}

// lastSeq is the seq of a run's last event. A summary lists only the first gaps, so the end may lie further on.
func lastSeq(s summary.Summary) int {
	last := s.EventCount
	for _, gap := range s.Missing {
		last += gap[1] - gap[0] + 1
	}
	return min(last, wire.MaxSeq)
}

func (v Visit) addFlags(page *runPage, run store.Run) error {
	if !v.Who.SeesAll() { // As in the API, an account does not see its own flags.
		return nil
	}
	flags, err := v.reviews().RunFlags(v.Ctx(), run)
	if store.Unreadable(err) {
		page.Notices = append(page.Notices, "This run’s flags cannot be read. "+ui.Sentence(v.Refusal(err).Message))
		return nil
	}
	page.Flags = v.flagCards(flags)
	return err
}

func (v Visit) addEventPager(page *runPage, w window) {
	pageAt := func(param string, seq int) string {
		return v.Link("/run", "id", page.ID, param, strconv.Itoa(seq), "back", page.ListAddress)
	}
	if w.hasEarlier() {
		page.Start, page.Earlier = pageAt("from", 0), pageAt("until", w.from-1)
	}
	if w.more {
		page.Later = pageAt("from", w.last()+1)
	}
	if w.more && page.Run != nil {
		page.End = pageAt("until", max(lastSeq(page.Run.Summary), w.last()+1))
	}
	page.Paged = page.Start != "" || page.Later != ""
}

// payload reads the payload of the event that the address names.
func (v Visit) payload() (rawjson.Value, error) {
	run, runErr := v.run()
	seq, seqErr := v.seq("seq")
	if err := cmp.Or(runErr, seqErr); err != nil {
		return nil, err
	}
	e, err := v.event(run, seq)
	if err == nil && len(e.Payload) == 0 {
		err = apierr.NotFound("run %q holds no payload for event %q", run.ID, v.Typed("seq"))
	}
	return rawjson.Value(e.Payload), err
}

// event reads one event. It is the zero value if the run has none with that seq.
func (v Visit) event(run store.Run, seq int) (query.Event, error) {
	list, err := v.RunReader().Events(v.Ctx(), run, query.EventFilter{FromSeq: max(seq, 0)}, paging.Request{Limit: 1})
	if err != nil || len(list.Events) == 0 || list.Events[0].Seq != seq {
		return query.Event{}, err
	}
	return list.Events[0], nil
}

// WholePayload answers with one payload, byte for byte.
func (v Visit) WholePayload() error {
	payload, err := v.payload()
	if err == nil {
		v.Send(http.StatusOK, "application/json", payload)
	}
	return err
}

// WholeError answers with the error in one payload, as plain text.
func (v Visit) WholeError() error {
	payload, err := v.payload()
	if err == nil {
		v.Send(http.StatusOK, "text/plain; charset=utf-8", []byte(errorIn(payload)))
	}
	return err
}

// seq reads an event's number. An absent one is -1.
func (v Visit) seq(name string) (int, error) {
	text := v.Typed(name)
	if text == "" {
		return -1, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > wire.MaxSeq {
		return 0, apierr.BadRequest("%.40q is not an event's number, which is from 0 to %d", text, wire.MaxSeq)
	}
	return n, nil
}

func (v Visit) run() (store.Run, error) {
	run := store.Run{Account: v.Who.Account, ID: v.Typed("id")}
	if !wire.ValidRunID(run.ID) {
		return run, apierr.NotFound("there is no run %.200q: an id is 1 to 128 letters, digits, dots, colons, hyphens and underscores", run.ID)
	}
	return run, nil
}
