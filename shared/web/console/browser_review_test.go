//go:build browser

package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/tools/browsertest"
)

// inFlag selects within the card of a run that site.flag made.
func inFlag(run, selector string) string {
	return fmt.Sprintf(`[id="flag acme %s events_after_finish"] %s`, run, selector)
}

func noteOn(run string) string {
	return fmt.Sprintf("document.querySelector(%q).value", inFlag(run, "textarea"))
}

func TestANoteStaysWithItsFlagWhenTheListChanges(t *testing.T) {
	s := ct.New(t)
	s.Flag("b", "c")
	tab, url := signIn(s, auth.Admin, "acme")
	tab.Open(url + "/review")
	tab.Type(inFlag("b", "textarea"), "about b")
	tab.Click(inFlag("b", ".evidence"))
	tab.WaitText("#here", "RunFinished")
	s.Flag("a")
	browsertest.Eval[bool](tab, "history.back(), true")
	tab.Wait(noteOn("a") + ` === "" && ` + noteOn("b") + ` === "about b"`)
	tab.Click(inFlag("b", `button[value="confirmed"]`))
	tab.WaitText(inFlag("b", ".answer"), "saved")
	s.Has(s.API("acme", http.MethodGet, "/v1/review?state=confirmed", ""), `"runId":"b"`, "about b")
}

func TestDecidingKeepsThePlaceAndTheOtherNotes(t *testing.T) {
	s := ct.New(t)
	s.Flag(ct.Numbered("run", 20)...)
	tab, url := signIn(s, auth.Admin, "acme")
	tab.Open(url + "/review")
	tab.Type(inFlag("run17", "textarea"), "unfinished")
	tab.Type(inFlag("run16", "textarea"), "harmless")
	top := fmt.Sprintf("Math.round(document.querySelector(%q).getBoundingClientRect().top)", inFlag("run16", "h3"))
	before := browsertest.Eval[int](tab, top)
	tab.Press(kb.Tab + kb.Enter)
	tab.WaitText("#open-count", "19 open flags")
	tab.WaitText(inFlag("run16", ".answer"), "Your decision was saved")
	tab.Wait(fmt.Sprintf(`scrollY > 1000 && %s === %d && %s === "unfinished" && %s === ""`, top, before, noteOn("run17"), noteOn("run16")))
	tab.Click(inFlag("run16", ".evidence"))
	tab.WaitText("h1", "run16")
}

func TestAColleaguesDecisionBringsAWarningEvenAfterAnUpdate(t *testing.T) {
	s := ct.New(t)
	s.Flag("a", "b")
	tab, url := signIn(s, auth.Admin, "acme")
	tab.Tolerate("status of 409")
	tab.Open(url + "/review")
	tab.Type(inFlag("a", "textarea"), "mine")
	s.ColleagueConfirms("a")
	tab.WaitText("#open-count", "1 open flag")
	tab.Click(inFlag("a", `button[value="dismissed"]`))
	tab.WaitText(inFlag("a", ".answer"), "decided this flag after you opened it")
	tab.WaitText(inFlag("a", ".decisions"), "a colleague's")
	tab.Click(inFlag("a", `button[value="dismissed"]`))
	tab.WaitText(inFlag("a", ".decisions"), "mine")
}
