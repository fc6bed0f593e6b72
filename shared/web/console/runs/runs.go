package runs

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// firstEventCommand is what follows "curl '" and the origin.
const firstEventCommand = `%s' \
  -H "Authorization: Bearer $COUNTERFOIL_TOKEN" \
  -d '{"events":[{"id":"%s",
    "runId":"hello","seq":1,"type":"RunStarted",
    "occurredAt":"%s","payload":{"workflowId":"hello"}}]}'`

type runsPage struct {
	Statuses                   []ui.Tab
	Status, Workflow, From, To string
	Workflows                  []string // Those on the page, as suggestions.
	Back                       string   // This page's address, if a run has to lead back to more than the plain list.
	Searched                   *search  // Set if the search stopped at its bound.
	Runs                       []runRow
	Damaged                    []ui.Tab
	Pager                      ui.Pager
	FirstEvent                 *command // For an account with no runs.
}

type search struct {
	Runs   int
	BackTo ui.Moment
}

// command is a curl command in two parts. The script corrects the origin, since only the browser knows a proxy's address.
type command struct{ Origin, Rest string }

// runRow is a summary made ready to show.
type runRow struct {
	summary.Summary
	Href     string
	Started  ui.Moment
	Duration string // Empty while it runs, or if its clock went back.
	Steps    int
	Waiting  string
}

func (v Visit) runRow(s summary.Summary) runRow {
	row := runRow{Summary: s, Started: v.MomentOf(s.StartedAt), Steps: s.Nodes.Finished + s.Nodes.Failed}
	if took := ui.ParseTime(s.FinishedAt).UnixMilli() - row.Started.UnixMilli(); s.FinishedAt != "" && took >= 0 {
		row.Duration = ui.Span(took)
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

func (v Visit) RunsPage() error {
	status, statuses, err := v.Choose("status", ui.Choice{Value: "", Label: "All"},
		ui.Choice{Value: string(wire.Running), Label: "Running"},
		ui.Choice{Value: string(wire.Succeeded), Label: "Succeeded"},
		ui.Choice{Value: string(wire.Failed), Label: "Failed"},
		ui.Choice{Value: string(wire.Cancelled), Label: "Cancelled"},
		ui.Choice{Value: string(wire.Finished), Label: "Finished"})
	if err != nil {
		return err
	}
	page := runsPage{Statuses: statuses, Status: status, Workflow: v.Typed("workflow"), From: v.Typed("from"), To: v.Typed("to")}
	return ui.RenderFiltered(v.Visit, templates, "runs", "Runs", &page, v.addRuns(&page))
}

func (v Visit) addRuns(page *runsPage) error {
	days, err := v.Period(page.From, page.To)
	if err != nil {
		return err
	}
	filter := query.RunFilter{Status: wire.Status(page.Status), WorkflowID: page.Workflow, From: days.Start, To: days.End.Add(-time.Millisecond)}
	list, err := v.RunReader().Runs(v.Ctx(), v.Who.Account, filter, v.PageRequest())
	if err != nil {
		return err
	}
	page.Pager = v.Pager(list.NextCursor)
	if list.Searched != nil {
		page.Searched = &search{list.Searched.Runs, v.Moment(list.Searched.BackTo)}
	}
	narrowed := page.Status+page.Workflow+page.From+page.To != "" || page.Pager.First != ""
	if narrowed {
		page.Back = v.Here()
	}
	for _, s := range list.Runs {
		row := v.runRow(s)
		row.Href = v.Link("/run", "id", s.RunID, "back", page.Back)
		page.Runs = append(page.Runs, row)
		if s.WorkflowID != "" && !slices.Contains(page.Workflows, s.WorkflowID) {
			page.Workflows = append(page.Workflows, s.WorkflowID)
		}
	}
	for _, id := range ui.FirstOf(list.Damaged, ui.RowsPerPage) {
		page.Damaged = append(page.Damaged, ui.Tab{Label: id, Href: v.Link("/run", "id", id)})
	}
	if len(page.Runs)+len(page.Damaged) > 0 {
		return nil
	}
	if !narrowed && page.Pager.Next == "" {
		page.FirstEvent = v.firstEvent()
	}
	return v.RefuseUnknown(v.Who.Account)
}

// firstEvent stays the same all day, so that the page does not change under
// someone who is copying it, and running it twice shows a duplicate.
func (v Visit) firstEvent() *command {
	origin := "http://" + v.R.Host
	if v.Secure() {
		origin = "https://" + v.R.Host
	}
	today := wire.FormatTime(v.Now().Truncate(24 * time.Hour))
	return &command{origin, fmt.Sprintf(firstEventCommand, wire.EventsPath, uuid.NewSHA1(uuid.NameSpaceURL, []byte(origin)), today)}
}
