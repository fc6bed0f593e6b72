package service_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
)

const week = 7 * 24 * time.Hour

func TestADeviceIsForgottenAfterNinetyDaysUnlessItHadUnsentRows(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(device, "stuck", 1)
	w.expect(http.StatusNoContent, device, postReport, `{"deviceId":"pending","pending":1,"stuck":0}`)
	w.reportDevice(device, "returns", 0)
	for i := range 600 { // More than one pass deletes.
		w.reportDevice("device/other/", fmt.Sprint("phone-", i), 0)
	}
	w.wait(devices.ForgetAfter - time.Millisecond)
	same(w, "devices just before", len(w.items("device|")), 603)
	w.reportDevice(device, "returns", 0)

	w.now = w.now.Add(time.Millisecond)
	same(w, "before the janitor comes", w.deviceStates("/v1/devices?limit=9"), "pending:silent returns:ok stuck:stuck")
	same(w, "stuck devices", w.deviceStates("/v1/accounts/devices?limit=9"), "stuck:stuck")
	w.wait(week)
	same(w, "devices stored a week later", len(w.items("device|")), 3)
	same(w, "old devices that a pass still reads", w.calls(func() { w.wait(0) }), idleCalls(t))
}

// idleCalls is how many storage calls a pass makes on an empty service.
func idleCalls(t *testing.T) int {
	w := newWorld(t)
	w.wait(day)
	return w.calls(func() { w.wait(0) })
}

func TestADeviceThatReportsWhileItIsBeingForgottenIsKept(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(device, "d", 0)
	w.now = w.now.Add(devices.ForgetAfter + week)
	w.intercept = func(operation string, call func() error) error {
		if operation == "delete" {
			w.intercept = nil
			w.reportDevice(device, "d", 1)
		}
		return call()
	}
	w.wait(0)
	same(w, "devices", w.deviceStates("/v1/devices?limit=9"), "d:stuck")
}

func TestAnIdlePassMakesNoMoreCallsForMoreDevices(t *testing.T) {
	w := newWorld(t)
	idle := func() int {
		w.wait(day)
		return w.calls(func() { w.wait(0) })
	}
	before := idle()
	for i := range 300 {
		w.reportDevice(device, fmt.Sprint("phone-", i), i%2)
	}
	same(w, "calls", idle(), before)
}

func TestErasingAnAccountTakesItsDevicesAndNobodyElses(t *testing.T) {
	w := newWorld(t)
	w.reportDevice(device, "erased", 1)
	w.reportDevice("device/acme/south", "erased too", 0)
	w.reportDevice("device/acme2/", "neighbour", 1)
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.now = w.now.Add(time.Second)
	w.reportDevice(device, "later", 0)
	w.settle()
	same(w, "the account's devices", w.deviceStates("/v1/devices?limit=9"), "later:silent")
	same(w, "stuck devices", w.deviceStates("/v1/accounts/devices?limit=9"), "neighbour:stuck")
	same(w, "devices stored", len(w.items("device|")), 2)
}

const goldenDevicesPath = "testdata/devices.v1.json"

var recordDevices = flag.Bool("record-devices", false, "write "+goldenDevicesPath+"; a released format's sample must never change")

func TestDevicesOfVersionOneAreReadAndForgotten(t *testing.T) {
	if *recordDevices {
		w := newWorld(t)
		w.expect(http.StatusNoContent, device, postReport, `{"deviceId":"a|1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",
			"pending":3,"stuck":2,"oldestUnsentAt":"2026-02-27T18:02:11+07:00","reasons":[{"code":"unknown_product","count":2}],"kinds":["sale"]}`)
		w.reportDevice(device, "b", 0)
		text, err := json.MarshalIndent(w.items("device|"), "", " ")
		w.must(err)
		w.must(os.WriteFile(goldenDevicesPath, append(text, '\n'), 0o644))
	}
	w := newWorld(t)
	text, err := os.ReadFile(goldenDevicesPath)
	w.must(err)
	for _, item := range decode[[]store.Item](w, string(text)) {
		w.overwrite(item)
	}
	w.reads("/v1/accounts/devices", `{"devices":[{"deviceId":"a|1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",`+
		`"pending":3,"stuck":2,"oldestUnsentAt":"2026-02-27T18:02:11+07:00","reasons":[{"code":"unknown_product","count":2}],"kinds":["sale"],`+
		`"account":"acme","branch":"north","sub":"the device","seenAt":"2026-03-10T12:00:00.000Z","clockSkewSeconds":90,"state":"stuck"}]}`)
	same(w, "devices", w.deviceStates("/v1/devices?limit=9"), "a|1:stuck b:ok")
	tills, err := devices.Store{Deps: service.Janitor(w.Config).Deps}.Tills(t.Context(), "acme")
	w.must(err)
	same(w, "tills in doubt", len(tills.Day("north", began.Add(-day), began).Doubts), 1)
	w.wait(devices.ForgetAfter + week)
	same(w, "devices left", w.deviceStates("/v1/devices?limit=9"), "a|1:stuck")
}
