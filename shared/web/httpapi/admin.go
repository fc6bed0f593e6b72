package httpapi

import (
	"cmp"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/runs/review"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func (c *call) reviews() review.Service { return review.Service{Deps: c.Deps} }

func (c *call) reviewFeed() (reply, error) {
	page, err := c.page()
	filter := review.Filter{State: review.State(c.params.Get("state")), Account: c.params.Get("account")}
	if err == nil && filter.Account != "" {
		_, err = c.who.ActingFor(filter.Account, "")
	}
	if err != nil {
		return reply{}, err
	}
	return okIf(c.reviews().Feed(c.ctx(), filter, page))
}

func (c *call) decideFlag() (reply, error) {
	fields, err := c.textFields("account", "runId", "rule", "decision", "note")
	if err != nil {
		return reply{}, err
	}
	who, err := c.who.ActingFor(cmp.Or(fields[0], c.params.Get("account")), "")
	if err != nil {
		return reply{}, err
	}
	traceOf(c.ctx()).account = who.Account
	req := review.Request{Account: who.Account, RunID: fields[1], Rule: summary.Rule(fields[2]), Decision: review.State(fields[3]), Note: fields[4]}
	if !wire.ValidRunID(req.RunID) {
		return reply{}, apierr.BadRequest("runId %.200q is not a run's id", req.RunID)
	}
	return okIf(c.reviews().Decide(c.ctx(), req, who.Name()))
}

func (c *call) eraseRun() (reply, error) {
	run, err := c.run()
	if err == nil {
		err = c.orUploadRoute(c.Eraser.EraseRun(c.ctx(), run))
	}
	if err == nil {
		c.Log.InfoContext(c.ctx(), "run erased", "account", run.Account, "runId", run.ID, "by", c.who.Name())
	}
	return reply{status: http.StatusNoContent}, err
}

// eraseAccount takes the name from ?account= when the path has "-", for names
// that a path cannot carry. It never falls back on the token's own account.
func (c *call) eraseAccount() (reply, error) {
	account, named := c.r.PathValue("account"), c.params.Get("account")
	if account == "-" {
		account = named
	}
	if account == "" || named != "" && named != account {
		return reply{}, apierr.BadRequest("name one account: DELETE /v1/accounts/{account}, or /v1/accounts/-?account={account}")
	}
	_, err := c.who.ActingFor(account, "")
	if err == nil {
		err = c.Eraser.EraseAccount(c.ctx(), account)
	}
	if err == nil {
		c.Log.InfoContext(c.ctx(), "account erasure ordered", "account", account, "by", c.who.Name())
	}
	return reply{http.StatusAccepted, struct {
		Account string `json:"account"`
		Status  string `json:"status"`
	}{account, "erasing"}}, err
}
