package devices_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const postReport = "POST " + wire.DeviceReportPath

func reportDevice(w *st.World, token, id string, stuck int) {
	w.Helper()
	w.Expect(http.StatusNoContent, token, postReport, fmt.Sprintf(`{"deviceId":%q,"pending":0,"stuck":%d}`, id, stuck))
}

func TestADevicesLastReportIsListedWithWhatItsTokenSays(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Device, "d1", 0)
	w.Expect(http.StatusNoContent, st.Device, postReport, `{"deviceId":"d1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",
		"pending":3,"stuck":2.0,"oldestUnsentAt":1772190131000,"reasons":[{"code":"unknown_product","count":2,"row":"secret"}],
		"account":"other","branch":"south","state":"ok","rows":["secret"]}`)
	w.Reads("/v1/devices", `{"devices":[{"deviceId":"d1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",`+
		`"pending":3,"stuck":2,"oldestUnsentAt":"2026-02-27T11:02:11.000Z","reasons":[{"code":"unknown_product","count":2}],`+
		`"account":"acme","branch":"north","sub":"the device","seenAt":"2026-03-10T12:00:00.000Z","clockSkewSeconds":90,"state":"stuck"}]}`)
	w.Lacks(w.StoredText(), "secret")
	w.Reads("/v1/devices?account=other", `{"devices":[]}`)

	w.Expect(http.StatusNoContent, st.Device, postReport, `{"deviceId":"d1","name":null,"clock":"0001-01-01T00:00:00Z","pending":0,"stuck":0}`)
	w.Has(w.Get("/v1/devices"), `"clockSkewSeconds":-63908740800,"state":"ok"`)
	w.Lacks(w.Get("/v1/devices"), "pos/3.1.0", "reasons")
}

func TestDevicesAreFilteredByStateAndBranch(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Device, "a", 1)
	reportDevice(w, "device/acme/south", "b", 0)
	w.Clock = w.Clock.Add(devices.SilentAfter)
	reportDevice(w, st.Device, "c", 0)
	st.Same(w, "at 48 hours", w.DeviceStates("/v1/devices?limit=1"), "a:stuck b:ok c:ok")
	w.Clock = w.Clock.Add(time.Millisecond)
	for query, want := range map[string]string{
		"": "a:stuck b:silent c:ok", "state=stuck": "a:stuck", "state=silent": "b:silent", "state=ok": "c:ok",
		"branch=north": "a:stuck c:ok", "branch=south&state=ok": "",
	} {
		st.Same(w, query, w.DeviceStates("/v1/devices?limit=1&"+query), want)
	}
	w.Has(w.Expect(http.StatusOK, st.Owner, "GET /v1/devices", ""), `"branch":"south"`)
	w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/devices?state=lost", ""), "stuck, silent or ok")
}

func TestAuditorsListStuckDevicesWithoutReadingTheOthers(t *testing.T) {
	w := st.New(t)
	for _, account := range []string{"acme", "globex", "mended"} {
		w.Clock = w.Clock.Add(time.Second)
		reportDevice(w, "device/"+account+"/", account+"-1", 2)
	}
	reportDevice(w, "device/mended/", "mended-1", 0)
	st.Same(w, "stuck devices", w.DeviceStates("/v1/accounts/devices?state=stuck&limit=1"), "acme-1:stuck globex-1:stuck")

	list := func() { w.Expect(http.StatusOK, st.Auditor, "GET /v1/accounts/devices", "") }
	before := w.Calls(list)
	for i := range 300 {
		reportDevice(w, st.Device, fmt.Sprint("phone-", i), 0)
	}
	st.Same(w, "calls", w.Calls(list), before)
	st.Same(w, "pages", len(w.Pages("/v1/accounts/devices?limit=2")), 1)
	w.Expect(http.StatusBadRequest, st.Auditor, "GET /v1/accounts/devices?state=ok", "")
	w.Expect(http.StatusBadRequest, st.Auditor, "GET /v1/accounts/devices?account=acme", "")
}

func TestDeviceRoutesNeedTheirRoles(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Owner, "d", 0)
	for _, refused := range [][2]string{
		{st.Auditor, postReport + "?account=acme"}, {st.Device, "GET /v1/devices"}, {st.Owner, "GET /v1/devices?account=other"},
		{st.Owner, "GET /v1/accounts/devices"}, {st.Device, "DELETE /v1/devices/d"}, {st.Auditor, "DELETE /v1/devices/d?account=acme"},
	} {
		w.Expect(http.StatusForbidden, refused[0], refused[1], `{"deviceId":"d","pending":0,"stuck":0}`)
	}
	w.Expect(http.StatusNotFound, "owner/other/", "DELETE /v1/devices/d", "")
	st.Same(w, "devices", w.DeviceStates("/v1/devices?limit=9"), "d:ok")
}

func TestAnOwnerForgetsADeviceWhateverItsID(t *testing.T) {
	w := st.New(t)
	longest := strings.Repeat("🧾", wire.MaxReportTextChars)
	for _, id := range []string{"plain", "a|b%7C\n", "..", "a//b?c", "-", longest} {
		reportDevice(w, "device/"+longest+"/", id, 1)
		st.Same(w, "listed", w.DeviceStates("/v1/accounts/devices?limit=1"), id+":stuck")
		w.Expect(http.StatusNoContent, "owner/"+longest+"/south", "DELETE /v1/devices/-?deviceId="+url.QueryEscape(id), "")
		st.Same(w, "items left", len(w.Items("device")), 0)
	}
	reportDevice(w, st.Device, "shop/till 1", 0)
	w.Expect(http.StatusNoContent, st.Owner, "DELETE /v1/devices/shop%2Ftill%201", "")
	w.Has(w.Expect(http.StatusNotFound, st.Owner, "DELETE /v1/devices/shop%2Ftill%201", ""), "has no device")
}

func TestABadReportNamesItsFaultAndLeavesTheLastOne(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Device, "d", 1)
	before := w.Get("/v1/devices")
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
		w.Has(w.Expect(http.StatusBadRequest, st.Device, postReport, body), want)
	}
	w.Has(w.Expect(http.StatusRequestEntityTooLarge, st.Device, postReport, with(`"x":"`+strings.Repeat("x", wire.MaxReportBytes)+`"`)), "64 KiB")
	w.Reads("/v1/devices", before)
}

func TestADamagedDeviceIsNamedAndItsNextReportMendsIt(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Device, "a", 1)
	reportDevice(w, st.Device, "b", 1)
	w.Damage(w.Items("device|")[0])
	w.Has(w.Get("/v1/devices"), `"deviceId":"b"`, `"unreadable":["a"]`)
	w.Has(w.Get("/v1/accounts/devices"), `"deviceId":"b"`, `"unreadable":["a"]`)
	reportDevice(w, st.Device, "a", 0)
	st.Same(w, "devices", w.DeviceStates("/v1/devices?limit=9"), "a:ok b:stuck")
}

func TestAReportFromACopyOfAnOutboxIsAnsweredTaken(t *testing.T) {
	w := st.New(t)
	report := func(status, number int, nonce string, stuck int) string {
		return w.Expect(status, st.Device, postReport, fmt.Sprintf(`{"deviceId":"d","number":%d,"nonce":%q,"pending":0,"stuck":%d}`, number, nonce, stuck))
	}
	report(http.StatusNoContent, 6, "first", 1)
	report(http.StatusNoContent, 6, "first", 1)
	w.Has(report(http.StatusConflict, 6, "the copy's", 0), `"code":"taken"`)
	report(http.StatusConflict, 5, "late", 0)
	st.Same(w, "the device", w.DeviceStates("/v1/devices?limit=9"), "d:stuck")
	report(http.StatusNoContent, 8, "next", 0)
	st.Same(w, "the device", w.DeviceStates("/v1/devices?limit=9"), "d:ok")
}

func TestAReportWithNoNameKeepsTheLastOneAndSaysWhatIsUnsentAndDiscarded(t *testing.T) {
	w := st.New(t)
	const lists = `"unsent":[{"kind":"sale","count":1,"oldestAt":"2026-03-01T09:00:00Z"}],` +
		`"discarded":[{"kind":"sale","count":2,"from":"2026-02-01T09:00:00Z","to":"2026-02-02T09:00:00Z"}]`
	w.Expect(http.StatusNoContent, st.Device, postReport, `{"deviceId":"d","name":"till-2","pending":0,"stuck":0}`)
	w.Expect(http.StatusNoContent, st.Device, postReport, `{"deviceId":"d","pending":1,"stuck":0,`+lists+`}`)
	w.Has(w.Get("/v1/devices"), `"name":"till-2"`, lists)
}
