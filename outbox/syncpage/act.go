package syncpage

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/counterfoil/counterfoil/outbox"
)

const (
	// maxRequestBytes holds the longest row that the page offers to edit, indented
	// and then escaped as a JSON string.
	maxRequestBytes = 8 << 20
	// maxReportBytes bounds a salvage's report on the page. The whole of it is kept in a file.
	maxReportBytes = 64 << 10
)

// action is what a person pressed.
type action struct {
	Do  string     `json:"do"`
	Key outbox.Key `json:"key"`
	Run string     `json:"run"`
	Why string     `json:"why"`
	// A correction has either the form's changed fields, by name, or a whole
	// body. That is JSON as text: parsed by the browser, 12.50 would become 12.5.
	Fields map[string]string `json:"fields"`
	Body   string            `json:"body"`
}

// outcome is what an action did.
type outcome struct {
	Rows int `json:"rows"` // How many it changed.
	// Report is what a re-upload left out, or what a salvage kept and lost.
	Report string `json:"report,omitempty"`
	// Body is a row with the form's fields in place, to go on editing as JSON.
	Body string `json:"body,omitempty"`
}

func (p page) act(r *http.Request) (outcome, error) {
	var a action
	if err := json.NewDecoder(r.Body).Decode(&a); err != nil {
		return outcome{}, fmt.Errorf("%w: read the action: %w", errBadRequest, err)
	}
	ctx, oneRow := r.Context(), outcome{Rows: 1}
	switch {
	case a.Do == "retry":
		return oneRow, p.box.Retry(ctx, a.Key)
	case a.Do == "retry-all":
		rows, err := p.box.RetryAll(ctx)
		return outcome{Rows: rows}, err
	case a.Do == "amend":
		return oneRow, p.amend(ctx, a)
	case a.Do == "as-json":
		body, err := p.withFields(ctx, a)
		return outcome{Body: indented(body)}, err
	case a.Do == "mark-sent":
		return oneRow, p.box.MarkSent(ctx, a.Key, a.Why)
	case a.Do == "discard":
		return oneRow, p.box.Discard(ctx, a.Key, a.Why)
	case a.Do == "resend":
		resent, err := p.box.ResendRun(ctx, a.Run)
		return outcome{Rows: resent.Queued, Report: resent.Omissions()}, err
	case a.Do == "salvage":
		return p.salvage(ctx)
	case a.Do == "wake" && p.Wake != nil:
		p.Wake()
		return outcome{}, nil
	}
	return outcome{}, fmt.Errorf("%w: there is no action %q", errBadRequest, a.Do)
}

func (p page) amend(ctx context.Context, a action) error {
	if a.Fields == nil {
		if err := checkTypedJSON(a.Body); err != nil {
			return err
		}
		return p.box.Amend(ctx, a.Key, json.RawMessage(a.Body), a.Why)
	}
	body, err := p.withFields(ctx, a)
	if err != nil {
		return err
	}
	return p.box.Amend(ctx, a.Key, body, a.Why)
}

// withFields returns a row's body with the form's fields in place. It changes nothing.
func (p page) withFields(ctx context.Context, a action) (json.RawMessage, error) {
	row, err := p.box.Get(ctx, a.Key)
	if err != nil {
		return nil, err
	}
	return corrected(row, a.Fields)
}

func (p page) salvage(ctx context.Context) (outcome, error) {
	result, err := p.box.Salvage(ctx)
	if err != nil {
		return outcome{}, err
	}
	report := cut(result.String(), maxReportBytes)
	if p.OnSalvage != nil {
		p.OnSalvage()
	} else {
		report = "Restart the app, so that it starts sending again.\n" + report
	}
	return outcome{Rows: result.Kept, Report: report}, nil
}
