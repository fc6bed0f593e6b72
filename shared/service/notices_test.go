package service_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestWithWebhooksOffNoNoticeIsWritten(t *testing.T) {
	w := newWorld(t)
	w.store(finishedRun("r", "failed")...)
	w.expect(http.StatusOK, device, pushSales, sale("1", "5"))
	w.wait(60 * day)
	same(w, "notices", len(w.items("notices")), 0)
	w.reads("/v1/notices", `{"notices":[],"types":[]}`)
	w.has(w.expect(http.StatusConflict, admin, "POST /v1/notices:test", ""), "webhooks_off", "COUNTERFOIL_WEBHOOK_URL")
}

func TestARunIsAnnouncedWhenItsOutcomeAppearsOrChanges(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.Rules.Off = []summary.Rule{summary.AfterFinish}
	r.store(steps("r", 1, 2)...)
	same(r.world, "calls and wake-ups while it runs", len(r.send())+r.wakeUps, 0)

	r.store(event("r", 3, wire.RunFinished, `{"status":"succeeded"}`))
	first := r.send()
	same(r.world, "wake-ups", r.wakeUps, 1)
	same(r.world, "the body", first[0].Body,
		`{"type":"run.finished","timestamp":"2026-03-10T12:00:00.000Z","data":{"account":"acme","run":`+r.get("/v1/runs/r")+`}}`)

	r.store(finishedRun("r", "succeeded")...)
	r.store(event("r", 4, wire.RunFinished, `{"status":"succeeded"}`))
	r.soundTask("rebuild")
	same(r.world, "calls after a replay, the same outcome and a rebuild", len(r.send()), 0)

	r.store(event("r", 5, wire.RunFinished, `{"status":"failed"}`))
	r.has(r.send()[0].Body, `"status":"failed"`)
	same(r.world, "distinct ids", len(r.taken()), 2)
	same(r.world, "items left", len(r.items("notices")), 0)
}

func TestAFlagIsAnnouncedOnceForEachRule(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.Rules.MaxSteps = 2
	r.Webhooks.Types = notice.Types{notice.RunFlagged}
	r.store(steps("r", 1, 5)...)
	r.store(steps("r", 6, 9)...)
	r.store(event("r", 0, wire.RunFinished, `{"status":"failed"}`))
	same(r.world, "webhooks", told(r.send()), []string{
		`run.flagged {"account":"acme","runId":"r","rule":"events_after_finish"}`,
		`run.flagged {"account":"acme","runId":"r","rule":"too_many_steps"}`,
	})
}

func TestManyFlaggedRunsAndTheirNoticesFitTransactions(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.Rules.MaxSteps = 1
	var events []string
	for i := range 45 {
		run := fmt.Sprint("r", i)
		events = slices.Concat(events, finishedRun(run, "failed"), steps(run, 4, 5))
	}
	r.intercept = func(_ string, call func() error) error {
		r.must(call())
		return nil
	}
	r.store(events...)
	same(r.world, "an outcome and two flags each", len(r.send()), 3*45)
}

func TestADeviceIsAnnouncedEachTimeItBecomesStuck(t *testing.T) {
	r := newWorld(t).withWebhooks()
	report := func(stuck int) []webhook {
		r.now = r.now.Add(time.Minute)
		r.expect(http.StatusNoContent, device, "POST "+wire.DeviceReportPath, fmt.Sprintf(`{"deviceId":"d","pending":0,"stuck":%d}`, stuck))
		return r.send()
	}
	calls := report(2)
	listed := strings.TrimSuffix(strings.TrimPrefix(r.get("/v1/devices"), `{"devices":[`), "]}")
	same(r.world, "webhooks", told(calls), []string{`device.stuck {"account":"acme","device":` + listed + `}`})
	same(r.world, "calls while it stays stuck, and recovers", len(report(3))+len(report(0)), 0)
	report(1)
	same(r.world, "distinct ids", len(r.taken()), 2)
}

func TestAnErasedSubjectGoesAsItsID(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.Rules.MaxSteps = 1
	r.store(append(steps("r", 1, 3), event("r", 4, wire.RunFinished, `{"status":"failed"}`))...)
	r.expect(http.StatusNoContent, device, "POST "+wire.DeviceReportPath, `{"deviceId":"d","name":"secret","pending":0,"stuck":1}`)
	r.now = r.now.Add(time.Second)
	r.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	r.settle()
	r.lacks(r.storedText(), "secret")
	same(r.world, "webhooks", told(r.send()), []string{
		`device.stuck {"account":"acme","device":{"deviceId":"d","erased":true},"erased":true}`,
		`run.finished {"account":"acme","run":{"runId":"r","erased":true},"erased":true}`,
		`run.flagged {"account":"acme","runId":"r","rule":"too_many_steps","erased":true}`,
	})
}

func TestARebuildSwallowsNoNotice(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.store(steps("woken", 1, 2)...)
	r.store(finishedRun("damaged", "failed")...)
	r.send()
	r.damage(r.items("sum|acme|damaged")[0])
	r.upload(http.StatusOK, finishedRun("unwoken", "failed")...)
	r.woken = nil
	r.must(service.Janitor(r.Config).StartRebuild(t.Context()))

	// Every write of the live summary fails, and then those of the next generation would succeed.
	r.upload(http.StatusOK, finishedRun("woken", "failed")...)
	r.failing("transact", 6, false)
	if r.tryDerive() == nil {
		t.Fatal("the live summary was written")
	}
	r.intercept = nil
	r.soundTask("rebuild")

	same(r.world, "webhooks", told(r.send()), []string{
		`run.finished {"account":"acme","run":` + r.get("/v1/runs/unwoken") + `}`,
		`run.finished {"account":"acme","run":` + r.get("/v1/runs/woken") + `}`,
	})
	r.has(r.get("/v1/runs/damaged"), `"failed"`)
}

func TestADeriverOvertakenByARebuildAnnouncesNothingAgain(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.store(finishedRun("r", "failed")...)
	r.send()
	r.upload(http.StatusOK, finishedRun("r", "failed")...)
	r.intercept = func(_ string, readGenerations func() error) error {
		r.intercept = nil
		defer r.soundTask("rebuild")
		return readGenerations()
	}
	r.derive()
	same(r.world, "calls", len(r.send()), 0)
}

// announceEverything makes changes that announce themselves. It may be cut off, and repeated as a client would.
func (r *receiver) announceEverything() {
	for _, call := range [][3]string{
		{device, "POST " + wire.EventsPath, list("events", append(finishedRun("r", "failed"), steps("r", 4, 4)...)...)},
		{device, "POST " + wire.DeviceReportPath, `{"deviceId":"d","pending":0,"stuck":1}`},
	} {
		method, target, _ := strings.Cut(call[1], " ")
		r.serve(request(call[0], method, target, call[2]))
	}
	_ = r.tryDerive()
	r.answer = always(http.StatusInternalServerError)
	_, _ = r.sender.SendDue(r.Context())
	r.now, r.answer = r.now.Add(time.Minute), nil
	_, _ = r.sender.SendDue(r.Context())
}

func TestNoNoticeIsLostToACrashAtAnyCall(t *testing.T) {
	types := func(r *receiver) (all []string) {
		for _, id := range r.taken() {
			all = append(all, r.got[slices.IndexFunc(r.got, func(call webhook) bool { return call.ID == id })].Type)
		}
		slices.Sort(all)
		return all
	}
	want := []string{"device.stuck", "run.finished", "run.flagged"}
	clean := newWorld(t).withWebhooks()
	for crashAt := range clean.calls(clean.announceEverything) {
		for _, commits := range []bool{false, true} {
			r, made := newWorld(t).withWebhooks(), 0
			r.intercept = func(_ string, call func() error) error {
				if made++; made <= crashAt {
					return call()
				}
				if made == crashAt+1 && commits {
					_ = call()
				}
				return errFault
			}
			r.announceEverything()
			r.intercept = nil
			r.announceEverything()
			r.sendFor(time.Hour)
			same(r.world, fmt.Sprintf("after a crash at call %d, committed %v: the notices taken", crashAt, commits), types(r), want)
			same(r.world, "items left", len(r.items("notices")), 0)
		}
	}
}

// A receiver keeps the ids that it has handled, so a release must never change them.
func TestWebhookIDsStayAsReleased(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.store(finishedRun("r", "failed")...)
	same(r.world, "the id", r.send()[0].ID, "msg_e155f2b19b9148cc9fb2eee6c9653be0")
}
