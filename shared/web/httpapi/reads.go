package httpapi

import (
	"cmp"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func (c *call) reader() query.Reader { return query.Reader{Deps: c.Deps} }

func (c *call) listRuns() (reply, error) {
	page, pageErr := c.page()
	from, fromErr := c.instant("from", 0)
	to, toErr := c.instant("to", 24*time.Hour-time.Millisecond)
	if err := cmp.Or(pageErr, fromErr, toErr); err != nil {
		return reply{}, err
	}
	if !from.IsZero() && !to.IsZero() && from.After(to) {
		return reply{}, apierr.BadRequest("from %s is after to %s", wire.FormatTime(from), wire.FormatTime(to))
	}
	filter := query.RunFilter{Status: wire.Status(c.params.Get("status")), WorkflowID: c.params.Get("workflowId"), From: from, To: to}
	if !slices.Contains([]wire.Status{"", wire.Running, wire.Succeeded, wire.Failed, wire.Cancelled, wire.Finished}, filter.Status) {
		return reply{}, apierr.BadRequest("status %q is not running, succeeded, failed, cancelled or finished", filter.Status)
	}
	return okIf(c.reader().Runs(c.ctx(), c.who.Account, filter, page))
}

func (c *call) showRun() (reply, error) {
	run, err := c.run()
	if err != nil {
		return reply{}, err
	}
	summary, err := c.reader().Run(c.ctx(), run)
	return ok(summary), c.orUploadRoute(err)
}

func (c *call) listEvents() (reply, error) {
	run, runErr := c.run()
	page, pageErr := c.page()
	fromSeq, seqErr := c.number("fromSeq", 0, wire.MaxSeq)
	arrivals, arrivalsErr := c.wantsArrivals()
	if err := cmp.Or(runErr, pageErr, seqErr, arrivalsErr); err != nil {
		return reply{}, err
	}
	return okIf(c.reader().Events(c.ctx(), run, query.EventFilter{FromSeq: fromSeq, Arrivals: arrivals}, page))
}

func (c *call) usage() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	filter := query.UsageFilter{Basis: usage.Basis(c.params.Get("basis")), From: c.params.Get("from"), To: c.params.Get("to")}
	return okIf(c.reader().Usage(c.ctx(), c.who.Account, filter, page))
}

func (c *call) accountsUsage() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	return okIf(c.reader().AccountsUsage(c.ctx(), c.params.Get("month"), page))
}
