package webhooks_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/views"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
)

func TestARecordIsAnnouncedOnceWhenItArrivesAndOnceWhenItIsVoided(t *testing.T) {
	r := st.New(t).WithWebhooks()
	push := func() {
		r.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("s", "12.50"))
		r.Expect(http.StatusOK, st.Device, st.PushMovements, st.List("movements", st.Movement("m", "7", "sale")))
	}
	push()
	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{
		`movement.received {"account":"acme","branch":"north","record":` + st.Movement("m", "7", "sale") + `}`,
		`sale.received {"account":"acme","branch":"north","record":` + st.Sale("s", "12.50") + `}`,
	})

	push()
	r.SoundTask("rebuild")
	st.Same(r.World, "calls after a replay and a rebuild", len(r.Send()), 0)

	var voidedSale, voidedMovement string
	for range 2 {
		r.Clock = r.Clock.Add(time.Second)
		voidedSale = r.Expect(http.StatusOK, st.Owner, "POST /v1/sales:void", `{"local_id":"s","note":"typo"}`)
		voidedMovement = r.Expect(http.StatusOK, st.Owner, "POST /v1/stock-movements:void", `{"local_id":"m","note":"typo"}`)
	}
	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{
		`movement.voided {"account":"acme","branch":"north","record":` + voidedMovement + `,"voided":true}`,
		`sale.voided {"account":"acme","branch":"north","record":` + voidedSale + `,"voided":true}`,
	})
}

func TestAFullPushAnnouncesEachRecordAndAnErasedOneGoesAsItsID(t *testing.T) {
	r := st.New(t).WithWebhooks()
	var movements []string
	for i := range 200 {
		movements = append(movements, st.Movement(fmt.Sprint("m", i), fmt.Sprint(i), "sale"))
	}
	r.Expect(http.StatusOK, "device/acme/", st.PushMovements, st.List("movements", movements...))
	r.Clock = r.Clock.Add(time.Second)
	r.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	r.Settle()
	calls := st.Told(r.Send())
	st.Same(r.World, "calls", len(calls), 200)
	st.Same(r.World, "the first", calls[0], `movement.received {"account":"acme","branch":"","record":{"local_id":"m0","erased":true},"erased":true}`)
}

func TestAFinalMonthIsAnnouncedWithoutAnAccount(t *testing.T) {
	r := st.New(t).WithWebhooks()
	for _, d := range []time.Duration{time.Hour, 25 * st.Day, time.Hour, st.Day} {
		r.Wait(d)
	}
	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{`month.final {"month":"2026-03"}`})
}

func TestAMonthThatHadEndedButWasNotFinalAtAnUpgradeIsAnnounced(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Clock = time.Date(2026, time.April, 1, 12, 0, 0, 0, time.UTC)
	firstRelease := views.Watermark{Through: r.Clock.Add(-st.Day).UnixMilli()}
	r.Must(views.WatermarkFormat.Put(r.Context(), r.MemTable, views.SettledKey, firstRelease, store.Absent))
	r.Wait(0)
	st.Same(r.World, "calls at the upgrade", len(r.Send()), 0)
	r.Wait(st.Day)
	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{`month.final {"month":"2026-03"}`})
}
