package webhooks_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestWithWebhooksOffNoNoticeIsWritten(t *testing.T) {
	w := st.New(t)
	w.Store(st.FinishedRun("r", "failed")...)
	w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("1", "5"))
	w.Wait(60 * st.Day)
	st.Same(w, "notices", len(w.Items("notices")), 0)
	w.Reads("/v1/notices", `{"notices":[],"types":[]}`)
	w.Has(w.Expect(http.StatusConflict, st.Admin, "POST /v1/notices:test", ""), "webhooks_off", "COUNTERFOIL_WEBHOOK_URL")
}

func TestARunIsAnnouncedWhenItsOutcomeAppearsOrChanges(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Rules.Off = []summary.Rule{summary.AfterFinish}
	r.Store(st.Steps("r", 1, 2)...)
	st.Same(r.World, "calls and wake-ups while it runs", len(r.Send())+r.WakeUps, 0)

	r.Store(st.Event("r", 3, wire.RunFinished, `{"status":"succeeded"}`))
	first := r.Send()
	st.Same(r.World, "wake-ups", r.WakeUps, 1)
	st.Same(r.World, "the body", first[0].Body,
		`{"type":"run.finished","timestamp":"2026-03-10T12:00:00.000Z","data":{"account":"acme","run":`+r.Get("/v1/runs/r")+`}}`)

	r.Store(st.FinishedRun("r", "succeeded")...)
	r.Store(st.Event("r", 4, wire.RunFinished, `{"status":"succeeded"}`))
	r.SoundTask("rebuild")
	st.Same(r.World, "calls after a replay, the same outcome and a rebuild", len(r.Send()), 0)

	r.Store(st.Event("r", 5, wire.RunFinished, `{"status":"failed"}`))
	r.Has(r.Send()[0].Body, `"status":"failed"`)
	st.Same(r.World, "distinct ids", len(taken(r)), 2)
	st.Same(r.World, "items left", len(r.Items("notices")), 0)
}

func TestAFlagIsAnnouncedOnceForEachRule(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Rules.MaxSteps = 2
	r.Webhooks.Types = notice.Types{notice.RunFlagged}
	r.Store(st.Steps("r", 1, 5)...)
	r.Store(st.Steps("r", 6, 9)...)
	r.Store(st.Event("r", 0, wire.RunFinished, `{"status":"failed"}`))
	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{
		`run.flagged {"account":"acme","runId":"r","rule":"events_after_finish"}`,
		`run.flagged {"account":"acme","runId":"r","rule":"too_many_steps"}`,
	})
}

func TestManyFlaggedRunsAndTheirNoticesFitTransactions(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Rules.MaxSteps = 1
	var events []string
	for i := range 45 {
		run := fmt.Sprint("r", i)
		events = slices.Concat(events, st.FinishedRun(run, "failed"), st.Steps(run, 4, 5))
	}
	r.Intercept = func(_ string, call func() error) error {
		r.Must(call())
		return nil
	}
	r.Store(events...)
	st.Same(r.World, "an outcome and two flags each", len(r.Send()), 3*45)
}

func TestADeviceIsAnnouncedEachTimeItBecomesStuck(t *testing.T) {
	r := st.New(t).WithWebhooks()
	report := func(stuck int) []st.Webhook {
		r.Clock = r.Clock.Add(time.Minute)
		r.Expect(http.StatusNoContent, st.Device, "POST "+wire.DeviceReportPath, fmt.Sprintf(`{"deviceId":"d","pending":0,"stuck":%d}`, stuck))
		return r.Send()
	}
	calls := report(2)
	listed := strings.TrimSuffix(strings.TrimPrefix(r.Get("/v1/devices"), `{"devices":[`), "]}")
	st.Same(r.World, "webhooks", st.Told(calls), []string{`device.stuck {"account":"acme","device":` + listed + `}`})
	st.Same(r.World, "calls while it stays stuck, and recovers", len(report(3))+len(report(0)), 0)
	report(1)
	st.Same(r.World, "distinct ids", len(taken(r)), 2)
}

func TestAnErasedSubjectGoesAsItsID(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Rules.MaxSteps = 1
	r.Store(append(st.Steps("r", 1, 3), st.Event("r", 4, wire.RunFinished, `{"status":"failed"}`))...)
	r.Expect(http.StatusNoContent, st.Device, "POST "+wire.DeviceReportPath, `{"deviceId":"d","name":"secret","pending":0,"stuck":1}`)
	r.Clock = r.Clock.Add(time.Second)
	r.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	r.Settle()
	r.Lacks(r.StoredText(), "secret")
	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{
		`device.stuck {"account":"acme","device":{"deviceId":"d","erased":true},"erased":true}`,
		`run.finished {"account":"acme","run":{"runId":"r","erased":true},"erased":true}`,
		`run.flagged {"account":"acme","runId":"r","rule":"too_many_steps","erased":true}`,
	})
}

func TestARebuildSwallowsNoNotice(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Store(st.Steps("woken", 1, 2)...)
	r.Store(st.FinishedRun("damaged", "failed")...)
	r.Send()
	r.Damage(r.Items("sum|acme|damaged")[0])
	r.Upload(http.StatusOK, st.FinishedRun("unwoken", "failed")...)
	r.Woken = nil
	r.Must(service.Janitor(r.Config).StartRebuild(t.Context()))

	// Every write of the live summary fails, and then those of the next generation would succeed.
	r.Upload(http.StatusOK, st.FinishedRun("woken", "failed")...)
	r.Failing("transact", 6, false)
	if r.TryDerive() == nil {
		t.Fatal("the live summary was written")
	}
	r.Intercept = nil
	r.SoundTask("rebuild")

	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{
		`run.finished {"account":"acme","run":` + r.Get("/v1/runs/unwoken") + `}`,
		`run.finished {"account":"acme","run":` + r.Get("/v1/runs/woken") + `}`,
	})
	r.Has(r.Get("/v1/runs/damaged"), `"failed"`)
}

func TestADeriverOvertakenByARebuildAnnouncesNothingAgain(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Store(st.FinishedRun("r", "failed")...)
	r.Send()
	r.Upload(http.StatusOK, st.FinishedRun("r", "failed")...)
	r.Intercept = func(_ string, readGenerations func() error) error {
		r.Intercept = nil
		defer r.SoundTask("rebuild")
		return readGenerations()
	}
	r.Derive()
	st.Same(r.World, "calls", len(r.Send()), 0)
}

// announceEverything makes changes that announce themselves. It may be cut off, and repeated as a client would.
func announceEverything(r *st.Receiver) {
	for _, call := range [][3]string{
		{st.Device, "POST " + wire.EventsPath, st.List("events", append(st.FinishedRun("r", "failed"), st.Steps("r", 4, 4)...)...)},
		{st.Device, "POST " + wire.DeviceReportPath, `{"deviceId":"d","pending":0,"stuck":1}`},
	} {
		method, target, _ := strings.Cut(call[1], " ")
		r.Serve(st.Request(call[0], method, target, call[2]))
	}
	_ = r.TryDerive()
	r.Answer = always(http.StatusInternalServerError)
	_, _ = r.Sender.SendDue(r.Context())
	r.Clock, r.Answer = r.Clock.Add(time.Minute), nil
	_, _ = r.Sender.SendDue(r.Context())
}

func TestNoNoticeIsLostToACrashAtAnyCall(t *testing.T) {
	types := func(r *st.Receiver) (all []string) {
		for _, id := range taken(r) {
			all = append(all, r.Got[slices.IndexFunc(r.Got, func(call st.Webhook) bool { return call.ID == id })].Type)
		}
		slices.Sort(all)
		return all
	}
	want := []string{"device.stuck", "run.finished", "run.flagged"}
	clean := st.New(t).WithWebhooks()
	for crashAt := range clean.Calls(func() { announceEverything(clean) }) {
		for _, commits := range []bool{false, true} {
			r, made := st.New(t).WithWebhooks(), 0
			r.Intercept = func(_ string, call func() error) error {
				if made++; made <= crashAt {
					return call()
				}
				if made == crashAt+1 && commits {
					_ = call()
				}
				return st.ErrFault
			}
			announceEverything(r)
			r.Intercept = nil
			announceEverything(r)
			r.SendFor(time.Hour)
			st.Same(r.World, fmt.Sprintf("after a crash at call %d, committed %v: the notices taken", crashAt, commits), types(r), want)
			st.Same(r.World, "items left", len(r.Items("notices")), 0)
		}
	}
}

// A receiver keeps the ids that it has handled, so a release must never change them.
func TestWebhookIDsStayAsReleased(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Store(st.FinishedRun("r", "failed")...)
	st.Same(r.World, "the id", r.Send()[0].ID, "msg_e155f2b19b9148cc9fb2eee6c9653be0")
}

func always(status int) func(st.Webhook) int { return func(st.Webhook) int { return status } }

// taken lists the distinct ids that the receiver has answered with a 2xx.
func taken(r *st.Receiver) []string {
	var ids []string
	for _, call := range r.Got {
		if call.Status/100 == 2 {
			ids = append(ids, call.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
