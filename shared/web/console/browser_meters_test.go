//go:build browser

package console_test

import (
	"fmt"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

func TestAnAuditorRegroupsAMeterAndDownloadsItForAllAccounts(t *testing.T) {
	s := ct.New(t)
	s.Declare("tokens", fmt.Sprintf(ct.TokensMeter, ""))
	s.SpendTokens()
	s.Counted()
	tab, _ := signIn(s, auth.Auditor, "acme")
	tab.Click(`nav a[href^="./meters"]`)
	tab.Click(".meters a")
	tab.WaitText(".lead", "6,207.5")
	tab.Click(`[value="payload.model"]`)
	tab.Click(`[value="type"]`)
	tab.Fill(`[name="accounts"]`, "all")
	tab.Fill(`[name="window"]`, "month")
	tab.Click("#show")
	tab.WaitText("#region", "2 groups")
	s.Has(tab.Download("#csv", "accounts-tokens-2026-02-09-to-2026-03-10.csv"), "\nacme,2026-03,4,6207.5,1,", "\nglobex,2026-03,1,9000,0,")
}
