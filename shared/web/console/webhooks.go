package console

import (
	"net/http"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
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
	Lists   []tab
	GivenUp bool // The list of notices that were given up is shown.
	Types   notice.Types
	Hold    *webhooks.Hold
	Notices []noticeCard
	Pager   pager
	Filter  webhooks.Filter
	// Count is of the undelivered notices that match. If Uncounted is set, more may.
	Count     int
	Uncounted bool
	// Retry is where the form that retries them all posts to. It is set for those who may.
	Retry string
}

type noticeCard struct {
	webhooks.GivenUp
	Created, NextTry, Decided moment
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

func (v *visit) backlog() webhooks.Backlog { return webhooks.Backlog{Deps: v.Deps} }

func (v *visit) webhooksPage() error {
	list, lists, err := v.choose("list", choice{undeliveredList, "Undelivered"}, choice{givenUpList, "Given up"})
	if err != nil {
		return err
	}
	page := webhooksPage{Lists: lists, GivenUp: list == givenUpList, Types: v.Notices}
	if page.Filter.Account, err = v.accountNamed("only"); err != nil {
		return err
	}
	page.Filter.Type = notice.Type(v.typed("type"))
	req := paging.Request{Limit: noticesPerPage, Cursor: v.params.Get("cursor")}
	if page.GivenUp {
		err = v.fillGivenUp(&page, req)
	} else {
		err = v.fillUndelivered(&page, req)
	}
	return renderFiltered(v, "webhooks", "Webhooks", &page, err)
}

// TypeChoices lists the types to filter by. A notice may be of one that the deployment no longer sends.
func (webhooksPage) TypeChoices() notice.Types { return append(notice.AllTypes(), notice.Test) }

func (v *visit) fillUndelivered(page *webhooksPage, req paging.Request) (err error) {
	if page.Filter.Type != "" && !page.TypeChoices().Has(page.Filter.Type) {
		return apierr.BadRequest("type %.40q is not one of %s", page.Filter.Type, page.TypeChoices())
	}
	if page.Count, page.Uncounted, err = v.backlog().Count(v.ctx(), page.Filter); err != nil {
		return err
	}
	list, err := v.backlog().List(v.ctx(), page.Filter, req)
	page.Hold, page.Pager = list.Hold, v.pager(list.NextCursor)
	for _, n := range list.Notices {
		page.Notices = append(page.Notices, v.noticeCard(webhooks.GivenUp{Undelivered: n}))
	}
	if v.who.Administers() && v.Notices.On() && len(list.Notices) > 0 {
		page.Retry = v.action("/webhooks/retry")
	}
	return err
}

func (v *visit) fillGivenUp(page *webhooksPage, req paging.Request) error {
	list, err := v.backlog().ListGivenUp(v.ctx(), req)
	page.Pager = v.pager(list.NextCursor)
	for _, n := range list.Notices {
		page.Notices = append(page.Notices, v.noticeCard(n))
	}
	return err
}

func (v *visit) noticeCard(n webhooks.GivenUp) noticeCard {
	card := noticeCard{GivenUp: n, Created: v.momentOf(n.CreatedAt), Decided: v.momentOf(n.GivenUpAt)}
	if n.Type == notice.RunFinished || n.Type == notice.RunFlagged {
		card.Run = v.linkTo(n.Account, "/run", "id", n.Subject)
	}
	if n.GivenUpAt != "" {
		return card
	}
	card.Overdue, card.NextTry = v.Now().Sub(card.Created.Time) > webhooks.Overdue, v.momentOf(n.RetryAt)
	if v.who.Administers() {
		card.GiveUp, card.FormKey = v.action("/webhooks/give-up", "id", n.ID, "createdAt", n.CreatedAt), v.formKey()
	}
	if v.who.Administers() && v.Notices.On() {
		card.Retry = v.action("/webhooks/retry-one", "id", n.ID, "createdAt", n.CreatedAt)
	}
	return card
}

func (v *visit) retryNotices() error {
	err := v.backlog().RetryAll(v.ctx(), v.who.Name())
	if err == nil {
		v.redirect(v.relative(v.back("/webhooks")))
	}
	return err
}

func (v *visit) retryNotice() error {
	n, err := v.backlog().Retry(v.ctx(), v.params.Get("id"), v.params.Get("createdAt"), v.who.Name())
	card := v.noticeCard(n)
	if card.Done = "It is due now, ahead of the others."; n.GivenUpAt != "" {
		card.Done, card.Problem = "", "This notice has been given up, and is not tried again."
	}
	return v.answerWithCard(card, err)
}

// giveUpNotice lets the first decision stand, so sending the form twice changes nothing.
func (v *visit) giveUpNotice() error {
	n, err := v.backlog().GiveUp(v.ctx(), v.params.Get("id"), v.params.Get("createdAt"), v.note(), v.who.Name())
	card := v.noticeCard(n)
	if card.Done = "Its tries have ended."; n.By != v.who.Name() || n.Reason != v.note() {
		card.Done, card.Problem = "", "This notice had already been given up. Your reason was not recorded: "+v.note()
	}
	return v.answerWithCard(card, err)
}

// answerWithCard answers a form of one notice. err is that of the decision.
func (v *visit) answerWithCard(card noticeCard, err error) error {
	status := http.StatusOK
	switch {
	case webhooks.IsDelivered(err):
		card = noticeCard{Delivered: true, Done: "The receiver has taken this notice since it was listed, so nothing was changed."}
		card.ID, card.CreatedAt = v.params.Get("id"), v.params.Get("createdAt")
		card.Created = v.momentOf(card.CreatedAt)
	case err != nil:
		return err
	case card.Problem != "":
		status = http.StatusConflict
	}
	render(v, status, "notice", "Webhooks", noticePage{card, v.relative(v.back("/webhooks"))})
	return nil
}
