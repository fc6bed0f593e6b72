package httpapi

import (
	"cmp"
	"time"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/bulk"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var byArrival = filters{"since", "until"}

// exportRequest is what every export route is asked.
type exportRequest struct {
	account      string // Empty is all accounts.
	since, until int64  // In milliseconds.
	page         paging.Request
}

type exporter func(*call, exportRequest) (reply, error)

func ofOneAccount(export exporter) func(*call) (reply, error) {
	return func(c *call) (reply, error) { return c.export(export, c.who.Account) }
}

func ofAllAccounts(export exporter) func(*call) (reply, error) {
	return func(c *call) (reply, error) { return c.export(export, "") }
}

func (c *call) export(export exporter, account string) (reply, error) {
	page, pageErr := c.page()
	since, sinceErr := c.instant("since", 0)
	until, untilErr := c.instant("until", 0)
	if err := cmp.Or(pageErr, sinceErr, untilErr); err != nil {
		return reply{}, err
	}
	req := exportRequest{account, ceilMillis(since), event.MaxMillis, page}
	if c.params.Get("until") == "" {
		return export(c, req)
	}
	if since.After(until) {
		return reply{}, apierr.BadRequest("since %s is after until %s", wire.FormatTime(since), wire.FormatTime(until))
	}
	settled, err := c.settled()
	if err != nil {
		return reply{}, err
	}
	if until.After(settled) {
		return reply{}, apierr.BadRequest("until %s is later than the service can vouch for; the latest is %s", wire.FormatTime(until), wire.FormatTime(settled))
	}
	req.until = ceilMillis(until)
	return export(c, req)
}

// ceilMillis rounds up. Arrival times are shown in milliseconds, and a bound must select by what is shown.
func ceilMillis(t time.Time) int64 { return t.Add(time.Millisecond - 1).UnixMilli() }

// settled returns the time before which the index lists every arrival. It is the
// janitor's watermark. A lagging run does not hold it back, since an export reads the log.
func (c *call) settled() (time.Time, error) {
	s, err := views.ReadSettlement(c.ctx(), c.Deps)
	return time.UnixMilli(min(s.Mark.Through, s.Now.UnixMilli())), err
}

func (c *call) showSettled() (reply, error) {
	settled, err := c.settled()
	return ok(struct {
		Settled string `json:"settled"`
	}{wire.FormatTime(settled)}), err
}

func exportEvents(c *call, req exportRequest) (reply, error) {
	return okIf(bulk.Events(c.ctx(), c.Deps, bulk.Selection{Account: req.account, Since: req.since, Until: req.until}, req.page))
}

// exportOwn exports a built-in kind by its own route.
func exportOwn(kind records.Kind) exporter {
	return func(c *call, req exportRequest) (reply, error) {
		sel := records.Selection{Scope: c.branches(), Kind: kind, Since: req.since, Until: req.until}
		sel.Account = req.account
		return okIf(c.shop().Export(c.ctx(), sel, req.page))
	}
}

func exportRecords(c *call, req exportRequest) (reply, error) {
	return ofAnyKind(func(c *call, kind records.Kind) (reply, error) { return exportOwn(kind)(c, req) })(c)
}
