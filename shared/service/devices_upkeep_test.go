package service_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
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
