package service_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const postReport = "POST " + wire.DeviceReportPath

func (w *world) reportDevice(token, id string, stuck int) {
	w.Helper()
	w.expect(http.StatusNoContent, token, postReport, fmt.Sprintf(`{"deviceId":%q,"pending":0,"stuck":%d}`, id, stuck))
}

// deviceStates follows a list of devices to its end, and spells each as id:state.
func (w *world) deviceStates(target string) string {
	w.Helper()
	var states []string
	for _, page := range w.pages(target) {
		for _, d := range decode[devices.List](w, page).Devices {
			states = append(states, d.DeviceID+":"+string(d.State))
		}
	}
	return strings.Join(states, " ")
}

func TestADevicesLastReportIsListedWithWhatItsTokenSays(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(device, "d1", 0)
	w.expect(http.StatusNoContent, device, postReport, `{"deviceId":"d1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",
		"pending":3,"stuck":2.0,"oldestUnsentAt":1772190131000,"reasons":[{"code":"unknown_product","count":2,"row":"secret"}],
		"account":"other","branch":"south","state":"ok","rows":["secret"]}`)
	w.reads("/v1/devices", `{"devices":[{"deviceId":"d1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",`+
		`"pending":3,"stuck":2,"oldestUnsentAt":"2026-02-27T11:02:11.000Z","reasons":[{"code":"unknown_product","count":2}],`+
		`"account":"acme","branch":"north","sub":"the device","seenAt":"2026-03-10T12:00:00.000Z","clockSkewSeconds":90,"state":"stuck"}]}`)
	w.lacks(w.storedText(), "secret")
	w.reads("/v1/devices?account=other", `{"devices":[]}`)

	w.expect(http.StatusNoContent, device, postReport, `{"deviceId":"d1","name":null,"clock":"0001-01-01T00:00:00Z","pending":0,"stuck":0}`)
	w.has(w.get("/v1/devices"), `"clockSkewSeconds":-63908740800,"state":"ok"`)
	w.lacks(w.get("/v1/devices"), "pos/3.1.0", "reasons")
}

func TestDevicesAreFilteredByStateAndBranch(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(device, "a", 1)
	w.reportDevice("device/acme/south", "b", 0)
	w.now = w.now.Add(devices.SilentAfter)
	w.reportDevice(device, "c", 0)
	same(w, "at 48 hours", w.deviceStates("/v1/devices?limit=1"), "a:stuck b:ok c:ok")
	w.now = w.now.Add(time.Millisecond)
	for query, want := range map[string]string{
		"": "a:stuck b:silent c:ok", "state=stuck": "a:stuck", "state=silent": "b:silent", "state=ok": "c:ok",
		"branch=north": "a:stuck c:ok", "branch=south&state=ok": "",
	} {
		same(w, query, w.deviceStates("/v1/devices?limit=1&"+query), want)
	}
	w.has(w.expect(http.StatusOK, owner, "GET /v1/devices", ""), `"branch":"south"`)
	w.has(w.expect(http.StatusBadRequest, owner, "GET /v1/devices?state=lost", ""), "stuck, silent or ok")
}

func TestAuditorsListStuckDevicesWithoutReadingTheOthers(t *testing.T) {
	w := newWorld(t)
	for _, account := range []string{"acme", "globex", "mended"} {
		w.now = w.now.Add(time.Second)
		w.reportDevice("device/"+account+"/", account+"-1", 2)
	}
	w.reportDevice("device/mended/", "mended-1", 0)
	same(w, "stuck devices", w.deviceStates("/v1/accounts/devices?state=stuck&limit=1"), "acme-1:stuck globex-1:stuck")

	list := func() { w.expect(http.StatusOK, auditor, "GET /v1/accounts/devices", "") }
	before := w.calls(list)
	for i := range 300 {
		w.reportDevice(device, fmt.Sprint("phone-", i), 0)
	}
	same(w, "calls", w.calls(list), before)
	same(w, "pages", len(w.pages("/v1/accounts/devices?limit=2")), 1)
	w.expect(http.StatusBadRequest, auditor, "GET /v1/accounts/devices?state=ok", "")
	w.expect(http.StatusBadRequest, auditor, "GET /v1/accounts/devices?account=acme", "")
}

func TestDeviceRoutesNeedTheirRoles(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(owner, "d", 0)
	for _, refused := range [][2]string{
		{auditor, postReport + "?account=acme"}, {device, "GET /v1/devices"}, {owner, "GET /v1/devices?account=other"},
		{owner, "GET /v1/accounts/devices"}, {device, "DELETE /v1/devices/d"}, {auditor, "DELETE /v1/devices/d?account=acme"},
	} {
		w.expect(http.StatusForbidden, refused[0], refused[1], `{"deviceId":"d","pending":0,"stuck":0}`)
	}
	w.expect(http.StatusNotFound, "owner/other/", "DELETE /v1/devices/d", "")
	same(w, "devices", w.deviceStates("/v1/devices?limit=9"), "d:ok")
}

func TestAnOwnerForgetsADeviceWhateverItsID(t *testing.T) {
	w := newWorld(t)
	longest := strings.Repeat("🧾", wire.MaxReportTextChars)
	for _, id := range []string{"plain", "a|b%7C\n", "..", "a//b?c", "-", longest} {
		w.reportDevice("device/"+longest+"/", id, 1)
		same(w, "listed", w.deviceStates("/v1/accounts/devices?limit=1"), id+":stuck")
		w.expect(http.StatusNoContent, "owner/"+longest+"/south", "DELETE /v1/devices/-?deviceId="+url.QueryEscape(id), "")
		same(w, "items left", len(w.items("device")), 0)
	}
	w.reportDevice(device, "shop/till 1", 0)
	w.expect(http.StatusNoContent, owner, "DELETE /v1/devices/shop%2Ftill%201", "")
	w.has(w.expect(http.StatusNotFound, owner, "DELETE /v1/devices/shop%2Ftill%201", ""), "has no device")
}

func TestABadReportNamesItsFaultAndLeavesTheLastOne(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(device, "d", 1)
	before := w.get("/v1/devices")
	with := func(field string) string { return `{"deviceId":"d","pending":0,"stuck":0,` + field + `}` }
	reasons := slices.Repeat([]string{`{"code":"c","count":1}`}, wire.MaxReportReasons+1)
	for body, want := range map[string]string{
		`[]`:                                    "not a JSON object",
		`{"pending":0,"stuck":0}`:               "deviceId is missing",
		`{"deviceId":"d","stuck":0}`:            "pending is missing",
		`{"deviceId":"d","pending":0}`:          "stuck is missing",
		`{"deviceId":"","pending":0,"stuck":0}`: "1 to 128",
		`{"deviceId":"` + strings.Repeat("x", 129) + `","pending":0,"stuck":0}`: "1 to 128",
		`{"deviceId":"d","pending":-1,"stuck":0}`:                               "pending -1",
		`{"deviceId":"d","pending":0,"stuck":1.5}`:                              "stuck 1.5",
		with(`"stuck":1`): "given twice",
		with(`"name":"` + strings.Repeat("x", 129) + `"`): "at most 128",
		with(`"app":3`):                                        "app 3",
		with(`"clock":"2026-03-01 09:30:00"`):                  "no UTC offset",
		with(`"oldestUnsentAt":"yesterday"`):                   "oldestUnsentAt",
		with(`"reasons":{}`):                                   "a list",
		with(`"reasons":[{"count":1}]`):                        "reasons[0].code is missing",
		with(`"reasons":[` + strings.Join(reasons, ",") + `]`): "at most 20",
		with(`"kinds":[1]`):                                    "kinds[0]",
	} {
		w.has(w.expect(http.StatusBadRequest, device, postReport, body), want)
	}
	w.has(w.expect(http.StatusRequestEntityTooLarge, device, postReport, with(`"x":"`+strings.Repeat("x", wire.MaxReportBytes)+`"`)), "64 KiB")
	w.reads("/v1/devices", before)
}

func TestADamagedDeviceIsNamedAndItsNextReportMendsIt(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(device, "a", 1)
	w.reportDevice(device, "b", 1)
	w.damage(w.items("device|")[0])
	w.has(w.get("/v1/devices"), `"deviceId":"b"`, `"unreadable":["a"]`)
	w.has(w.get("/v1/accounts/devices"), `"deviceId":"b"`, `"unreadable":["a"]`)
	w.reportDevice(device, "a", 0)
	same(w, "devices", w.deviceStates("/v1/devices?limit=9"), "a:ok b:stuck")
}

func TestAReportFromACopyOfAnOutboxIsAnsweredTaken(t *testing.T) {
	w := newWorld(t)
	report := func(status, number int, nonce string, stuck int) string {
		return w.expect(status, device, postReport, fmt.Sprintf(`{"deviceId":"d","number":%d,"nonce":%q,"pending":0,"stuck":%d}`, number, nonce, stuck))
	}
	report(http.StatusNoContent, 6, "first", 1)
	report(http.StatusNoContent, 6, "first", 1)
	w.has(report(http.StatusConflict, 6, "the copy's", 0), `"code":"taken"`)
	report(http.StatusConflict, 5, "late", 0)
	same(w, "the device", w.deviceStates("/v1/devices?limit=9"), "d:stuck")
	report(http.StatusNoContent, 8, "next", 0)
	same(w, "the device", w.deviceStates("/v1/devices?limit=9"), "d:ok")
}

func TestAReportWithNoNameKeepsTheLastOneAndSaysWhatIsUnsentAndDiscarded(t *testing.T) {
	w := newWorld(t)
	const lists = `"unsent":[{"kind":"sale","count":1,"oldestAt":"2026-03-01T09:00:00Z"}],` +
		`"discarded":[{"kind":"sale","count":2,"from":"2026-02-01T09:00:00Z","to":"2026-02-02T09:00:00Z"}]`
	w.expect(http.StatusNoContent, device, postReport, `{"deviceId":"d","name":"till-2","pending":0,"stuck":0}`)
	w.expect(http.StatusNoContent, device, postReport, `{"deviceId":"d","pending":1,"stuck":0,`+lists+`}`)
	w.has(w.get("/v1/devices"), `"name":"till-2"`, lists)
}
