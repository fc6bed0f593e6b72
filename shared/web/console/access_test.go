package console_test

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
	"github.com/counterfoil/counterfoil/shared/wire"
)

// asTill makes a request with a device token of acme, and returns its status.
func (s *site) asTill(sub, branch, target, body string) int {
	token, err := s.signer.Sign(auth.Principal{Subject: sub, Role: auth.Device, Account: "acme", Branch: branch}, time.Now().Add(time.Hour))
	s.must(err)
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+token)
	return s.serve(r).Code
}

func (s *site) reportAs(sub, name string) int {
	return s.asTill(sub, "north", wire.DeviceReportPath, fmt.Sprintf(`{"deviceId":%[1]q,"name":%[1]q,"pending":0,"stuck":0}`, name))
}

func (s session) post(status int, target, fields string) *httptest.ResponseRecorder {
	s.Helper()
	reply := s.do(form(target, fields+"&key="+s.formKey()))
	if reply.Code != status {
		s.Fatalf("POST %s: %d, want %d: %s", target, reply.Code, status, reply.Body)
	}
	return reply
}

func TestAnOwnerMakesACodeOnTheDevicesPage(t *testing.T) {
	s := newSite(t)
	owner := s.as(auth.Owner, "acme")
	s.has(owner.page(http.StatusOK, link(owner.page(http.StatusOK, "/devices"), "add-device")), "Make a code")
	s.has(owner.post(http.StatusBadRequest, "/devices/add", "name="+strings.Repeat("n", 65)).Body.String(), "at most 64")
	shown := owner.post(http.StatusOK, "/devices/add", "name="+url.QueryEscape(markup[:40])+"&branch=+south+").Body.String()
	s.lacks(shown, "<img src=x")
	code := regexp.MustCompile(`id="code"[^>]*>(.*?)<`).FindStringSubmatch(shown)[1]
	s.has(s.api("", http.MethodPost, wire.PairPath, `{"code":"`+code+`","deviceId":"d"}`), `"account":"acme","branch":"south"`)

	s.config.Signer = nil
	s.handler = service.Handler(s.config)
	s.has(owner.page(http.StatusOK, "/devices/add"), "Pairing is off")
}

func TestABlockNamesTheDevicesThatShareItsSubAndCanBeLifted(t *testing.T) {
	s := newSite(t)
	s.reportAs(markup, "front till")
	s.reportAs(markup, "back till")
	s.reportAs("own", "bar till")
	owner, target := s.as(auth.Owner, "acme"), "?sub="+url.QueryEscape(markup)
	asking := owner.page(http.StatusOK, "/blocks/add"+target)
	s.has(asking, "This stops 2 devices", "front till", "back till")
	s.lacks(asking, "bar till")
	s.has(owner.post(http.StatusBadRequest, "/blocks/add"+target, "note=+").Body.String(), "Reason must be")
	owner.post(http.StatusSeeOther, "/blocks/add"+target, "note="+url.QueryEscape("stolen "+markup))
	if blocked, other := s.reportAs(markup, "front till"), s.reportAs("own", "bar till"); blocked != http.StatusForbidden || other != http.StatusNoContent {
		t.Errorf("the tills got %d and %d", blocked, other)
	}
	for _, path := range []string{"/devices", "/blocks"} {
		page := owner.page(http.StatusOK, path)
		s.has(page, "Blocked by <bdi>the owner", "stolen ", "Lift the block")
		s.lacks(page+asking, "<img src=x")
	}
	s.lacks(s.as(auth.Auditor, "acme").page(http.StatusOK, "/blocks"), "Lift the block", "Block…")
	owner.post(http.StatusSeeOther, "/blocks/lift"+target, "")
	s.has(owner.page(http.StatusOK, "/blocks"), "Nothing is blocked")
}

func TestOnlyThoseWhoMayPairAndBlockCanInTheConsole(t *testing.T) {
	s := newSite(t)
	for _, target := range []string{"/devices/add?", "/blocks/add?sub=x&", "/blocks/lift?sub=x&"} {
		s.as(auth.Auditor, "acme").post(http.StatusForbidden, target+"account=acme", "note=why")
		s.as(auth.Owner, "other").post(http.StatusForbidden, target+"account=acme", "note=why")
	}
	s.as(auth.Owner, "other").page(http.StatusForbidden, "/devices/sent?sub=x&account=acme")
	s.as(auth.Owner, "acme").post(http.StatusForbidden, "/blocks/add?whole=1", "note=why")
	s.as(auth.Admin, "acme").post(http.StatusBadRequest, "/blocks/add?sub=", "note=why")
	s.has(s.api("acme", http.MethodGet, "/v1/blocks", ""), `"blocks":[]`)
}

func TestAnAdminBlocksAFlaggedAccountWhoseOwnerCanThenOnlySignOut(t *testing.T) {
	s := newSite(t)
	var log bytes.Buffer
	s.config.Log = slog.New(slog.NewJSONHandler(&log, nil))
	s.handler = service.Handler(s.config)
	s.fill()
	admin, owner := s.as(auth.Admin, "staff"), s.as(auth.Owner, "acme")
	key := owner.formKey()
	s.has(admin.page(http.StatusOK, "/accounts"), "blocks?account=acme")
	target := regexp.MustCompile(`class="block-account" href="\.(.*?)"`).FindStringSubmatch(admin.page(http.StatusOK, "/review"))[1]
	admin.post(http.StatusSeeOther, html.UnescapeString(target), "note=abuse")
	s.has(admin.page(http.StatusOK, "/devices?account=acme"), "This whole account is blocked")
	s.has(log.String(), `"sub":"the admin","role":"admin","account":"acme","method":"GET","path":"/devices"`)

	for _, path := range []string{"/", "/usage.csv", "/blocks", "/no-such-page"} {
		s.has(owner.page(http.StatusForbidden, path), "This account is blocked")
	}
	s.has(s.serve(form("/signin", "token="+owner.token)).Body.String(), "This account is blocked")
	if status := owner.do(form("/signout", "key="+key)).Code; status != http.StatusSeeOther {
		t.Errorf("signing out gave %d", status)
	}
}

func TestAllThatOneSenderPushedIsFoundAcrossBranchesKindsAndPages(t *testing.T) {
	s := newSite(t)
	now := began
	s.config.Now = func() time.Time { return now }
	s.handler = service.Handler(s.config)
	s.api("acme", http.MethodPut, "/v1/kinds/inspection", "{}")
	push := func(sub, branch, kind, id string) {
		s.asTill(sub, branch, wire.RecordsPath+"?kind="+kind, `{"records":[{"local_id":"`+id+`","occurred_at":"2020-01-01T00:00:00Z","total":-5000}]}`)
	}
	push("thief", "north", "sale", "id-early")
	now = now.Add(time.Hour)
	for i := range 60 {
		push("thief", "", "sale", fmt.Sprint("id-", i))
	}
	push("thief", "north", "inspection", "id-last")
	push("honest", "north", "sale", "id-honest")

	owner, found := s.as(auth.Owner, "acme"), ""
	first := link(owner.page(http.StatusOK, "/tills/record?branch=north&id=id-early"), "sender")
	for next := first + "&since=2026-03-10T12:30"; next != ""; {
		page := owner.page(http.StatusOK, next)
		found, next = found+page, link(page, "next")
	}
	s.lacks(found, ">id-early<", ">id-honest<")
	if n := strings.Count(found, "<bdi>id-"); n != 61 {
		t.Errorf("%d records are listed, want 61", n)
	}
	s.has(owner.page(http.StatusBadRequest, first+"&since=yesterday"), "is not a time")
}
