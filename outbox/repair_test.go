package outbox_test

import (
	"fmt"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

func TestGapsSendConfirmedRowsAgainAndNoOthers(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Event, event("r", 1, "{}"), event("r", 2, "1"), event("r", 3, "1"), event("r", 4, "1"), event("r", 5, "{}"))
	d.sync()
	ok(d.box.MarkSent(t.Context(), d.row(eventID(3)).Key, "why"))
	ok(d.box.Discard(t.Context(), d.row(eventID(4)).Key, "why"))
	d.serve(emptyTable.Copy()) // Restored from an empty backup.
	d.add(outbox.Event, event("r", 6, "{}"))
	if report := d.sync(); report.Repaired != 2 {
		t.Errorf("report = %+v", report)
	}
	d.wantHeld("/v1/runs/r/events", 3)
	d.wantHistory(eventID(1), outbox.ActionSent, outbox.ActionRepair, outbox.ActionSent)
	d.wantHistory(eventID(2), outbox.ActionRejected)
}

func TestAGapThatNeverClosesIsRepairedThreeTimesAndThenShows(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Event, event("r", 1, "{}"))
	d.network = answer(200, fmt.Sprintf(
		`{"received":[%q],"accepted":[],"duplicates":[],"rejected":[],"retry":[],"gaps":[{"runId":"r","missing":[[0,999999999999]]}]}`, eventID(1)))
	d.sync()
	if d.uploads() != 4 {
		t.Errorf("%d uploads", d.uploads())
	}
	if row := d.row(eventID(1)); row.State != outbox.Stuck || row.Code != "lost_by_service" || !row.MayBeHeld {
		t.Errorf("row = %+v", row)
	}
}
