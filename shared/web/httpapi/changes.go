package httpapi

import (
	"cmp"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store/changes"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var changeFilters = filters{"kind", "since", "mark"}

// arrivals is a span of arrival times, with both ends included.
type arrivals struct {
	From    string `json:"from"`
	Through string `json:"through"`
}

// changeList is a page of the changes to rows that had already arrived.
type changeList struct {
	Changes []arrivals `json:"changes"`
	// Whole is false if the log cannot say all that has changed since the time asked for.
	Whole      bool   `json:"whole"`
	Account    string `json:"account"`
	Settled    string `json:"settled"`
	Edition    string `json:"edition"`
	Mark       string `json:"mark"`
	History    string `json:"history"`
	NextCursor string `json:"nextCursor,omitempty"`
}

func exportChanges(c *call, req exportRequest) (reply, error) {
	kind, since := c.params.Get("kind"), time.UnixMilli(req.since)
	if !wire.ValidName(kind) {
		return reply{}, apierr.BadRequest("kind must be event, or a kind of record")
	}
	req.page.Limit = cmp.Or(req.page.Limit, paging.MaxLimit)
	page, err := paging.Start[arrivals]("export-changes", req.page)
	if err != nil {
		return reply{}, err
	}
	// This is read first: a change that is logged later then has a time that is not before it.
	list, err := c.exportStanding()
	if err != nil {
		return reply{}, err
	}
	list.Account = req.account
	if c.Now().Sub(since) > changes.Reach {
		return ok(list), nil
	}
	logged, err := changes.Read(c.ctx(), c.Table, since, page.After, page.Limit)
	for _, change := range logged.Changes {
		if change.Kind == kind && (req.account == "" || change.Account == req.account) {
			list.Changes = append(list.Changes, arrivals{wire.FormatTime(time.UnixMilli(change.From)), wire.FormatTime(time.UnixMilli(change.Through))})
		}
	}
	if logged.Next != "" {
		page.CutAt(logged.Next)
	}
	list.Whole, list.NextCursor = !logged.Damaged, page.NextCursor
	return okIf(list, err)
}

// exportStanding returns a list with no changes in it. A rebuild gives a new edition, since it may read outcomes anew.
func (c *call) exportStanding() (changeList, error) {
	var marks []string
	if mark := c.params.Get("mark"); mark != "" {
		marks = append(marks, mark)
	}
	settled, settledErr := c.settled()
	history, historyErr := c.history(marks)
	generations, generationsErr := views.ReadGenerations(c.ctx(), c.Table)
	edition, editionErr := changes.Edition(c.ctx(), c.Table)
	return changeList{
		Changes: []arrivals{}, Settled: wire.FormatTime(settled), Edition: fmt.Sprintf("%d.%s", generations.Live, edition),
		Mark: history.Mark, History: string(history.History),
	}, cmp.Or(settledErr, historyErr, generationsErr, editionErr)
}
