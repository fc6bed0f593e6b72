package devices_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
)

func TestADeviceIsForgottenAfterNinetyDaysUnlessItHadUnsentRows(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Device, "stuck", 1)
	w.Expect(http.StatusNoContent, st.Device, postReport, `{"deviceId":"pending","pending":1,"stuck":0}`)
	reportDevice(w, st.Device, "returns", 0)
	for i := range 600 { // More than one pass deletes.
		reportDevice(w, "device/other/", fmt.Sprint("phone-", i), 0)
	}
	w.Wait(devices.ForgetAfter - time.Millisecond)
	st.Same(w, "devices just before", len(w.Items("device|")), 603)
	reportDevice(w, st.Device, "returns", 0)

	w.Clock = w.Clock.Add(time.Millisecond)
	st.Same(w, "before the janitor comes", w.DeviceStates("/v1/devices?limit=9"), "pending:silent returns:ok stuck:stuck")
	st.Same(w, "stuck devices", w.DeviceStates("/v1/accounts/devices?limit=9"), "stuck:stuck")
	w.Wait(st.Week)
	st.Same(w, "devices stored a week later", len(w.Items("device|")), 3)
	st.Same(w, "old devices that a pass still reads", w.Calls(func() { w.Wait(0) }), idleCalls(t))
}

// idleCalls is how many storage calls a pass makes on an empty service.
func idleCalls(t *testing.T) int {
	w := st.New(t)
	w.Wait(st.Day)
	return w.Calls(func() { w.Wait(0) })
}

func TestADeviceThatReportsWhileItIsBeingForgottenIsKept(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Device, "d", 0)
	w.Clock = w.Clock.Add(devices.ForgetAfter + st.Week)
	w.Intercept = func(operation string, call func() error) error {
		if operation == "delete" {
			w.Intercept = nil
			reportDevice(w, st.Device, "d", 1)
		}
		return call()
	}
	w.Wait(0)
	st.Same(w, "devices", w.DeviceStates("/v1/devices?limit=9"), "d:stuck")
}

func TestAnIdlePassMakesNoMoreCallsForMoreDevices(t *testing.T) {
	w := st.New(t)
	idle := func() int {
		w.Wait(st.Day)
		return w.Calls(func() { w.Wait(0) })
	}
	before := idle()
	for i := range 300 {
		reportDevice(w, st.Device, fmt.Sprint("phone-", i), i%2)
	}
	st.Same(w, "calls", idle(), before)
}

func TestErasingAnAccountTakesItsDevicesAndNobodyElses(t *testing.T) {
	w := st.New(t)
	reportDevice(w, st.Device, "erased", 1)
	reportDevice(w, "device/acme/south", "erased too", 0)
	reportDevice(w, "device/acme2/", "neighbour", 1)
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.Clock = w.Clock.Add(time.Second)
	reportDevice(w, st.Device, "later", 0)
	w.Settle()
	st.Same(w, "the account's devices", w.DeviceStates("/v1/devices?limit=9"), "later:silent")
	st.Same(w, "stuck devices", w.DeviceStates("/v1/accounts/devices?limit=9"), "neighbour:stuck")
	st.Same(w, "devices stored", len(w.Items("device|")), 2)
}
