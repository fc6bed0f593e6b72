//go:build browser

package syncpage_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/counterfoil/counterfoil/tools/browsertest"
)

func TestARecordOfADeclaredKindIsShownExplainedAndCorrected(t *testing.T) {
	s := newShop(t)
	reply := func(status int, body string) {
		proxy := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
		s.proxy.Store(&proxy)
		s.sync()
	}
	s.add("site-visit", `{"local_id":"V-1","occurred_at":"`+goodTime+`","site":"<b>Pier 4</b>","passed":false,"photos":[]}`)
	reply(http.StatusNotFound, `{"error":{"code":"unknown_kind","message":"no kind is named site-visit"}}`)
	tab, _ := s.open()
	tab.Click("#badge")
	tab.WaitText(card(1)+"h3", "Site visit V-1")
	tab.WaitText(card(1)+".gist", "site: <b>Pier 4</b> · passed: false")
	tab.WaitText(card(1)+".problem", "does not know this kind of record yet")
	tab.Wait(isHidden("#hold") + " && " + isHidden(card(1)+"[data-do=amend]"))

	reply(http.StatusUnprocessableEntity, `{"received":[],"accepted":[],"duplicates":[],"retry":[],"gaps":[],
		"rejected":[{"id":"V-1","code":"invalid_record","message":"\"passed\" breaks the rule const"}]}`)
	tab.Click(card(1) + "[data-do=amend]")
	tab.Wait(focusIsOn("[data-field=passed]"))
	tab.Screenshot("sync-kind", 390, 900, browsertest.Light)
	retype(tab, "[data-field=passed]", "Yes")
	tab.Type(card(1)+"[name=why]", "ticked the wrong box"+kb.Enter)
	tab.WaitText("dialog .said", "Site visit V-1 was corrected")
	row, err := s.box.Get(s.Context(), 1)
	s.check(err)
	s.wantText(string(row.Body), `"passed":true,"photos":[]`)
}
