package devices_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

var deviceHeading = regexp.MustCompile(`<h3><bdi>(.{0,8}).*</bdi> <span class="badge \w+">(\w+)`)

func devicesShownAre(s ct.Session, target, want string) {
	s.Helper()
	var shown []string
	for _, match := range deviceHeading.FindAllStringSubmatch(s.Page(http.StatusOK, target), -1) {
		shown = append(shown, match[1]+":"+match[2])
	}
	if got := strings.Join(shown, " "); got != want {
		s.Errorf("%s shows %q, want %q", target, got, want)
	}
}

func TestTheDevicesPageListsTheStuckAndTheSilentFirstInPlainWords(t *testing.T) {
	s := ct.New(t)
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/devices"), "No device has reported")
	s.FillDevices()
	devicesShownAre(owner, "/devices", "till-2:Stuck 6f1c2a0e:Silent till-1:OK")
	devicesShownAre(owner, "/devices?branch=north&state=ok", "till-1:OK")
	page := owner.Page(http.StatusOK, "/devices")
	// The oldest row is 27 hours old once the clock's two hours are allowed for.
	s.Has(page, "not in the catalogue", "of_a_later_version", "pos/2.9.4", "Its clock is 2 h behind", "The oldest is 1 d 3 h old", "5 min ago", "Silent 1")
	s.Lacks(page, "ahead", "globex", "all accounts")
}

func TestAuditorsSeeTheStuckDevicesOfAllAccounts(t *testing.T) {
	s := ct.New(t)
	s.FillDevices()
	auditor := s.As(auth.Auditor, "")
	devicesShownAre(auditor, "/devices", "van:Stuck till-2:Stuck")
	devicesShownAre(auditor, "/devices/stuck?account=acme", "van:Stuck till-2:Stuck")
	devicesShownAre(auditor, "/devices?account=globex", "van:Stuck")
	s.Lacks(auditor.Page(http.StatusOK, "/devices"), "Forget")
	s.As(auth.Owner, "acme").Page(http.StatusForbidden, "/devices/stuck")
}

func TestOnlyTheAccountsOwnerForgetsADeviceInTheConsole(t *testing.T) {
	s := ct.New(t)
	s.FillDevices()
	owner := s.As(auth.Owner, "acme")
	for _, c := range []struct {
		who    ct.Session
		status int
	}{{s.As(auth.Auditor, "acme"), http.StatusForbidden}, {s.As(auth.Owner, "globex"), http.StatusForbidden}, {owner, http.StatusSeeOther}} {
		if reply := c.who.Do(ct.Form("/devices/forget?id=z&account=acme", "key="+c.who.FormKey())); reply.Code != c.status {
			t.Fatalf("forgetting answers %d, want %d", reply.Code, c.status)
		}
	}
	devicesShownAre(owner, "/devices", "6f1c2a0e:Silent till-1:OK")
}

func TestAStuckDeviceIsOnTheFirstPageOfMany(t *testing.T) {
	s := ct.New(t)
	for i := range 52 {
		s.ReportAgo(0, "acme", "", fmt.Sprintf(`{"deviceId":"phone-%02d","pending":0,"stuck":%d}`, i, i/51))
	}
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/devices"), "phone-51", "cursor=50")
	devicesShownAre(owner, "/devices?cursor=50", "phone-49:OK phone-50:OK")
	owner.Page(http.StatusBadRequest, "/devices?cursor=-1")
}

func TestAReportsTextStaysText(t *testing.T) {
	s := ct.New(t)
	s.ReportAgo(0, ct.Markup, ct.Markup, fmt.Sprintf(`{"deviceId":%[1]q,"name":%[1]q,"app":%[1]q,"pending":0,"stuck":1,"reasons":[{"code":%.64[1]q,"count":1}]}`, ct.Markup))
	for _, target := range []string{"/devices", "/devices/stuck", "/devices?branch=" + url.QueryEscape(ct.Markup)} {
		page := s.As(auth.Admin, ct.Markup).Page(http.StatusOK, target)
		s.Has(page, "&lt;img src=x")
		s.Lacks(page, "<img src=x", "<script>alert")
	}
}
