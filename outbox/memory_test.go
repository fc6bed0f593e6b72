package outbox_test

import (
	"flag"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
)

var writeMemorySample = flag.String("write-memory-golden", "", "write testdata/NAME.db, the sample of a new version of the uploader's state")

const sampleDeviceID = "8a41befc-a788-458f-809a-738e35bd4d0f"

// fillMemorySample leaves a mark, a report, a row whose reply was lost, a refused one, and a Retry-After.
func fillMemorySample(d *device) {
	d.add(outbox.Sale, sale("sent"))
	d.sync()
	d.add(outbox.Sale, sale("lost"))
	d.network = loseReply
	d.sync()
	d.add(outbox.Sale, sale("refused"))
	d.network = ownError(403, "forbidden")
	d.step()
	d.now = d.now.Add(time.Second)
	d.step()
	d.network = answer(429, "", "Retry-After", "600")
	d.sync()
}

func TestEveryVersionOfTheUploadersStateIsUnderstood(t *testing.T) {
	if *writeMemorySample != "" {
		d := newDevice(t)
		d.reports = true
		d.start(outbox.Options{})
		fillMemorySample(d)
		ok(d.box.Exec(`UPDATE uploader SET device_id = ?`, sampleDeviceID))
		ok(d.box.Exec(`VACUUM INTO ?`, "testdata/"+*writeMemorySample+".db"))
	}
	for _, name := range []string{"memory-v1", "memory-v2"} {
		t.Run(name, func(t *testing.T) {
			d := newDevice(t)
			d.reports, d.now = true, d.now.Add(time.Minute)
			d.openSample(name, outbox.Options{})
			reports := d.deliveredReports()
			if next := d.step().Next; next != 601*time.Second {
				t.Errorf("the hold has %v left", next)
			}
			if lost := d.row("lost"); !lost.MayBeHeld {
				t.Errorf("row = %+v", lost)
			}
			d.wantRequests(0)
			d.pass(time.Hour)
			d.wantHeld("/v1/sales", 3) // This service lacks the row that was sent.
			if len(*reports) != 1 || (*reports)[0].DeviceID != sampleDeviceID {
				t.Errorf("reports = %+v", *reports)
			}
		})
	}
}

func TestADamagedMemoryLosesNoRow(t *testing.T) {
	for _, state := range []string{"{", `{"version":99}`} {
		d := newDevice(t)
		d.add(outbox.Sale, sale("a"))
		d.sync()
		d.add(outbox.Sale, sale("b"))
		ok(d.box.Exec(`UPDATE uploader SET state = ?`, state))
		d.serve(emptyTable.Copy())
		d.step()
		d.wantHeld("/v1/sales", 2)
	}
}
