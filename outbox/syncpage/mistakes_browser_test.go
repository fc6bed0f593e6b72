//go:build browser

package syncpage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/tools/browsertest"
)

func TestWhatWasTypedInTheFormIsKeptWhenItIsEditedAsJSON(t *testing.T) {
	s := newShop(t)
	s.add(outbox.Sale, `{"local_id":"R-1","occurred_at":"03/01/2026","total":125.00,"lines":[{"price":1.50}]}`)
	s.sync()
	tab, _ := s.open()
	tab.Tolerate("status of 422")
	tab.Click("#badge")
	tab.Click(card(1) + "[data-do=amend]")
	tab.Wait(focusIsOn("[data-field=occurred_at]"))
	tab.Fill("[data-field=occurred_at]", "2026-03-01T09:30:00")
	retype(tab, "[data-field=total]", "1,250")
	tab.Click(card(1) + ".as-json")
	tab.WaitText(".field:has([data-field=total])", "could mean 1250 or 1.250")
	retype(tab, "[data-field=total]", "12,50")
	tab.Click(card(1) + ".as-json")
	tab.Wait(focusIsOn("textarea"))
	tab.Screenshot("sync-as-json", 390, 800, browsertest.Light)
	tab.Type(card(1)+"[name=why]", "mistyped"+kb.Enter)
	tab.WaitText("dialog .said", "was corrected")
	s.sync()
	s.wantText(s.office("GET", "/v1/sales", ""), `"total":12.50`, `"price":1.50`, "2026-03-01T09:30:00")
}

func TestAReUploadSaysThatItHasFinishedWhileOtherRowsAreStuck(t *testing.T) {
	s := newShop(t)
	s.record("run-42", 1)
	s.add(outbox.Event, `{"id":"no UUID","runId":"run-42","seq":4}`)
	s.strand(1)
	tab, _ := s.open()
	tab.Click("#to-runs")
	tab.Click("#runs .card a")
	tab.Click("#resend")
	tab.WaitText("#trace .said", "3 events queued again")
	s.sync()
	tab.WaitText("#trace .said", "3 events uploaded again. Left as stuck: 1.")
	tab.Screenshot("sync-reuploaded", 1280, 720, browsertest.Light)
}

func TestADoubleTapOnRetryTouchesNoOtherRow(t *testing.T) {
	s := newShop(t)
	s.strand(3)
	tab, _ := s.open()
	tab.Click("#badge")
	tab.WaitText(card(3)+"h3", "R-3")
	// Both taps bear one time, so that a slow machine makes them no less a double tap.
	browsertest.Eval[bool](tab, `(() => {
		const tap = () => new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1, clientX: 90, clientY: 300 });
		const first = tap();
		window.secondTaps = [tap(), tap()];
		return document.querySelector("dialog [data-do=retry]").dispatchEvent(first);
	})()`)
	tab.WaitText(card(1)+"h3", "R-2")
	for _, button := range []string{"retry", "discard"} {
		browsertest.Eval[bool](tab, fmt.Sprintf(`document.querySelector("dialog [data-do=%s]").dispatchEvent(secondTaps.pop())`, button))
	}
	tab.Type(card(2)+"[data-do=retry]", kb.Enter)
	tab.WaitText("dialog .said", "Sale R-3 is queued again.")
	tab.Wait(isHidden(card(1) + "form"))
	if s.wantCounts(outbox.Counts{Pending: 2, Stuck: 1}); !strings.Contains(tab.Text(card(1)+"h3"), "R-2") {
		t.Error("the second row is gone")
	}
}
