package console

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
	LastError   excerpt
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
func (v *visit) eventLink(run store.Run, seq int, pairs ...string) string {
	return v.linkTo(run.Account, "/run", append(pairs, "id", run.ID, "at", strconv.Itoa(seq))...) + "#here"
}

// runPage shows whichever of the summary and the events can be read. The events
// are there first, and either may be damaged without the other.
func (v *visit) runPage() error {
	run, runErr := v.run()
	from, fromErr := v.seq("from")
	until, untilErr := v.seq("until")
	at, atErr := v.seq("at")
	if err := cmp.Or(runErr, fromErr, untilErr, atErr); err != nil {
		return err
	}
	page := runPage{ID: run.ID, ListAddress: v.back(""), List: v.link("/")}
	if page.ListAddress != "" {
		page.List = v.relative(page.ListAddress)
	}
	wholeLink := func(path string, seq int) string { return v.link(path, "id", run.ID, "seq", strconv.Itoa(seq)) }
	s, summaryErr := v.reader().Run(v.ctx(), run)
	window, eventsErr := v.window(run, position{from, until, at}, s.Missing)
	if asked := max(from, until, at); summaryErr == nil && eventsErr == nil && !window.more && asked > lastSeq(s) && (len(window.events) == 0 || window.last() < asked) {
		page.Notices = append(page.Notices, fmt.Sprintf("This run has no event %d. These are its last events.", asked))
		window, eventsErr = v.window(run, position{-1, lastSeq(s), -1}, s.Missing)
	}
	switch {
	case eventsErr != nil && (summaryErr != nil || !store.Unreadable(eventsErr)):
		return eventsErr
	case eventsErr != nil:
		page.Notices = append(page.Notices, "These events cannot be read. "+sentence(v.refusal(eventsErr).Message))
	case store.Unreadable(summaryErr):
		page.Notices = append(page.Notices, "This run’s summary is damaged. A rebuild makes it again from the events below.")
	case summaryErr != nil && v.refusal(summaryErr).Status == http.StatusNotFound:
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
	page.Timeline = window.timeline(v.zone, wholeLink)
	v.addEventPager(&page, window)
	render(v, http.StatusOK, "run", "Run "+run.ID, page)
	return nil
}

func (v *visit) addLastError(page *runPage, run store.Run, wholeLink func(path string, seq int) string) {
	last, isStep := page.Run.LastError, false
	if last != nil {
		text := last.Error
		if e, err := v.event(run, last.Seq); err == nil { // Otherwise the summary's words have to do.
			text, isStep = cmp.Or(text, errorOf(e)), e.Type == wire.NodeFailed
		}
		page.ErrorAt = v.eventLink(run, last.Seq, "back", page.ListAddress)
		page.LastError = textExcerpt(text, maxLastErrorBytes, wholeLink("/run/error", last.Seq))
	}
	if page.Run.Nodes.Failed > 0 && !isStep {
		page.FailureAt = v.link("/run/failure", "id", run.ID, "back", page.ListAddress)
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

func (v *visit) addFlags(page *runPage, run store.Run) error {
	if !v.who.SeesAll() { // As in the API, an account does not see its own flags.
		return nil
	}
	flags, err := v.reviews().RunFlags(v.ctx(), run)
	if store.Unreadable(err) {
		page.Notices = append(page.Notices, "This run’s flags cannot be read. "+sentence(v.refusal(err).Message))
		return nil
	}
	page.Flags = v.flagCards(flags)
	return err
}

func (v *visit) addEventPager(page *runPage, w window) {
	pageAt := func(param string, seq int) string {
		return v.link("/run", "id", page.ID, param, strconv.Itoa(seq), "back", page.ListAddress)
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
func (v *visit) payload() (rawjson.Value, error) {
	run, runErr := v.run()
	seq, seqErr := v.seq("seq")
	if err := cmp.Or(runErr, seqErr); err != nil {
		return nil, err
	}
	e, err := v.event(run, seq)
	if err == nil && len(e.Payload) == 0 {
		err = apierr.NotFound("run %q holds no payload for event %q", run.ID, v.typed("seq"))
	}
	return rawjson.Value(e.Payload), err
}

// event reads one event. It is the zero value if the run has none with that seq.
func (v *visit) event(run store.Run, seq int) (query.Event, error) {
	list, err := v.reader().Events(v.ctx(), run, query.EventFilter{FromSeq: max(seq, 0)}, paging.Request{Limit: 1})
	if err != nil || len(list.Events) == 0 || list.Events[0].Seq != seq {
		return query.Event{}, err
	}
	return list.Events[0], nil
}

// wholePayload answers with one payload, byte for byte.
func (v *visit) wholePayload() error {
	payload, err := v.payload()
	if err == nil {
		v.send(http.StatusOK, "application/json", payload)
	}
	return err
}

// wholeError answers with the error in one payload, as plain text.
func (v *visit) wholeError() error {
	payload, err := v.payload()
	if err == nil {
		v.send(http.StatusOK, "text/plain; charset=utf-8", []byte(errorIn(payload)))
	}
	return err
}
