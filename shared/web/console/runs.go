package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// firstEventCommand is what follows "curl '" and the origin.
const firstEventCommand = `%s' \
  -H "Authorization: Bearer $COUNTERFOIL_TOKEN" \
  -d '{"events":[{"id":"%s",
    "runId":"hello","seq":1,"type":"RunStarted",
    "occurredAt":"%s","payload":{"workflowId":"hello"}}]}'`

type runsPage struct {
	Statuses                   []tab
	Status, Workflow, From, To string
	Workflows                  []string // Those on the page, as suggestions.
	Back                       string   // This page's address, if a run has to lead back to more than the plain list.
	Searched                   *search  // Set if the search stopped at its bound.
	Runs                       []runRow
	Damaged                    []tab
	Pager                      pager
	FirstEvent                 *command // For an account with no runs.
}

type search struct {
	Runs   int
	BackTo moment
}

// command is a curl command in two parts. The script corrects the origin, since only the browser knows a proxy's address.
type command struct{ Origin, Rest string }

// runRow is a summary made ready to show.
type runRow struct {
	summary.Summary
	Href     string
	Started  moment
	Duration string // Empty while it runs, or if its clock went back.
	Steps    int
	Waiting  string
}

func (v *visit) reader() query.Reader { return query.Reader{Deps: v.Deps} }

func (v *visit) runRow(s summary.Summary) runRow {
	row := runRow{Summary: s, Started: v.momentOf(s.StartedAt), Steps: s.Nodes.Finished + s.Nodes.Failed}
	if took := parseTime(s.FinishedAt).UnixMilli() - row.Started.UnixMilli(); s.FinishedAt != "" && took >= 0 {
		row.Duration = span(took)
	}
	if len(s.Missing) > 0 {
		row.Waiting = waitingFor(s.Missing[0])
	}
	if len(s.Missing) > 1 {
		row.Waiting += ", and more"
	}
	return row
}

func waitingFor(missing wire.SeqRange) string {
	if missing[0] == missing[1] {
		return fmt.Sprintf("Waiting for event %d", missing[0])
	}
	return fmt.Sprintf("Waiting for events %d to %d", missing[0], missing[1])
}

func (v *visit) runsPage() error {
	status, statuses, err := v.choose("status", choice{"", "All"},
		choice{string(wire.Running), "Running"}, choice{string(wire.Succeeded), "Succeeded"},
		choice{string(wire.Failed), "Failed"}, choice{string(wire.Cancelled), "Cancelled"}, choice{string(wire.Finished), "Finished"})
	if err != nil {
		return err
	}
	page := runsPage{Statuses: statuses, Status: status, Workflow: v.typed("workflow"), From: v.typed("from"), To: v.typed("to")}
	return renderFiltered(v, "runs", "Runs", &page, v.addRuns(&page))
}

func (v *visit) addRuns(page *runsPage) error {
	days, err := v.period(page.From, page.To)
	if err != nil {
		return err
	}
	filter := query.RunFilter{Status: wire.Status(page.Status), WorkflowID: page.Workflow, From: days.Start, To: days.End.Add(-time.Millisecond)}
	list, err := v.reader().Runs(v.ctx(), v.who.Account, filter, v.page())
	if err != nil {
		return err
	}
	page.Pager = v.pager(list.NextCursor)
	if list.Searched != nil {
		page.Searched = &search{list.Searched.Runs, v.moment(list.Searched.BackTo)}
	}
	narrowed := page.Status+page.Workflow+page.From+page.To != "" || page.Pager.First != ""
	if narrowed {
		page.Back = v.here()
	}
	for _, s := range list.Runs {
		row := v.runRow(s)
		row.Href = v.link("/run", "id", s.RunID, "back", page.Back)
		page.Runs = append(page.Runs, row)
		if s.WorkflowID != "" && !slices.Contains(page.Workflows, s.WorkflowID) {
			page.Workflows = append(page.Workflows, s.WorkflowID)
		}
	}
	for _, id := range list.Damaged[:min(len(list.Damaged), rowsPerPage)] {
		page.Damaged = append(page.Damaged, tab{Label: id, Href: v.link("/run", "id", id)})
	}
	if len(page.Runs)+len(page.Damaged) > 0 {
		return nil
	}
	if !narrowed && page.Pager.Next == "" {
		page.FirstEvent = v.firstEvent()
	}
	return v.refuseUnknown(v.who.Account)
}

// firstEvent stays the same all day, so that the page does not change under
// someone who is copying it, and running it twice shows a duplicate.
func (v *visit) firstEvent() *command {
	origin := "http://" + v.r.Host
	if v.secure() {
		origin = "https://" + v.r.Host
	}
	today := wire.FormatTime(v.Now().Truncate(24 * time.Hour))
	return &command{origin, fmt.Sprintf(firstEventCommand, wire.EventsPath, uuid.NewSHA1(uuid.NameSpaceURL, []byte(origin)), today)}
}
