package httpapi_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAFilterThatWouldBeIgnoredIsRefused(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	for target, message := range map[string]string{
		"/v1/usage?workflowId=x":                      "/v1/usage does not take workflowId; it takes basis, from, to",
		"/v1/usage?month=2026-03":                     "does not take month",
		"/v1/takings?cashier=ann":                     "/v1/takings does not take cashier; it takes from, to, tz, and also account, branch",
		"/v1/runs?utm_source=":                        "does not take utm_source",
		"/v1/takings?branch=a&branch=b":               "branch is given 2 values",
		"/v1/runs?since=2026-03-01":                   "does not take since",
		"/v1/runs/a?fromSeq=2":                        "it takes no filters",
		"/v1/runs/a/events?from=2026-03-01":           "does not take from",
		"/v1/review?status=open":                      "it takes state",
		"/v1/accounts/usage?month=2026-03&basis=x":    "does not take basis",
		"/v1/runs?status=failed&status=cancelled":     "status is given 2 values",
		"/v1/runs?workflowId=&workflowId=restock":     "workflowId is given 2 values",
		"/v1/runs?from=2026-03-02&to=2026-03-01":      "is after to",
		"/v1/stock-movements?branch=north&status=all": "does not take status",
	} {
		w.Has(w.Expect(http.StatusBadRequest, st.Admin, "GET "+target, ""), message)
	}
	for _, harmless := range []string{"account=acme&branch=north&limit=5&cursor=&partial=ok", "_=123&_nocache=x", "workflowId="} {
		w.Reads("/v1/runs/a?"+harmless, w.Get("/v1/runs/a"))
	}
	w.Reads("/v1/runs?status=running&status=running", w.Get("/v1/runs"))
	w.Expect(http.StatusBadRequest, st.Device, "POST "+wire.EventsPath+"?workflowId=x", st.List("events", st.Steps("a", 1, 1)...))
}

func TestANumberThatIsProbablyNotMillisecondsIsRefused(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	for _, number := range []string{"1000", "2026", "202603", "20260301", "1772357400", "99999999999", "202603010930", "20260301093000"} {
		for _, target := range []string{"/v1/runs?from=", "/v1/runs?to=", "/v1/sales?since="} {
			w.Has(w.Expect(http.StatusBadRequest, st.Admin, "GET "+target+number, ""), number, "2026-03-01T09:30:00Z", "1772357400000")
		}
	}
	for _, query := range []string{"from=0", "from=999", "from=100000000000", "from=946684800000", "from=1772357400000", "to=99999999999999"} {
		w.Reads("/v1/runs?"+query, w.Get("/v1/runs"))
	}
}

func TestAnUnknownRouteNamesTheOneProbablyMeantOrNone(t *testing.T) {
	w := st.New(t)
	withConsole := service.Handler(w.Config)
	for line, meant := range map[string]string{
		"POST /v1/v1/runs/events:batchAppend":     "POST " + wire.EventsPath,
		"POST /runs/events:batchAppend":           "POST " + wire.EventsPath,
		"POST /v1/runs/events/batch-append":       "POST " + wire.EventsPath,
		"POST /v1/runs/events:batchappend":        "POST " + wire.EventsPath,
		"POST /v1/events":                         "POST " + wire.EventsPath,
		"POST /prod/v1/sales:push":                "POST " + wire.SalesPath,
		"POST /v1/sale:push":                      "POST " + wire.SalesPath,
		"POST /v1/sales":                          "POST " + wire.SalesPath,
		"GET /v1/sales/push":                      "POST " + wire.SalesPath,
		"POST /v2/stock_movements:push":           "POST " + wire.MovementsPath,
		"POST /v1/movements:push":                 "POST " + wire.MovementsPath,
		"GET /v1/runs/":                           "GET /v1/runs",
		"GET /api/runs":                           "GET /v1/runs",
		"GET /v1/run/run-42":                      "GET /v1/runs/{runId}",
		"GET /v1/runs/run-42/event":               "GET /v1/runs/{runId}/events",
		"GET /V1/Usage":                           "GET /v1/usage",
		"DELETE /v1/account/acme":                 "DELETE /v1/accounts/{account}",
		"GET /v1/account/acme":                    "",
		"PUT /v1/runs":                            "",
		"GET /v1/invoices":                        "",
		"GET /v1/users":                           "",
		"GET /v1/":                                "",
		"GET /favicon.ico":                        "",
		"GET /v1/runs" + strings.Repeat("-", 293): "",
		"GET /v1/runs" + strings.Repeat("-", 292): "GET /v1/runs",
	} {
		method, target, _ := strings.Cut(line, " ")
		reply := httptest.NewRecorder()
		withConsole.ServeHTTP(reply, st.Request(st.Device, method, target, ""))
		message := st.Decode[wire.ErrorReply](w, reply.Body.String()).Error.Message
		_, hint, _ := strings.Cut(strings.TrimSuffix(message, "?"), "; did you mean ")
		if hint != meant || reply.Code != http.StatusNotFound && reply.Code != http.StatusMethodNotAllowed {
			t.Errorf("%s: %d %q, want the hint %q", line, reply.Code, message, meant)
		}
	}
}

func TestLogLinesOfRefusalsAndConflictsNameTheDevice(t *testing.T) {
	w := st.New(t)
	var log bytes.Buffer
	w.Log = slog.New(slog.NewJSONHandler(&log, nil))
	lineOf := func(status int, line, body string) string {
		log.Reset()
		w.Expect(status, st.Device, line, body)
		return log.String()
	}
	const upload = "POST " + wire.EventsPath
	who := []string{`"account":"acme"`, `"sub":"the device"`, `"branch":"north"`}
	w.Lacks(lineOf(http.StatusOK, upload, st.List("events", st.Event("a", 1, "X", `{"n":1}`))), `"sub"`)
	w.Has(lineOf(http.StatusConflict, upload, st.List("events", st.Event("a", 1, "X", `{"n":2}`))), who...)
	w.Has(lineOf(http.StatusOK, upload+"?partial=ok", st.List("events", `{}`)), who...)
	w.Has(lineOf(http.StatusBadRequest, upload, `{`), who...)
	w.Has(lineOf(http.StatusForbidden, "GET /v1/runs", ""), who...)
	w.Has(lineOf(http.StatusForbidden, upload+"?branch=south", st.List("events")), who...)
}

func TestASummaryKeepsTheDevicesWordUntilItIsErased(t *testing.T) {
	w := st.New(t)
	w.Store(
		st.Event("a", 1, wire.RunFinished, `{"status":"timed_out","error":{"message":"no answer"}}`),
		st.Event("b", 1, wire.RunFinished, `{"status":"partial"}`),
		st.Event("c", 1, wire.RunFinished, `{"success":false}`),
	)
	w.Has(w.Get("/v1/runs/a"), `"status":"failed","statusText":"timed_out"`, `"lastError":{"error":"no answer"}`)
	w.Has(w.Get("/v1/runs/b"), `"status":"finished","statusText":"partial"`)
	w.Has(w.Get("/v1/runs/c"), `"status":"failed","startedAt"`)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.Has(w.Get("/v1/runs/a"), `"status":"failed"`)
	w.Lacks(w.Get("/v1/runs/a"), "timed_out", "no answer")
	before := w.Everything()
	w.SoundTask("check")
	w.SoundTask("rebuild")
	w.StillReads(before, "a rebuild")
}

func TestExportedRowsGiveTheSameResultAsCleanOnesAndAreTheirDuplicates(t *testing.T) {
	row := func(seq int, runID, seqText, kind, at, payload string) string {
		return fmt.Sprintf(`{"id":%q,"runId":%s,"seq":%s,"type":%q,"occurredAt":%s,"payload":%s}`, st.IDOf("42", seq), runID, seqText, kind, at, payload)
	}
	clean := []string{
		row(1, `"42"`, `1`, wire.RunStarted, `1773144000000`, `{"workflowId":"9"}`),
		row(2, `"42"`, `2`, wire.NodeFailed, `1773144000000`, `{"nodeId":"3","error":"no"}`),
		row(3, `"42"`, `3`, "Note", `1773144000000`, `{}`),
		row(4, `"42"`, `4`, wire.RunFinished, `1773144000000`, `{"success":false}`),
	}
	exported := []string{
		row(1, `42`, `"1"`, wire.RunStarted, `"1773144000000"`, `"{\"workflowId\":9}"`),
		row(2, `42`, `"2"`, wire.NodeFailed, `"1773144000000"`, `{"nodeId":3,"error":"no"}`),
		row(3, `42`, `"3"`, "Note", `"1773144000000"`, `[]`),
		row(4, `42`, `"4"`, wire.RunFinished, `"1773144000000"`, `"{\"success\":false}"`),
	}
	sales := []string{
		`{"local_id":"7","occurred_at":1773144000000,"total":12.50,"lines":[]}`,
		`{"local_id":7,"occurred_at":"1773144000000","total":12.50,"lines":"[]"}`,
	}
	var results []string
	for i, rows := range [][]string{clean, exported} {
		w := st.New(t)
		w.Store(rows...)
		w.Has(w.Expect(http.StatusOK, st.Device, "POST "+wire.SalesPath, sales[i]), `"accepted":["7"]`)
		w.Has(w.Expect(http.StatusOK, st.Device, "POST "+wire.SalesPath, sales[1-i]), `"duplicates":["7"]`)
		st.Same(w, "duplicates", len(w.Upload(http.StatusOK, slices.Concat(clean, exported)...).Duplicates), len(clean))
		w.Has(w.Expect(http.StatusOK, st.Device, "POST "+wire.CheckPath, `{"runs":[{"runId":42,"lastSeq":"5"}]}`), `"runId":"42","missing":[[5,5]]`)
		results = append(results, w.Get("/v1/runs/42")+w.Get("/v1/usage")+w.Get("/v1/sales?branch=north"))
		w.Has(results[i], `"workflowId":"9","status":"failed"`, `"nodeId":"3"`)
		w.SameText(results[i], results[0], "an export")
	}
}
