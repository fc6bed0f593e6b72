package httpapi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestRequestLimitsAreExact(t *testing.T) {
	w, line := st.New(t), "POST "+wire.EventsPath
	w.Upload(http.StatusOK, st.Steps("a", 1, wire.MaxEntries)...)
	w.Has(w.Expect(http.StatusRequestEntityTooLarge, st.Device, line, st.List("events", st.Steps("a", 1, wire.MaxEntries+1)...)), "more than 200 entries")

	full := st.List("events") + strings.Repeat(" ", wire.MaxBodyBytes-len(st.List("events")))
	w.Expect(http.StatusOK, st.Device, line, full)
	w.Expect(http.StatusOK, st.Device, line, st.Gzipped(full))
	w.Has(w.Expect(http.StatusRequestEntityTooLarge, st.Device, line, full+" "), "4 MiB")
	w.Has(w.Expect(http.StatusRequestEntityTooLarge, st.Device, line, st.Gzipped(full+" ")), "once inflated")

	w.Upload(http.StatusOK, st.Steps("a", wire.MaxSeq, wire.MaxSeq)...)
	w.Has(w.Upload(http.StatusUnprocessableEntity, st.Steps("a", wire.MaxSeq+1, wire.MaxSeq+1)...).Rejected[0].Message, "0 to 100000")

	w.Get("/v1/runs?limit=1000")
	w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/runs?limit=1001", ""), "1 to 1000")
}

func TestPagesOfTheLargestEntriesFitLambdasReply(t *testing.T) {
	const count, lambdaLimit = 30, 6 << 20
	for _, filler := range []string{`\"`, "<", "\u2028"} {
		w, text := st.New(t), `"`+strings.Repeat(filler, (wire.MaxEntryBytes-200)/len(filler))+`"`
		for i := range count {
			w.Upload(http.StatusOK, st.Event("a", count-i, "Note", `{"t":`+text+`}`))
			w.Expect(http.StatusOK, st.Device, "POST "+wire.SalesPath, st.Sale(fmt.Sprint(i), `1,"t":`+text))
		}
		for _, target := range []string{"/v1/runs/a/events?limit=1000", "/v1/sales?branch=north&limit=1000"} {
			found := 0
			for _, page := range w.Pages(target) {
				found += strings.Count(page, `"t":`)
				var escaped strings.Builder
				enc := json.NewEncoder(&escaped) // As the Lambda runtime's is set.
				enc.SetEscapeHTML(false)
				if w.Must(enc.Encode(page)); escaped.Len() > lambdaLimit-10_000 {
					t.Errorf("a page of %s, full of %s, takes %d bytes", target, filler, escaped.Len())
				}
			}
			st.Same(w, "entries in "+target, found, count)
		}
	}
}
