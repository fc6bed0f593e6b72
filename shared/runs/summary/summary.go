package summary

import (
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Summary is a run as the API shows it.
type Summary struct {
	RunID           string          `json:"runId"`
	WorkflowID      string          `json:"workflowId,omitempty"`
	Status          wire.Status     `json:"status"`
	StatusText      string          `json:"statusText,omitempty"` // The device's own word, if it is not Status.
	StartedAt       string          `json:"startedAt"`
	FinishedAt      string          `json:"finishedAt,omitempty"`
	EventCount      int             `json:"eventCount"`
	CompleteThrough *int            `json:"completeThrough"`
	Missing         []wire.SeqRange `json:"missing"`
	Nodes           Nodes           `json:"nodes"`
	LastError       *Failure        `json:"lastError,omitempty"`
	Erased          bool            `json:"erased,omitempty"`
}

// Failure is what a NodeFailed or a RunFinished said went wrong.
type Failure struct {
	NodeID string `json:"nodeId,omitempty"`
	Error  string `json:"error,omitempty"`
	Seq    int    `json:"-"`
}

// Summary returns the state as the API shows it.
func (s *State) Summary(runID string) Summary {
	through := s.Held.Highest()
	out := Summary{
		RunID: runID, Status: wire.Running, StartedAt: event.FormatMillis(s.StartedMillis()),
		EventCount: s.Events, CompleteThrough: &through, Missing: s.Held.Missing(through),
		Nodes: s.Nodes, Erased: s.Erased,
	}
	if len(out.Missing) > 0 {
		if through = out.Missing[0][0] - 1; through < 0 || !s.Held.Has(through) {
			out.CompleteThrough = nil
		}
	}
	if end := s.LastEnd; end != nil {
		out.Status, out.FinishedAt = end.Outcome, event.FormatMillis(end.Millis)
	}
	if workflow := s.Text.Workflow; workflow != nil {
		out.WorkflowID = workflow.Text
	}
	if ending := s.ending(); ending != nil {
		out.StatusText = ending.Status
	}
	if failure := s.lastError(); failure != nil {
		out.LastError = &Failure{NodeID: failure.NodeID, Error: failure.Text, Seq: failure.Seq}
	}
	return out
}
