package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/review"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/store"
)

// flagsPerPage is low because each flag can bring 20 notes of 1,000 characters.
const flagsPerPage = 25

type reviewPage struct {
	States      []tab
	State, Only string
	Open        openCount
	Flags       []flagCard
	CutShort    bool // The search stopped at its bound before the page was full.
	Pager       pager
}

// openCount is how many flags are open.
type openCount struct {
	Flags   int
	AtLeast bool // The count stopped at its bound.
}

type flagCard struct {
	review.Flag
	Title    string
	Started  moment
	Evidence string
	History  []shownDecision // Latest first.
	// Action and FormKey are set for those who may decide.
	Action, FormKey string
	BlockAccount    string
	// The rest answers a decision: it was Saved, or refused with a Problem, and then its Note is kept.
	Saved         bool
	Problem, Note string
}

type shownDecision struct {
	review.Decision
	When moment
}

// flagPage shows one flag after a decision. The script moves its card into the page that the form was on.
type flagPage struct {
	Card flagCard
	Back string
}

func (v *visit) reviews() review.Service { return review.Service{Deps: v.Deps} }

func ruleTitle(rule summary.Rule) string {
	return capitalize(strings.ReplaceAll(string(rule), "_", " "))
}

func (v *visit) flagCards(flags []review.Flag) []flagCard {
	cards := make([]flagCard, len(flags))
	for i, f := range flags {
		cards[i] = v.flagCard(f, v.here())
	}
	return cards
}

// flagCard prepares a flag for the page at the address back.
func (v *visit) flagCard(f review.Flag, back string) flagCard {
	card := flagCard{Flag: f, Title: ruleTitle(f.Rule), Started: v.moment(f.RunStarted)}
	switch {
	case f.NeedsSearch():
		card.Evidence = v.linkTo(f.Account, "/review/evidence", "id", f.RunID, "rule", string(f.Rule))
	case f.Seq == 0: // The evidence is the run as a whole.
		card.Evidence = v.linkTo(f.Account, "/run", "id", f.RunID) + "#timeline"
	default:
		card.Evidence = v.eventLink(store.Run{Account: f.Account, ID: f.RunID}, f.Seq)
	}
	for _, d := range slices.Backward(f.Decisions) {
		card.History = append(card.History, shownDecision{d, v.momentOf(d.At)})
	}
	if v.who.Administers() {
		card.FormKey, card.BlockAccount = v.formKey(), v.accountBlockLink(f.Account, back)
		card.Action = v.linkTo(f.Account, "/review/decide", "id", f.RunID, "rule", string(f.Rule), "back", back)
	}
	return card
}

func (v *visit) reviewPage() error {
	state, states, err := v.choose("state", choice{string(review.Open), "Open"}, choice{string(review.Confirmed), "Confirmed"},
		choice{string(review.Dismissed), "Dismissed"}, choice{string(review.All), "All"})
	if err != nil {
		return err
	}
	page := reviewPage{States: states, State: state}
	if page.Only, err = v.accountNamed("only"); err != nil {
		return err
	}
	return renderFiltered(v, "review", "Review", &page, v.addFeed(&page))
}

func (v *visit) addFeed(page *reviewPage) error {
	if page.Only != "" {
		if _, err := v.holder.ActingFor(page.Only, ""); err != nil {
			return err
		}
		if err := v.refuseUnknown(page.Only); err != nil {
			return err
		}
	}
	filter := review.Filter{State: review.State(page.State), Account: page.Only}
	req := paging.Request{Limit: flagsPerPage, Cursor: v.params.Get("cursor")}
	list, err := v.reviews().Feed(v.ctx(), filter, req)
	if err != nil {
		return err
	}
	page.Flags, page.Pager = v.flagCards(list.Flags), v.pager(list.NextCursor)
	page.CutShort = list.NextCursor != "" && len(list.Flags) < flagsPerPage

	open := list
	if filter.State != review.Open || page.Pager != (pager{}) { // Otherwise this page holds them all.
		open, err = v.reviews().Feed(v.ctx(), review.Filter{Account: page.Only}, paging.Request{Limit: paging.MaxLimit})
	}
	page.Open = openCount{len(open.Flags), open.NextCursor != ""}
	return err
}

func (v *visit) rule() summary.Rule { return summary.Rule(v.params.Get("rule")) }

// evidence redirects to the events that a flag rests on.
func (v *visit) evidence() error {
	run, err := v.run()
	if err != nil {
		return err
	}
	seq, err := v.reviews().FindEvidence(v.ctx(), run, v.rule())
	if err == nil {
		v.redirect(v.eventLink(run, seq))
	}
	return err
}

func (v *visit) flagPage() error {
	page, err := v.readFlag()
	if err != nil {
		return err
	}
	page.Card.Saved = v.params.Has("saved") && len(page.Card.History) > 0
	render(v, http.StatusOK, "flag", page.Card.Title, page)
	return nil
}

func (v *visit) readFlag() (flagPage, error) {
	run, err := v.run()
	if err != nil {
		return flagPage{}, err
	}
	flags, err := v.reviews().RunFlags(v.ctx(), run)
	if err != nil {
		return flagPage{}, err
	}
	i := slices.IndexFunc(flags, func(f review.Flag) bool { return f.Rule == v.rule() })
	if i < 0 {
		return flagPage{}, apierr.NotFound("run %q has no flag %.40q", run.ID, v.rule())
	}
	back := v.back(address("/review", "account", run.Account))
	return flagPage{v.flagCard(flags[i], back), v.relative(back)}, nil
}

func (v *visit) decide() error {
	run, err := v.run()
	if err != nil {
		return err
	}
	_, err = v.reviews().Decide(v.ctx(), review.Request{
		Account: run.Account, RunID: run.ID, Rule: v.rule(), Decision: review.State(v.r.PostFormValue("decision")),
		Note: v.note(), IfVersion: new(v.r.PostFormValue("version")),
	}, v.who.Name())
	if err == nil {
		v.redirect(v.link("/review/flag", "id", run.ID, "rule", string(v.rule()), "saved", "1", "back", v.params.Get("back")))
		return nil
	}
	refusal, refused := errors.AsType[*apierr.Error](err)
	if !refused {
		return err
	}
	page, readErr := v.readFlag()
	if readErr != nil {
		return readErr
	}
	page.Card.Note, page.Card.Problem = v.note(), "Nothing was saved. "+sentence(refusal.Message)
	if errors.Is(err, review.ErrDecidedMeanwhile) {
		page.Card.Problem += " Read their decision above, and decide again if you mean to replace it."
	}
	render(v, refusal.Status, "flag", page.Card.Title, page)
	return nil
}
