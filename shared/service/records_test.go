package service_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	pushForms  = "POST /v1/records:push?kind=form"
	listForms  = "/v1/records?kind=form&branch=north"
	formSchema = `{"schema":{"required":["site"],"properties":{"site":{"type":"string"},"passed":{"type":"boolean"}}}}`
)

func form(id, fields string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"2026-03-10T12:00:00Z",%s}`, id, fields)
}

func (w *world) declare(target, body string) {
	w.Helper()
	w.expect(http.StatusNoContent, admin, "PUT /v1/"+target, body)
}

func (w *world) fillIn(status int, forms ...string) wire.Ack {
	w.Helper()
	return decode[wire.Ack](w, w.expect(status, device, pushForms, list("records", forms...)))
}

func TestAKindIsRefusedUntilItIsDeclaredEvenByAFunctionThatHasReadTheCatalog(t *testing.T) {
	w := newWorld(t)
	w.CatalogLife = catalog.CloudLife
	function := service.Uploads(w.Config)
	push := func() int {
		reply := httptest.NewRecorder()
		function.ServeHTTP(reply, request(device, http.MethodPost, "/v1/records:push?kind=form", list("records", form("1", `"site":"a"`))))
		return reply.Code
	}
	same(w, "the status before", push(), http.StatusNotFound)
	w.has(w.expect(http.StatusNotFound, owner, "GET "+listForms, ""), "unknown_kind")
	w.declare("kinds/form", `{}`)
	same(w, "the status after", push(), http.StatusOK)
	same(w, "the kinds", w.expect(http.StatusOK, device, "GET /v1/kinds", ""),
		`{"kinds":[{"name":"form","schema":null},{"name":"sale","schema":null},{"name":"stock-movement","schema":null}]}`)
	w.reads("/v1/takings", `{"days":[]}`)
}

func TestAHeldRecordIsADuplicateWhateverTheSchemaNowSays(t *testing.T) {
	w := newWorld(t)
	w.declare("kinds/form", `{}`)
	var forms []string
	for i := range 20 { // More than a push looks up first.
		forms = append(forms, form(fmt.Sprint(i), `"site":"a"`))
	}
	forms[1] = form("1", `"passed":"secret"`)
	w.fillIn(http.StatusOK, forms[1])
	w.declare("kinds/form", formSchema)
	same(w, "duplicates alone", w.fillIn(http.StatusOK, forms[1]).Duplicates, []string{"1"})
	same(w, "duplicates in a batch", w.fillIn(http.StatusOK, forms...).Duplicates, []string{"1"})

	ack := w.fillIn(http.StatusUnprocessableEntity, form("bad", `"site":"a","passed":"secret"`), form("good", `"site":"a","passed":"true"`), form("0", `"site":"b"`))
	same(w, "accepted", ack.Accepted, []string{"good"})
	w.has(fmt.Sprint(ack.Rejected), `invalid_record "passed" breaks the schema's rule type: boolean`, "conflict")
	w.lacks(fmt.Sprint(ack.Rejected), "secret")
}

func TestASchemaAddsToABuiltInKindsRules(t *testing.T) {
	w := newWorld(t)
	w.declare("kinds/stock-movement", `{"schema":{"properties":{"quantity":{"maximum":0}}}}`)
	w.has(w.expect(http.StatusUnprocessableEntity, device, pushMovements, list("movements", movementAt("1", noon, "1", `"6"`), movement("2", "1", "theft"))), "invalid_record", "invalid_reason")
	w.expect(http.StatusOK, device, "POST /v1/records:push?kind=stock-movement", list("records", movement("3", "1", "sale")))
	w.reads("/v1/stock", list("stock", stockRow("north", "1", "", "-6", 1)))
}

func TestADeclarationThatCannotWorkChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.declare("kinds/form", formSchema)
	before := w.get("/v1/kinds")
	for _, c := range [][3]string{
		{"form", `{"schema":{"$ref":"http://127.0.0.1:1/schema"}}`, "outside"}, {"form", `{"schema":{"type":"text"}}`, "type"}, {"form", `{"type":"object"}`, "no member"},
		{"form", `{"schema":{"title":"` + strings.Repeat("a", 40_000) + `"}}`, "limit"}, {"event", `{}`, "reserved"}, {"takings", `{}`, "reserved"}, {"Form", `{}`, "lower-case"},
	} {
		w.has(w.expect(http.StatusBadRequest, admin, "PUT /v1/kinds/"+c[0], c[1]), c[2])
	}
	w.expect(http.StatusForbidden, owner, "PUT /v1/kinds/form", `{}`)
	w.reads("/v1/kinds", before)
	for i := range 97 {
		w.declare(fmt.Sprint("kinds/k", i), `{}`)
	}
	w.has(w.expect(http.StatusBadRequest, admin, "PUT /v1/kinds/more", `{}`), "the limit is 100")
}

func TestADeclaredKindIsListedVoidedAnnouncedAndErasedAsASaleIs(t *testing.T) {
	r := newWorld(t).withWebhooks()
	w := r.world
	w.declare("kinds/form", formSchema)
	yesterday := strings.Replace(form("b-1", `"site":"secret"`), "03-10", "03-09", 1)
	w.fillIn(http.StatusOK, form("a-2", `"site":"secret"`), yesterday, form("a-1", `"site":"secret"`))
	w.sell(device, sale("a-1", "5"))
	w.expect(http.StatusOK, owner, "POST /v1/records:void?kind=form", `{"local_id":"a-1","note":"secret"}`)
	for query, want := range map[string]string{"": "a-2 b-1 a-1", "&from=2026-03-01": "b-1 a-1 a-2", "&to=2026-03-09": "b-1", "&prefix=a-": "a-1 a-2", "&local_id=a-2": "a-2", "&local_id=a": ""} {
		var ids []string
		for _, page := range w.pages(listForms + "&limit=1" + query) {
			for _, record := range decode[struct{ Records []map[string]any }](w, page).Records {
				ids = append(ids, fmt.Sprint(record["local_id"]))
			}
		}
		same(w, "the list for "+query, strings.Join(ids, " "), want)
	}
	w.has(w.get(listForms), `"voided":["a-1"]`)
	w.has(w.get("/v1/takings"), `"receipts":1`)
	w.has(strings.Join(told(r.send()), "\n"), "record.received", "record.voided", `"kind":"form"`)
	w.has(w.get("/v1/export/records?kind=form"), `"b-1"`)
	w.soundTask("check")

	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.finishErasures()
	w.lacks(w.storedText(), "secret")
	same(w, "duplicates", len(w.fillIn(http.StatusOK, yesterday).Duplicates), 1)
}

func TestTheCatalogOutlastsARestore(t *testing.T) {
	w := newWorld(t)
	w.declare("meters/deleted", `{"source":"sale","aggregate":"count"}`)
	restore := w.backUpTable()
	w.declare("kinds/form", formSchema)
	w.declare("meters/forms", `{"source":"form","aggregate":"count"}`)
	w.expect(http.StatusNoContent, admin, "DELETE /v1/meters/deleted", "")
	w.wait(time.Minute)
	want := w.get("/v1/kinds") + w.get("/v1/meters")
	restore()
	w.soundTask("repeat-erasures")
	w.wait(time.Minute)
	w.sameText(w.get("/v1/kinds")+w.get("/v1/meters"), want, "a restore")
}

func TestANewRecordWhoseTimeLooksLikeSecondsIsRejected(t *testing.T) {
	w := newWorld(t)
	old := `{"local_id":"old","occurred_at":1773144000,"total":1}`
	w.releaseWrites("sale", "old", releasedRecord{JSON: []byte(old)})
	ack := decode[wire.Ack](w, w.expect(http.StatusUnprocessableEntity, device, pushSales, list("sales", old, strings.Replace(old, "old", "new", 1))))
	same(w, "duplicates", ack.Duplicates, []string{"old"})
	w.has(fmt.Sprint(ack.Rejected), "invalid_time", "seconds")
}
