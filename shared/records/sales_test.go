package records_test

import (
	"net/http"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
)

func TestASaleIsKeptWholeAndOnceForItsBranch(t *testing.T) {
	w, receipt := st.New(t), st.Sale("loc-1", `12.50,"cashier":{"n":9007199254740995}`)
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushSales, receipt), `"accepted":["loc-1"]`)
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushSales, st.List("sales", st.Sale("loc-1", `12.5,"lines":null,"cashier":{"n":9007199254740995}`))), `"duplicates":["loc-1"]`)
	w.Has(w.Expect(http.StatusConflict, st.Device, st.PushSales, st.Sale("loc-1", `12.50,"cashier":{"n":9007199254740996}`)), "different content")
	w.Has(w.Expect(http.StatusOK, "device/acme/south", st.PushSales, st.Sale("loc-1", `"-3.10"`)), `"accepted":["loc-1"]`)
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushMovements, st.List("movements", st.Movement("loc-1", "7", "sale"))), `"accepted":["loc-1"]`)

	w.Reads("/v1/sales?branch=north", st.List("sales", receipt))
	w.Reads("/v1/sales?branch=south", st.List("sales", st.Sale("loc-1", `"-3.10"`)))
	w.Expect(http.StatusForbidden, st.Device, st.PushSales+"?branch=south", receipt)
}

func TestATillWriteThatCommitsAndThenFailsIsAccepted(t *testing.T) {
	w := st.New(t)
	w.Failing("transact", 1, true)
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("loc-1", "1")), `"accepted":["loc-1"]`)
	w.Failing("transact", 100, false)
	w.Has(w.Expect(http.StatusServiceUnavailable, st.Device, st.PushSales, st.Sale("loc-2", "1")), `"retry":["loc-2"]`)
}

func TestRecordsAreListedInOrderOfArrival(t *testing.T) {
	w := st.New(t)
	w.Expect(http.StatusOK, st.Device, st.PushSales, st.List("sales", st.Sale("z", "1"), st.Sale("a", "1")))
	w.Clock = w.Clock.Add(time.Minute)
	w.Expect(http.StatusOK, st.Device, st.PushSales, st.List("sales", st.Sale("a", "1"), st.Sale("m", "1")))
	st.Same(w, "the order", st.Values("local_id", w.Pages("/v1/sales?branch=north&limit=2")...), "z a m")
	later := w.Get("/v1/sales?branch=north&since=2026-03-10T12:01:00Z&arrivals=true")
	st.Same(w, "the later ones", st.Values("(?:local_id|received_at)", later), "m 2026-03-10T12:01:00.000Z")
}

func TestOnlyANewMovementNeedsAKnownProduct(t *testing.T) {
	w, early := st.New(t), st.List("movements", st.Movement("early", `"gone"`, "sale"))
	w.Expect(http.StatusOK, st.Device, st.PushMovements, early)
	w.Expect(http.StatusNoContent, st.Owner, "PUT /v1/products", `{"products":[{"product_id":"42","name":"Mug"}]}`)
	w.Expect(http.StatusOK, st.Device, st.PushMovements, early)
	w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("s", `1,"lines":[{"product_id":"gone"}]`))

	mixed := st.List("movements", st.Movement("known", "42", "sale"), st.Movement("unknown", `"43"`, "sale"))
	w.Has(w.Expect(http.StatusUnprocessableEntity, st.Device, st.PushMovements, mixed), `"received":["known"]`, "unknown_product")
	w.Expect(http.StatusNoContent, st.Owner, "PUT /v1/products", `{"products":[{"product_id":43}]}`)
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushMovements, mixed), `"accepted":["unknown"]`)
}

func TestOnlyTheOwnerVoidsAndTheFirstVoidStands(t *testing.T) {
	w, moved := st.New(t), st.List("movements", st.Movement("m", "1", "waste"))
	w.Has(w.Expect(http.StatusUnprocessableEntity, st.Admin, st.PushMovements, st.List("movements", st.Movement("m", "1", "void"))), "void_not_allowed")
	w.Expect(http.StatusNotFound, st.Owner, st.VoidMovement, `{"local_id":"m"}`)
	w.Expect(http.StatusOK, st.Device, st.PushMovements, moved)
	w.Expect(http.StatusOK, st.Owner, st.VoidMovement, `{"local_id":"m","note":"counted twice"}`)
	w.Expect(http.StatusOK, st.Owner, st.VoidMovement, `{"local_id":"m","note":"again"}`)
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushMovements, moved), `"duplicates":["m"]`)
	w.Has(w.Get("/v1/stock-movements?branch=north"), `"reason":"waste","voided":{"by":"the owner","note":"counted twice","at":"2026-03-10T12:00:00.000Z"}}]`)
}

func TestAPushOutlastsOtherTillsOnItsCounters(t *testing.T) {
	w, conflicts := st.New(t), 0
	w.Intercept = func(operation string, call func() error) error {
		if operation == "transact" && conflicts > 0 {
			conflicts--
			return store.ErrStale
		}
		return call()
	}
	conflicts = 6
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("loc-1", "1")), `"accepted":["loc-1"]`)
	conflicts = 100
	w.Has(w.Expect(http.StatusServiceUnavailable, st.Device, st.PushSales, st.Sale("loc-2", "1")), `"retry":["loc-2"]`)
}
