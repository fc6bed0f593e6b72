package webhooks

import (
	"net/http"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const noticesPerPage = 25

// The two lists of the webhooks page.
const (
	undeliveredList = "undelivered"
	givenUpList     = "given-up"
)

type webhooksPage struct {
	Lists   []ui.Tab
	GivenUp bool // The list of notices that were given up is shown.
	Types   notice.Types
	Hold    *webhooks.Hold
	Notices []noticeCard
	Pager   ui.Pager
	Filter  webhooks.Filter
	// Count is of the undelivered notices that match. If Uncounted is set, more may.
	Count     int
	Uncounted bool
	// Retry is where the form that retries them all posts to. It is set for those who may.
	Retry string
}

type noticeCard struct {
	webhooks.GivenUp
	Created, NextTry, Decided ui.Moment
	Overdue                   bool
	Run                       string // A link, if the notice is about a run.
	// Retry, GiveUp and FormKey are set for those who may decide. The first two are where their forms post to.
	Retry, GiveUp, FormKey string
	// The rest answers such a form: with what was Done, or with a Problem.
	Done, Problem string
	Delivered     bool
}

// noticePage shows one notice after a decision. The script moves its card into the list.
type noticePage struct {
	Card noticeCard
	Back string
}

func (v Visit) backlog() webhooks.Backlog { return webhooks.Backlog{Deps: v.Deps} }

func (v Visit) WebhooksPage() error {
	list, lists, err := v.Choose("list", ui.Choice{Value: undeliveredList, Label: "Undelivered"}, ui.Choice{Value: givenUpList, Label: "Given up"})
	if err != nil {
		return err
	}
	page := webhooksPage{Lists: lists, GivenUp: list == givenUpList, Types: v.Notices}
	if page.Filter.Account, err = v.AccountNamed("only"); err != nil {
		return err
	}
	page.Filter.Type = notice.Type(v.Typed("type"))
	req := paging.Request{Limit: noticesPerPage, Cursor: v.Params.Get("cursor")}
	if page.GivenUp {
		err = v.fillGivenUp(&page, req)
	} else {
		err = v.fillUndelivered(&page, req)
	}
	return ui.RenderFiltered(v.Visit, templates, "webhooks", "Webhooks", &page, err)
}

// TypeChoices lists the types to filter by. A notice may be of one that the deployment no longer sends.
func (webhooksPage) TypeChoices() notice.Types { return append(notice.AllTypes(), notice.Test) }

func (v Visit) fillUndelivered(page *webhooksPage, req paging.Request) (err error) {
	if page.Filter.Type != "" && !page.TypeChoices().Has(page.Filter.Type) {
		return apierr.BadRequest("type %.40q is not one of %s", page.Filter.Type, page.TypeChoices())
	}
	if page.Count, page.Uncounted, err = v.backlog().Count(v.Ctx(), page.Filter); err != nil {
		return err
	}
	list, err := v.backlog().List(v.Ctx(), page.Filter, req)
	page.Hold, page.Pager = list.Hold, v.Pager(list.NextCursor)
	for _, n := range list.Notices {
		page.Notices = append(page.Notices, v.noticeCard(webhooks.GivenUp{Undelivered: n}))
	}
	if v.Who.Administers() && v.Notices.On() && len(list.Notices) > 0 {
		page.Retry = v.Action("/webhooks/retry")
	}
	return err
}

func (v Visit) fillGivenUp(page *webhooksPage, req paging.Request) error {
	list, err := v.backlog().ListGivenUp(v.Ctx(), req)
	page.Pager = v.Pager(list.NextCursor)
	for _, n := range list.Notices {
		page.Notices = append(page.Notices, v.noticeCard(n))
	}
	return err
}

func (v Visit) noticeCard(n webhooks.GivenUp) noticeCard {
	card := noticeCard{GivenUp: n, Created: v.MomentOf(n.CreatedAt), Decided: v.MomentOf(n.GivenUpAt)}
	if n.Type == notice.RunFinished || n.Type == notice.RunFlagged {
		card.Run = v.LinkTo(n.Account, "/run", "id", n.Subject)
	}
	if n.GivenUpAt != "" {
		return card
	}
	card.Overdue, card.NextTry = v.Now().Sub(card.Created.Time) > webhooks.Overdue, v.MomentOf(n.RetryAt)
	if v.Who.Administers() {
		card.GiveUp, card.FormKey = v.Action("/webhooks/give-up", "id", n.ID, "createdAt", n.CreatedAt), v.FormKey()
	}
	if v.Who.Administers() && v.Notices.On() {
		card.Retry = v.Action("/webhooks/retry-one", "id", n.ID, "createdAt", n.CreatedAt)
	}
	return card
}

func (v Visit) RetryNotices() error {
	err := v.backlog().RetryAll(v.Ctx(), v.Who.Name())
	if err == nil {
		v.Redirect(v.Relative(v.Back("/webhooks")))
	}
	return err
}

func (v Visit) RetryNotice() error {
	n, err := v.backlog().Retry(v.Ctx(), v.Params.Get("id"), v.Params.Get("createdAt"), v.Who.Name())
	card := v.noticeCard(n)
	if card.Done = "It is due now, ahead of the others."; n.GivenUpAt != "" {
		card.Done, card.Problem = "", "This notice has been given up, and is not tried again."
	}
	return v.answerWithCard(card, err)
}

// GiveUpNotice lets the first decision stand, so sending the form twice changes nothing.
func (v Visit) GiveUpNotice() error {
	n, err := v.backlog().GiveUp(v.Ctx(), v.Params.Get("id"), v.Params.Get("createdAt"), v.Note(), v.Who.Name())
	card := v.noticeCard(n)
	if card.Done = "Its tries have ended."; n.By != v.Who.Name() || n.Reason != v.Note() {
		card.Done, card.Problem = "", "This notice had already been given up. Your reason was not recorded: "+v.Note()
	}
	return v.answerWithCard(card, err)
}

// answerWithCard answers a form of one notice. err is that of the decision.
func (v Visit) answerWithCard(card noticeCard, err error) error {
	status := http.StatusOK
	switch {
	case webhooks.IsDelivered(err):
		card = noticeCard{Delivered: true, Done: "The receiver has taken this notice since it was listed, so nothing was changed."}
		card.ID, card.CreatedAt = v.Params.Get("id"), v.Params.Get("createdAt")
		card.Created = v.MomentOf(card.CreatedAt)
	case err != nil:
		return err
	case card.Problem != "":
		status = http.StatusConflict
	}
	ui.Render(v.Visit, templates, status, "notice", "Webhooks", noticePage{card, v.Relative(v.Back("/webhooks"))})
	return nil
}
