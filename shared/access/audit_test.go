package access_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
)

func TestARecordNamesTheSubThatFirstSentIt(t *testing.T) {
	w := st.NewSignedWorld(t)
	other := w.Token("till-2", auth.Device, "acme")
	w.Expect(http.StatusOK, w.Till, st.PushSales, st.Sale("early", "1"))
	w.Clock = w.Clock.Add(time.Hour)
	w.Expect(http.StatusOK, w.Till, st.PushSales, st.Sale("refund", `-5000,"received_by":"till-2"`))
	w.Expect(http.StatusOK, other, st.PushSales, st.List("sales", st.Sale("early", "1"), st.Sale("honest", "1")))
	w.Expect(http.StatusOK, w.Token("", auth.Device, "acme"), st.PushSales, st.Sale("nameless", `1,"received_by":"till-2"`))
	w.Expect(http.StatusOK, w.Owner, "POST /v1/sales:void", `{"local_id":"refund","note":"not ours"}`)

	senders := func(query string) (found []string) {
		type sent struct {
			ID string `json:"local_id"`
			By string `json:"received_by"`
		}
		for _, s := range st.Decode[struct{ Sales []sent }](w.World, w.Expect(http.StatusOK, w.Owner, "GET /v1/sales?arrivals=true"+query, "")).Sales {
			found = append(found, s.ID+" "+s.By)
		}
		return found
	}
	st.Same(w.World, "one with no sub", senders("&prefix=n"), []string{"nameless "})
	st.Same(w.World, "one sender's", senders("&received_by=till-1"), []string{"early till-1", "refund till-1"})
	st.Same(w.World, "since a time", senders("&received_by=till-1&since=2026-03-10T12:30:00Z"), []string{"refund till-1"})
	w.Wait(time.Hour)
	w.Has(w.Expect(http.StatusOK, w.Owner, "GET /v1/export/sales", ""), `"received_by":"till-1"`)

	newCode(w)
	w.Expect(http.StatusAccepted, w.Admin, "DELETE /v1/accounts/acme", "")
	w.FinishErasures()
	w.Lacks(w.StoredText(), "till-1", "till-2")
}

func TestTheLogNamesStaffWhoReadOrChangeAnAccount(t *testing.T) {
	w := st.NewSignedWorld(t)
	w.Expect(http.StatusOK, w.Owner, "GET /v1/runs", "")
	w.Lacks(w.Logged.String(), `"sub"`)
	w.Expect(http.StatusOK, w.Auditor, "GET /v1/runs?account=globex", "")
	w.Expect(http.StatusAccepted, w.Admin, "DELETE /v1/accounts/initech", "")
	w.Has(w.Logged.String(), `"account":"globex","sub":"sam"`, `"account":"initech","sub":"root"`)
}
