package cost

import "testing"

// A change to these changes the bill. Run `make bench ONLY=DeviceReports`, and bring docs/performance.md up to date.
func TestAReportsCallsAndUnitsArePinned(t *testing.T) {
	bill := MeasureReports(t)
	got := [2]string{counts(bill.Routine), counts(bill.Stuck)}
	if want := [2]string{"3 calls, 3 trips, 1 writes, 2 reads", "3 calls, 3 trips, 6 writes, 2 reads"}; got != want {
		t.Errorf("a routine report and one that makes a device stuck take\n%q, want\n%q", got, want)
	}
}
