//go:build browser

package console_test

import (
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/tools/browsertest"
)

func TestAnOwnerSeesATillMendedAndForgetsARetiredOne(t *testing.T) {
	s := ct.New(t)
	s.FillDevices()
	tab, url := signIn(s, auth.Owner, "acme")
	tab.Open(url + "/devices")
	tab.WaitText(".device", "not in the catalogue")
	tab.Screenshot("devices-desktop", 1280, 800, browsertest.Light)

	tab.Click(`.device:has(.badge.waiting) summary`)
	tab.Screenshot("devices-phone", 390, 1100, browsertest.Dark)
	tab.Click(`details[open] button`)
	tab.Wait(`document.querySelectorAll(".device").length === 2`)

	s.ReportAgo(0, "acme", "north", `{"deviceId":"z","name":"till-2","pending":0,"stuck":0}`)
	tab.Wait(`document.querySelectorAll(".device .badge.succeeded").length === 2`)
}
