package records_test

import (
	"net/http"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

// inspect declares the kind "inspection", and gives acme two of them.
func inspect(s *ct.Site) {
	s.API("acme", http.MethodPut, "/v1/kinds/inspection", `{"schema":{"type":"object","properties":{
		"site":{"type":"string"},"passed":{"type":"boolean"},"celsius":{"type":"number","title":"Fridge, °C"},"photos":{"type":"array"}}}}`)
	s.API("acme", http.MethodPost, "/v1/records:push?kind=inspection&branch=north", `{"records":[
		{"local_id":"I-1","occurred_at":"2026-03-09T09:00:00Z","passed":true,"site":"=dairy","celsius":"-18.5","photos":[]},
		{"local_id":"I-2","occurred_at":"2026-03-10T09:00:00Z","site":"bakery","passed":false,"remark":"mice"}]}`)
}

func TestRecordsHaveTheirSchemasColumnsAndASearch(t *testing.T) {
	s := ct.New(t)
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/records"), "No kinds of record are declared", "counterfoil apply")
	inspect(s)
	page := owner.Page(http.StatusOK, "/records")
	s.Has(page, `aria-current="page">Records<`, `aria-current="page">inspection<`, "<bdi>Site</bdi></th>", "<bdi>Fridge, °C</bdi></th>")
	const second = "I-2 10 Mar 2026 09:00:00 bakery false –"
	s.HasRows(page, "I-1 9 Mar 2026 09:00:00 =dairy true -18.5", second)
	s.HasRows(owner.Page(http.StatusOK, "/records?kind=inspection&id=i-2"), second)
	s.HasRows(owner.Page(http.StatusOK, "/records?kind=inspection&from=2026-03-10"), second)
	s.Has(owner.Page(http.StatusNotFound, "/records?kind=shift"), "No kind of record is called")
	s.HasRows(s.As(auth.Owner, "other").Page(http.StatusOK, "/records"))
}

func TestARecordOfADeclaredKindIsShownVoidedAndDownloaded(t *testing.T) {
	s := ct.New(t)
	inspect(s)
	owner := s.As(auth.Owner, "acme")
	_, records := ct.RowsOf(owner.Page(http.StatusOK, "/records"))
	page := owner.Page(http.StatusOK, records[1])
	s.Has(ct.TextOf(page), "Site bakery Passed false", `"remark": "mice"`)
	if status, answer := void(owner, ct.Link(page, "void"), "wrong site"); status != http.StatusSeeOther {
		t.Fatalf("%d: %s", status, ct.TextOf(answer))
	}
	s.Has(s.API("acme", http.MethodGet, "/v1/records?kind=inspection&branch=north", ""), `"voided":["I-2"]`)
	s.Has(owner.Page(http.StatusOK, "/records.csv?kind=inspection"),
		"branch,local_id,date,time,utc_offset,site,passed,celsius,record,voided,", "north,I-1,2026-03-09,09:00:00,UTC+00:00,'=dairy,true,-18.5,",
		`""remark"":""mice""}",true,2026-03-10T12:00:00Z,the owner,wrong site`)
}

func TestAKindWithNoSchemaHasTheColumnsOfItsRecords(t *testing.T) {
	s := ct.New(t)
	s.API("acme", http.MethodPut, "/v1/kinds/shift", `{}`)
	s.API("acme", http.MethodPost, "/v1/records:push?kind=shift", `{"records":[
		{"local_id":"S-1","occurred_at":"2026-03-10T09:00:00Z","hours":7.5,"breaks":[1]},{"local_id":"S-2","occurred_at":"2026-03-10T09:00:00Z","desk":"front"}]}`)
	s.HasRows(s.As(auth.Owner, "acme").Page(http.StatusOK, "/records?kind=shift"), "S-1 10 Mar 2026 09:00:00 7.5 –", "S-2 10 Mar 2026 09:00:00 – front")
}
