package service_test

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

const goldenNoticesPath = "testdata/notices.v1.json"

var recordNotices = flag.Bool("record-notices", false, "write "+goldenNoticesPath+"; a released format's sample must never change")

// goldenNotices is a service that was stopped with notices new, failed and given up, and its receiver on hold.
type goldenNotices struct {
	Now                  time.Time
	Items                []store.Item
	Undelivered, GivenUp string
	Sent                 []string
}

func (r *receiver) recordGoldenNotices() {
	r.expect(http.StatusNoContent, admin, "POST /v1/notices:retry", "")
	r.answer = always(http.StatusUnprocessableEntity)
	r.expect(http.StatusOK, device, pushSales, sale("s", "12.50"))
	r.expect(http.StatusAccepted, admin, "POST /v1/notices:test", "")
	r.sendFor(time.Hour)
	r.expect(http.StatusOK, admin, "POST /v1/notices:giveUp", giveUp(r.undelivered().Notices[0], "obsolete"))
	r.store(append(finishedRun("r", "failed"), steps("r", 4, 4)...)...)

	g := goldenNotices{Now: r.now, Undelivered: r.get("/v1/notices"), GivenUp: r.get("/v1/notices/given-up")}
	for _, prefix := range []string{"notices|", "control", "sum|", "sale|"} {
		g.Items = append(g.Items, r.items(prefix)...)
	}
	r.answer = nil
	g.Sent = told(r.sendFor(time.Hour))
	text, err := json.MarshalIndent(g, "", " ")
	r.must(err)
	r.must(os.WriteFile(goldenNoticesPath, append(text, '\n'), 0o644))
}

func TestStoredNoticesOfVersion1AreListedAndDelivered(t *testing.T) {
	if *recordNotices {
		newWorld(t).withWebhooks().recordGoldenNotices()
	}
	r := newWorld(t).withWebhooks()
	text, err := os.ReadFile(goldenNoticesPath)
	r.must(err)
	g := decode[goldenNotices](r.world, string(text))
	r.now = g.Now
	for _, item := range g.Items {
		r.overwrite(item)
	}
	r.has(g.Undelivered, `"attempts":0`, "answered 422", `"hold":`)
	r.reads("/v1/notices", strings.Replace(g.Undelivered, `"device.stuck"`, `"record.received","record.voided","device.stuck"`, 1)) // It takes all types.
	r.reads("/v1/notices/given-up", g.GivenUp)
	same(r.world, "webhooks", told(r.sendFor(time.Hour)), g.Sent)
}

// A receiver keeps the ids that it has handled, so a release must never change them.
func TestWebhookIDsStayAsReleased(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.store(finishedRun("r", "failed")...)
	same(r.world, "the id", r.send()[0].ID, "msg_e155f2b19b9148cc9fb2eee6c9653be0")
}
