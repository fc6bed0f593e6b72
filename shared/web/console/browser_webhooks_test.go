//go:build browser

package console_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

func TestGivingANoticeUpKeepsThePlaceAndSaysSo(t *testing.T) {
	s := ct.New(t)
	s.WithDeadReceiver()
	tab, url := signIn(s, auth.Admin, "acme")
	tab.Open(url + "/webhooks")
	const card = ".webhook:nth-of-type(20) "
	tab.Type(card+"textarea", "obsolete")
	tab.Press(kb.Tab + kb.Enter)
	tab.WaitText(card+".answer", "Its tries have ended")
	tab.WaitText(card+".note", "obsolete")
	tab.Wait(`scrollY > 1000`)
}

func TestANoticeThatIsDeliveredWhileItsCardIsInUseStopsSayingRetrying(t *testing.T) {
	s := ct.New(t)
	s.WithDeadReceiver()
	tab, url := signIn(s, auth.Admin, "acme")
	tab.Open(url + "/webhooks")
	const card = ".webhook:first-of-type "
	tab.Click(card + ".choices button")
	tab.WaitText(card+".answer", "It is due now")
	s.SendWebhooks(http.StatusBadGateway)
	tab.WaitText(card, "2 failed attempts")
	tab.Click(card + ".choices button")
	tab.WaitText(card+".answer", "It is due now")
	s.SendWebhooks(http.StatusOK)
	tab.WaitText(card+".badge", "No longer waiting")
	tab.Wait(`!document.querySelector(".webhook:first-of-type form")`)
}

func TestNothingWasSavedGoesOnceTheFormIsSaved(t *testing.T) {
	s := ct.New(t)
	s.WithDeadReceiver()
	tab, url := signIn(s, auth.Admin, "acme")
	tab.Open(url + "/webhooks")
	const card = ".webhook:first-of-type "
	tab.Type(card+"textarea", "obsolete")
	expireSession(tab, url)
	tab.Click(card + ".danger")
	signInAgain(s, tab, auth.Admin, "acme")
	tab.WaitText("#unsaved", "Nothing was saved")
	tab.Wait(`document.querySelector("textarea").value === "obsolete"`)
	tab.Click(card + ".danger")
	tab.WaitText(card+".answer", "Its tries have ended")
	tab.Wait(`!document.getElementById("unsaved")`)
}
