package records_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func form(id, fields string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"2026-03-10T12:00:00Z",%s}`, id, fields)
}

func fillIn(w *st.World, status int, forms ...string) wire.Ack {
	w.Helper()
	return st.Decode[wire.Ack](w, w.Expect(status, st.Device, st.PushForms, st.List("records", forms...)))
}

func TestAKindIsRefusedUntilItIsDeclaredEvenByAFunctionThatHasReadTheCatalog(t *testing.T) {
	w := st.New(t)
	w.CatalogLife = catalog.CloudLife
	function := service.Uploads(w.Config)
	push := func() int {
		reply := httptest.NewRecorder()
		function.ServeHTTP(reply, st.Request(st.Device, http.MethodPost, "/v1/records:push?kind=form", st.List("records", form("1", `"site":"a"`))))
		return reply.Code
	}
	st.Same(w, "the status before", push(), http.StatusNotFound)
	w.Has(w.Expect(http.StatusNotFound, st.Owner, "GET "+st.ListForms, ""), "unknown_kind")
	w.Declare("kinds/form", `{}`)
	st.Same(w, "the status after", push(), http.StatusOK)
	st.Same(w, "the kinds", w.Expect(http.StatusOK, st.Device, "GET /v1/kinds", ""),
		`{"kinds":[{"name":"form","schema":null},{"name":"sale","schema":null},{"name":"stock-movement","schema":null}]}`)
	w.Reads("/v1/takings", `{"days":[]}`)
}

func TestAHeldRecordIsADuplicateWhateverTheSchemaNowSays(t *testing.T) {
	w := st.New(t)
	w.Declare("kinds/form", `{}`)
	var forms []string
	for i := range 20 { // More than a push looks up first.
		forms = append(forms, form(fmt.Sprint(i), `"site":"a"`))
	}
	forms[1] = form("1", `"passed":"secret"`)
	fillIn(w, http.StatusOK, forms[1])
	w.Declare("kinds/form", st.FormSchema)
	st.Same(w, "duplicates alone", fillIn(w, http.StatusOK, forms[1]).Duplicates, []string{"1"})
	st.Same(w, "duplicates in a batch", fillIn(w, http.StatusOK, forms...).Duplicates, []string{"1"})

	ack := fillIn(w, http.StatusUnprocessableEntity, form("bad", `"site":"a","passed":"secret"`), form("good", `"site":"a","passed":"true"`), form("0", `"site":"b"`))
	st.Same(w, "accepted", ack.Accepted, []string{"good"})
	w.Has(fmt.Sprint(ack.Rejected), `invalid_record "passed" breaks the schema's rule type: boolean`, "conflict")
	w.Lacks(fmt.Sprint(ack.Rejected), "secret")
}

func TestASchemaAddsToABuiltInKindsRules(t *testing.T) {
	w := st.New(t)
	w.Declare("kinds/stock-movement", `{"schema":{"properties":{"quantity":{"maximum":0}}}}`)
	w.Has(w.Expect(http.StatusUnprocessableEntity, st.Device, st.PushMovements, st.List("movements", st.MovementAt("1", st.Noon, "1", `"6"`), st.Movement("2", "1", "theft"))), "invalid_record", "invalid_reason")
	w.Expect(http.StatusOK, st.Device, "POST /v1/records:push?kind=stock-movement", st.List("records", st.Movement("3", "1", "sale")))
	w.Reads("/v1/stock", st.List("stock", st.StockRow("north", "1", "", "-6", 1)))
}

func TestADeclarationThatCannotWorkChangesNothing(t *testing.T) {
	w := st.New(t)
	w.Declare("kinds/form", st.FormSchema)
	before := w.Get("/v1/kinds")
	for _, c := range [][3]string{
		{"form", `{"schema":{"$ref":"http://127.0.0.1:1/schema"}}`, "outside"}, {"form", `{"schema":{"type":"text"}}`, "type"}, {"form", `{"type":"object"}`, "no member"},
		{"form", `{"schema":{"title":"` + strings.Repeat("a", 40_000) + `"}}`, "limit"}, {"event", `{}`, "reserved"}, {"takings", `{}`, "reserved"}, {"Form", `{}`, "lower-case"},
	} {
		w.Has(w.Expect(http.StatusBadRequest, st.Admin, "PUT /v1/kinds/"+c[0], c[1]), c[2])
	}
	w.Expect(http.StatusForbidden, st.Owner, "PUT /v1/kinds/form", `{}`)
	w.Reads("/v1/kinds", before)
	for i := range 97 {
		w.Declare(fmt.Sprint("kinds/k", i), `{}`)
	}
	w.Has(w.Expect(http.StatusBadRequest, st.Admin, "PUT /v1/kinds/more", `{}`), "the limit is 100")
}

func TestADeclaredKindIsListedVoidedAnnouncedAndErasedAsASaleIs(t *testing.T) {
	r := st.New(t).WithWebhooks()
	w := r.World
	w.Declare("kinds/form", st.FormSchema)
	yesterday := strings.Replace(form("b-1", `"site":"secret"`), "03-10", "03-09", 1)
	fillIn(w, http.StatusOK, form("a-2", `"site":"secret"`), yesterday, form("a-1", `"site":"secret"`))
	w.Sell(st.Device, st.Sale("a-1", "5"))
	w.Expect(http.StatusOK, st.Owner, "POST /v1/records:void?kind=form", `{"local_id":"a-1","note":"secret"}`)
	for query, want := range map[string]string{"": "a-2 b-1 a-1", "&from=2026-03-01": "b-1 a-1 a-2", "&to=2026-03-09": "b-1", "&prefix=a-": "a-1 a-2", "&local_id=a-2": "a-2", "&local_id=a": ""} {
		var ids []string
		for _, page := range w.Pages(st.ListForms + "&limit=1" + query) {
			for _, record := range st.Decode[struct{ Records []map[string]any }](w, page).Records {
				ids = append(ids, fmt.Sprint(record["local_id"]))
			}
		}
		st.Same(w, "the list for "+query, strings.Join(ids, " "), want)
	}
	w.Has(w.Get(st.ListForms), `"voided":["a-1"]`)
	w.Has(w.Get("/v1/takings"), `"receipts":1`)
	w.Has(strings.Join(st.Told(r.Send()), "\n"), "record.received", "record.voided", `"kind":"form"`)
	w.Has(w.Get("/v1/export/records?kind=form"), `"b-1"`)
	w.SoundTask("check")

	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.FinishErasures()
	w.Lacks(w.StoredText(), "secret")
	st.Same(w, "duplicates", len(fillIn(w, http.StatusOK, yesterday).Duplicates), 1)
}

func TestTheCatalogOutlastsARestore(t *testing.T) {
	w := st.New(t)
	w.Declare("meters/deleted", `{"source":"sale","aggregate":"count"}`)
	restore := w.BackUpTable()
	w.Declare("kinds/form", st.FormSchema)
	w.Declare("meters/forms", `{"source":"form","aggregate":"count"}`)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/meters/deleted", "")
	w.Wait(time.Minute)
	want := w.Get("/v1/kinds") + w.Get("/v1/meters")
	restore()
	w.SoundTask("repeat-erasures")
	w.Wait(time.Minute)
	w.SameText(w.Get("/v1/kinds")+w.Get("/v1/meters"), want, "a restore")
}

func TestANewRecordWhoseTimeLooksLikeSecondsIsRejected(t *testing.T) {
	w := st.New(t)
	old := `{"local_id":"old","occurred_at":1773144000,"total":1}`
	w.ReleaseWrites("sale", "old", st.ReleasedRecord{JSON: []byte(old)})
	ack := st.Decode[wire.Ack](w, w.Expect(http.StatusUnprocessableEntity, st.Device, st.PushSales, st.List("sales", old, strings.Replace(old, "old", "new", 1))))
	st.Same(w, "duplicates", ack.Duplicates, []string{"old"})
	w.Has(fmt.Sprint(ack.Rejected), "invalid_time", "seconds")
}
