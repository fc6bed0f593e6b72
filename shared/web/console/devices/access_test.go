package devices_test

import (
	"bytes"
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// asTill makes a request with a device token of acme, and returns its status.
func asTill(s *ct.Site, sub, branch, target, body string) int {
	token, err := s.Signer.Sign(auth.Principal{Subject: sub, Role: auth.Device, Account: "acme", Branch: branch}, time.Now().Add(time.Hour))
	s.Must(err)
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+token)
	return s.Serve(r).Code
}

func reportAs(s *ct.Site, sub, name string) int {
	return asTill(s, sub, "north", wire.DeviceReportPath, fmt.Sprintf(`{"deviceId":%[1]q,"name":%[1]q,"pending":0,"stuck":0}`, name))
}

func post(s ct.Session, status int, target, fields string) *httptest.ResponseRecorder {
	s.Helper()
	reply := s.Do(ct.Form(target, fields+"&key="+s.FormKey()))
	if reply.Code != status {
		s.Fatalf("POST %s: %d, want %d: %s", target, reply.Code, status, reply.Body)
	}
	return reply
}

func TestAnOwnerMakesACodeOnTheDevicesPage(t *testing.T) {
	s := ct.New(t)
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, ct.Link(owner.Page(http.StatusOK, "/devices"), "add-device")), "Make a code")
	s.Has(post(owner, http.StatusBadRequest, "/devices/add", "name="+strings.Repeat("n", 65)).Body.String(), "at most 64")
	shown := post(owner, http.StatusOK, "/devices/add", "name="+url.QueryEscape(ct.Markup[:40])+"&branch=+south+").Body.String()
	s.Lacks(shown, "<img src=x")
	code := regexp.MustCompile(`id="code"[^>]*>(.*?)<`).FindStringSubmatch(shown)[1]
	s.Has(s.API("", http.MethodPost, wire.PairPath, `{"code":"`+code+`","deviceId":"d"}`), `"account":"acme","branch":"south"`)

	s.Config.Signer = nil
	s.Handler = service.Handler(s.Config)
	s.Has(owner.Page(http.StatusOK, "/devices/add"), "Pairing is off")
}

func TestABlockNamesTheDevicesThatShareItsSubAndCanBeLifted(t *testing.T) {
	s := ct.New(t)
	reportAs(s, ct.Markup, "front till")
	reportAs(s, ct.Markup, "back till")
	reportAs(s, "own", "bar till")
	owner, target := s.As(auth.Owner, "acme"), "?sub="+url.QueryEscape(ct.Markup)
	asking := owner.Page(http.StatusOK, "/blocks/add"+target)
	s.Has(asking, "This stops 2 devices", "front till", "back till")
	s.Lacks(asking, "bar till")
	s.Has(post(owner, http.StatusBadRequest, "/blocks/add"+target, "note=+").Body.String(), "Reason must be")
	post(owner, http.StatusSeeOther, "/blocks/add"+target, "note="+url.QueryEscape("stolen "+ct.Markup))
	if blocked, other := reportAs(s, ct.Markup, "front till"), reportAs(s, "own", "bar till"); blocked != http.StatusForbidden || other != http.StatusNoContent {
		t.Errorf("the tills got %d and %d", blocked, other)
	}
	for _, path := range []string{"/devices", "/blocks"} {
		page := owner.Page(http.StatusOK, path)
		s.Has(page, "Blocked by <bdi>the owner", "stolen ", "Lift the block")
		s.Lacks(page+asking, "<img src=x")
	}
	s.Lacks(s.As(auth.Auditor, "acme").Page(http.StatusOK, "/blocks"), "Lift the block", "Block…")
	post(owner, http.StatusSeeOther, "/blocks/lift"+target, "")
	s.Has(owner.Page(http.StatusOK, "/blocks"), "Nothing is blocked")
}

func TestAnAdminIsToldThatABlockOfStaffHoldsInEveryAccount(t *testing.T) {
	s := ct.New(t)
	s.Has(s.As(auth.Admin, "acme").Page(http.StatusOK, "/blocks/add?sub=sam"), "refused in every account")
	s.Lacks(s.As(auth.Owner, "acme").Page(http.StatusOK, "/blocks/add?sub=sam"), "every account")
}

func TestOnlyThoseWhoMayPairAndBlockCanInTheConsole(t *testing.T) {
	s := ct.New(t)
	for _, target := range []string{"/devices/add?", "/blocks/add?sub=x&", "/blocks/lift?sub=x&"} {
		post(s.As(auth.Auditor, "acme"), http.StatusForbidden, target+"account=acme", "note=why")
		post(s.As(auth.Owner, "other"), http.StatusForbidden, target+"account=acme", "note=why")
	}
	s.As(auth.Owner, "other").Page(http.StatusForbidden, "/devices/sent?sub=x&account=acme")
	post(s.As(auth.Owner, "acme"), http.StatusForbidden, "/blocks/add?whole=1", "note=why")
	post(s.As(auth.Admin, "acme"), http.StatusBadRequest, "/blocks/add?sub=", "note=why")
	s.Has(s.API("acme", http.MethodGet, "/v1/blocks", ""), `"blocks":[]`)
}

func TestAnAdminBlocksAFlaggedAccountWhoseOwnerCanThenOnlySignOut(t *testing.T) {
	s := ct.New(t)
	var log bytes.Buffer
	s.Config.Log = slog.New(slog.NewJSONHandler(&log, nil))
	s.Handler = service.Handler(s.Config)
	s.Fill()
	admin, owner := s.As(auth.Admin, "staff"), s.As(auth.Owner, "acme")
	key := owner.FormKey()
	s.Has(admin.Page(http.StatusOK, "/accounts"), "blocks?account=acme")
	target := regexp.MustCompile(`class="block-account" href="\.(.*?)"`).FindStringSubmatch(admin.Page(http.StatusOK, "/review"))[1]
	post(admin, http.StatusSeeOther, html.UnescapeString(target), "note=abuse")
	s.Has(admin.Page(http.StatusOK, "/devices?account=acme"), "This whole account is blocked")
	s.Has(log.String(), `"sub":"the admin","role":"admin","account":"acme","method":"GET","path":"/devices"`)

	for _, path := range []string{"/", "/usage.csv", "/blocks", "/no-such-page"} {
		s.Has(owner.Page(http.StatusForbidden, path), "This account is blocked")
	}
	s.Has(s.Serve(ct.Form("/signin", "token="+owner.Token)).Body.String(), "This account is blocked")
	if status := owner.Do(ct.Form("/signout", "key="+key)).Code; status != http.StatusSeeOther {
		t.Errorf("signing out gave %d", status)
	}
}

func TestAllThatOneSenderPushedIsFoundAcrossBranchesKindsAndPages(t *testing.T) {
	s := ct.New(t)
	now := ct.Began
	s.Config.Now = func() time.Time { return now }
	s.Handler = service.Handler(s.Config)
	s.API("acme", http.MethodPut, "/v1/kinds/inspection", "{}")
	push := func(sub, branch, kind, id string) {
		asTill(s, sub, branch, wire.RecordsPath+"?kind="+kind, `{"records":[{"local_id":"`+id+`","occurred_at":"2020-01-01T00:00:00Z","total":-5000}]}`)
	}
	push("thief", "north", "sale", "id-early")
	now = now.Add(time.Hour)
	for i := range 60 {
		push("thief", "", "sale", fmt.Sprint("id-", i))
	}
	push("thief", "north", "inspection", "id-last")
	push("honest", "north", "sale", "id-honest")

	owner, found := s.As(auth.Owner, "acme"), ""
	first := ct.Link(owner.Page(http.StatusOK, "/tills/record?branch=north&id=id-early"), "sender")
	for next := first + "&since=2026-03-10T12:30"; next != ""; {
		page := owner.Page(http.StatusOK, next)
		found, next = found+page, ct.Link(page, "next")
	}
	s.Lacks(found, ">id-early<", ">id-honest<")
	if n := strings.Count(found, "<bdi>id-"); n != 61 {
		t.Errorf("%d records are listed, want 61", n)
	}
	s.Has(owner.Page(http.StatusBadRequest, first+"&since=yesterday"), "is not a time")
}
