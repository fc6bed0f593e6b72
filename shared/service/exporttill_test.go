package service_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

const exportAllSales = "/v1/accounts/export/sales?"

// exportedRecords names the records of all pages as account/branch/id, and their damage as it is reported.
func (w *world) exportedRecords(target string) (names []string) {
	w.Helper()
	for _, text := range w.pages(target) {
		page := decode[struct {
			Damaged []string
			Records []struct {
				Account, Branch string
				Record          struct {
					ID string `json:"local_id"`
				}
			}
		}](w, text)
		for _, r := range page.Records {
			names = append(names, r.Account+"/"+r.Branch+"/"+r.Record.ID)
		}
		names = append(names, page.Damaged...)
	}
	return names
}

func TestTillRecordsAreExportedFromEveryBranchByArrival(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("𝓍", 128)
	for _, id := range []string{"1", "2"} {
		for _, place := range []string{"acme/", "acme/a|b", "acme/north", long + "/" + long} {
			w.sell("device/"+place, sale(id, "5"))
		}
		w.now = w.now.Add(time.Hour)
	}
	w.move(device, movement("m", `"p"`, "sale"))
	w.wait(2 * day)
	w.wait(2 * day)
	ours := []string{"acme//1", "acme//2", "acme/a|b/1", "acme/a|b/2", "acme/north/1", "acme/north/2"}
	for limit := 1; limit <= 3; limit++ {
		page := fmt.Sprint("limit=", limit)
		same(w, "one account", w.exportedRecords("/v1/export/sales?"+page), ours)
		same(w, "all accounts", w.exportedRecords(exportAllSales+page), append(ours, long+"/"+long+"/1", long+"/"+long+"/2"))
		same(w, "the first window", w.exportedRecords("/v1/export/sales?until=2026-03-10T13:00:00Z&"+page), []string{ours[0], ours[2], ours[4]})
		same(w, "the second", w.exportedRecords("/v1/export/sales?since=2026-03-10T13:00:00Z&"+page), []string{ours[1], ours[3], ours[5]})
	}
	same(w, "one branch", w.exportedRecords("/v1/export/sales?branch=north"), ours[4:])
	same(w, "movements", w.exportedRecords("/v1/export/stock-movements?"), []string{"acme/north/m"})
}

func TestAnExportOfManyShopsEndsItsPagesEarlyAndMissesNone(t *testing.T) {
	w := newWorld(t)
	var want []string
	for i := range 110 {
		for _, branch := range []string{"a", "b"} {
			w.sell(fmt.Sprintf("device/%03d/%s", i, branch), sale("1", "5"))
			want = append(want, fmt.Sprintf("%03d/%s/1", i, branch))
		}
	}
	w.wait(time.Minute)
	same(w, "pages", len(w.pages(exportAllSales)), 2)
	same(w, "records", w.exportedRecords(exportAllSales), want)
}

func TestAnExportShowsOnlyTheOwnersVoidAndNoErasedRecord(t *testing.T) {
	w := newWorld(t)
	w.sell(device, sale("1", "5"), sale("2", `5,"voided":true`), sale("3", "5"))
	w.expect(http.StatusOK, owner, voidSale, `{"local_id":"1","note":"twice"}`)
	w.damage(w.items("sale|")[2])
	const head = `{"account":"acme","branch":"north","received_at":"2026-03-10T12:00:00.000Z","received_by":"the device",`
	w.reads("/v1/export/sales", `{"records":[`+head+`"voided":{"by":"the owner","note":"twice","at":"2026-03-10T12:00:00.000Z"},"record":`+sale("1", "5")+`},`+
		head+`"record":`+sale("2", `5,"voided":true`)+`}],"damaged":["sale \"3\" of branch \"north\" of account \"acme\" cannot be read"]}`)

	w.remove(w.items("sale|")[2])
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.now = w.now.Add(time.Hour)
	w.task("")
	w.reads("/v1/export/sales", `{"records":[]}`)
}

func TestAllShopsAreExportedOnlyOnceTheUpgradeHasListedThem(t *testing.T) {
	w := upgradedWorld(t)
	w.sell(device, sale("1", "5"))
	w.remove(append(w.items("shops"), w.items("branches|")...)...) // The first release wrote neither.
	same(w, "one account", w.exportedRecords("/v1/export/sales?"), []string{"acme/north/1"})
	w.has(w.expect(http.StatusServiceUnavailable, auditor, "GET "+exportAllSales, ""), "one account at a time")
	w.wait(time.Minute)
	same(w, "all accounts", w.exportedRecords(exportAllSales), []string{"acme/north/1"})
	w.expect(http.StatusOK, auditor, "GET "+exportAllSales+"until=2026-03-01", "") // A new stack does not wait a day.
	w.wait(2 * day)
	same(w, "a settled window", w.exportedRecords(exportAllSales+"until=2026-03-11"), []string{"acme/north/1"})
}
