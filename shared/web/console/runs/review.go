package runs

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
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// flagsPerPage is low because each flag can bring 20 notes of 1,000 characters.
const flagsPerPage = 25

type reviewPage struct {
	States      []ui.Tab
	State, Only string
	Open        openCount
	Flags       []flagCard
	CutShort    bool // The search stopped at its bound before the page was full.
	Pager       ui.Pager
}

// openCount is how many flags are open.
type openCount struct {
	Flags   int
	AtLeast bool // The count stopped at its bound.
}

type flagCard struct {
	review.Flag
	Title    string
	Started  ui.Moment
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
	When ui.Moment
}

// flagPage shows one flag after a decision. The script moves its card into the page that the form was on.
type flagPage struct {
	Card flagCard
	Back string
}

func (v Visit) reviews() review.Service { return review.Service{Deps: v.Deps} }

func ruleTitle(rule summary.Rule) string {
	return ui.Capitalize(strings.ReplaceAll(string(rule), "_", " "))
}

func (v Visit) flagCards(flags []review.Flag) []flagCard {
	cards := make([]flagCard, len(flags))
	for i, f := range flags {
		cards[i] = v.flagCard(f, v.Here())
	}
	return cards
}

// flagCard prepares a flag for the page at the address back.
func (v Visit) flagCard(f review.Flag, back string) flagCard {
	card := flagCard{Flag: f, Title: ruleTitle(f.Rule), Started: v.Moment(f.RunStarted)}
	switch {
	case f.NeedsSearch():
		card.Evidence = v.LinkTo(f.Account, "/review/evidence", "id", f.RunID, "rule", string(f.Rule))
	case f.Seq == 0: // The evidence is the run as a whole.
		card.Evidence = v.LinkTo(f.Account, "/run", "id", f.RunID) + "#timeline"
	default:
		card.Evidence = v.eventLink(store.Run{Account: f.Account, ID: f.RunID}, f.Seq)
	}
	for _, d := range slices.Backward(f.Decisions) {
		card.History = append(card.History, shownDecision{d, v.MomentOf(d.At)})
	}
	if v.Who.Administers() {
		card.FormKey, card.BlockAccount = v.FormKey(), v.AccountBlockLink(f.Account, back)
		card.Action = v.LinkTo(f.Account, "/review/decide", "id", f.RunID, "rule", string(f.Rule), "back", back)
	}
	return card
}

func (v Visit) ReviewPage() error {
	state, states, err := v.Choose("state", ui.Choice{Value: string(review.Open), Label: "Open"},
		ui.Choice{Value: string(review.Confirmed), Label: "Confirmed"},
		ui.Choice{Value: string(review.Dismissed), Label: "Dismissed"},
		ui.Choice{Value: string(review.All), Label: "All"})
	if err != nil {
		return err
	}
	page := reviewPage{States: states, State: state}
	if page.Only, err = v.AccountNamed("only"); err != nil {
		return err
	}
	return ui.RenderFiltered(v.Visit, templates, "review", "Review", &page, v.addFeed(&page))
}

func (v Visit) addFeed(page *reviewPage) error {
	if page.Only != "" {
		if _, err := v.Holder.ActingFor(page.Only, ""); err != nil {
			return err
		}
		if err := v.RefuseUnknown(page.Only); err != nil {
			return err
		}
	}
	filter := review.Filter{State: review.State(page.State), Account: page.Only}
	req := paging.Request{Limit: flagsPerPage, Cursor: v.Params.Get("cursor")}
	list, err := v.reviews().Feed(v.Ctx(), filter, req)
	if err != nil {
		return err
	}
	page.Flags, page.Pager = v.flagCards(list.Flags), v.Pager(list.NextCursor)
	page.CutShort = list.NextCursor != "" && len(list.Flags) < flagsPerPage

	open := list
	if filter.State != review.Open || page.Pager != (ui.Pager{}) { // Otherwise this page holds them all.
		open, err = v.reviews().Feed(v.Ctx(), review.Filter{Account: page.Only}, paging.Request{Limit: paging.MaxLimit})
	}
	page.Open = openCount{len(open.Flags), open.NextCursor != ""}
	return err
}

func (v Visit) rule() summary.Rule { return summary.Rule(v.Params.Get("rule")) }

// Evidence redirects to the events that a flag rests on.
func (v Visit) Evidence() error {
	run, err := v.run()
	if err != nil {
		return err
	}
	seq, err := v.reviews().FindEvidence(v.Ctx(), run, v.rule())
	if err == nil {
		v.Redirect(v.eventLink(run, seq))
	}
	return err
}

func (v Visit) FlagPage() error {
	page, err := v.readFlag()
	if err != nil {
		return err
	}
	page.Card.Saved = v.Params.Has("saved") && len(page.Card.History) > 0
	ui.Render(v.Visit, templates, http.StatusOK, "flag", page.Card.Title, page)
	return nil
}

func (v Visit) readFlag() (flagPage, error) {
	run, err := v.run()
	if err != nil {
		return flagPage{}, err
	}
	flags, err := v.reviews().RunFlags(v.Ctx(), run)
	if err != nil {
		return flagPage{}, err
	}
	i := slices.IndexFunc(flags, func(f review.Flag) bool { return f.Rule == v.rule() })
	if i < 0 {
		return flagPage{}, apierr.NotFound("run %q has no flag %.40q", run.ID, v.rule())
	}
	back := v.Back(ui.Address("/review", "account", run.Account))
	return flagPage{v.flagCard(flags[i], back), v.Relative(back)}, nil
}

func (v Visit) Decide() error {
	run, err := v.run()
	if err != nil {
		return err
	}
	_, err = v.reviews().Decide(v.Ctx(), review.Request{
		Account: run.Account, RunID: run.ID, Rule: v.rule(), Decision: review.State(v.R.PostFormValue("decision")),
		Note: v.Note(), IfVersion: new(v.R.PostFormValue("version")),
	}, v.Who.Name())
	if err == nil {
		v.Redirect(v.Link("/review/flag", "id", run.ID, "rule", string(v.rule()), "saved", "1", "back", v.Params.Get("back")))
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
	page.Card.Note, page.Card.Problem = v.Note(), "Nothing was saved. "+ui.Sentence(refusal.Message)
	if errors.Is(err, review.ErrDecidedMeanwhile) {
		page.Card.Problem += " Read their decision above, and decide again if you mean to replace it."
	}
	ui.Render(v.Visit, templates, refusal.Status, "flag", page.Card.Title, page)
	return nil
}
