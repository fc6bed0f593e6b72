package servetest

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

func (s *site) printsExactly(want string, args ...string) {
	s.Helper()
	if got := s.run(args...); got != want {
		s.Errorf("%q prints\n%s\nwant\n%s", args, got, want)
	}
}

// trade gives two branches records.
func (s *site) trade() {
	s.Helper()
	s.call(http.StatusOK, http.MethodPost, wire.SalesPath+"?branch=north", `{"sales":[
		{"local_id":"1","occurred_at":"2026-03-01T18:00:00Z","total":1200.5,"currency":"thb","voided":{"by":"the till"}},
		{"local_id":"2","occurred_at":"2026-03-01T19:00:00Z","total":-20,"currency":"THB"},
		{"local_id":3,"occurred_at":"2026-03-01T19:00:00Z","total":99,"currency":"THB"}]}`)
	s.call(http.StatusOK, http.MethodPost, "/v1/sales:void?branch=north", `{"local_id":"3","note":"rung twice"}`)
	s.call(http.StatusOK, http.MethodPost, wire.MovementsPath+"?branch=south",
		`{"movements":[{"local_id":"1","occurred_at":"2026-03-01T09:30:00Z","product_id":"85123A","quantity":-6,"reason":"sale"}]}`)
	s.call(http.StatusNoContent, http.MethodPut, "/v1/products", `{"products":[{"product_id":"85123A","name":"=1+1, lantern"}]}`)
}

func TestTakingsAndStockPrintAsTablesJSONAndCSV(t *testing.T) {
	s := newSite(t).start()
	s.trade()
	march := []string{"takings", "--from", "2026-03-01", "--to", "2026-03-31", "--tz", "Asia/Bangkok"}
	s.printsExactly("DATE        BRANCH  CURRENCY  RECEIPTS    TOTAL  REFUNDS\n2026-03-02  north   THB              2  1180.50   -20.00\n", march...)
	s.printsExactly("date,branch,currency,receipts,total,refunds,unsummed\n2026-03-02,north,THB,2,1180.50,-20.00,0\n", append(march, "--csv")...)
	s.printsExactly(`{"days":[]}`+"\n", append(march, "--json", "--branch", "south")...)
	s.printsExactly("branch,product_id,name,quantity,movements,unsummed\nsouth,85123A,\"'=1+1, lantern\",-6,1,0\n", "stock", "--csv")
	s.says(s.run("stock", "--search", "LANTERN"), "85123A")
	s.fails(2, `--tz "Bangkok" is not an IANA time zone`, "takings", "--tz", "Bangkok")
	s.says(s.run("rebuild", "--check", "--data", s.dir), "Records compared: 4.")
}

func TestAnExportNamesVoidedSalesAndTheBranchesThatExist(t *testing.T) {
	s := newSite(t).start()
	s.trade()
	lines, notes := s.try(0, "", "export", "--kind", "sale", "--token", s.token("--account", "acme", "--role", "owner"))
	if s.says(notes, `"north", "south"`, "--branch"); lines != "" {
		t.Errorf("the token's own branch exports %s", lines)
	}
	lines, notes = s.try(0, "", "export", "--kind", "sale", "--branch", "north")
	s.says(lines, `"voided":{"by":"the till"}`, `"total":99,"currency":"THB"}`)
	if s.says(notes, "is voided", "rung twice"); strings.Count(notes, "\n") != 1 {
		t.Errorf("more than the owner's void is noted:\n%s", notes)
	}
}

func TestTheFirstReleasesTillRecordsAreCountedOnceServeHasStarted(t *testing.T) {
	t.Parallel()
	s := goldenSite(t)
	must(t, os.CopyFS(s.dir, os.DirFS(goldenFolder)))
	s.start()
	eventually(t, `{"days":[{"date":"2026-03-01","branch":"north","currency":"","receipts":1,"total":"12.50","refunds":"0.00"}]}`, func() string {
		return strings.TrimSpace(s.get("/v1/takings"))
	})
	s.printsExactly(`{"stock":[]}`+"\n", "stock", "--json") // Its one movement is voided.
}
