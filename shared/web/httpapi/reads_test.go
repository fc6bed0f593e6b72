package httpapi_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestRunsAreListedLatestFirstFilteredAndPaged(t *testing.T) {
	w := st.New(t)
	for i, run := range []string{"a", "c", "b", "d"} {
		w.Store(st.EventAt(run, 1, wire.RunStarted, st.Began.Add(time.Duration((i+1)/2)*st.Day), fmt.Sprintf(`{"workflowId":"w%d"}`, i%2)))
	}
	w.Store(st.Event("b", 2, wire.RunFinished, `{"status":"failed"}`))
	for params, want := range map[string]string{
		"": "d b c a", "&status=failed": "b", "&status=running&workflowId=w1": "d c", "&workflowId=none": "",
		"&from=2026-03-11&to=2026-03-11": "b c", "&from=2026-03-12T19:00:00+07:00": "d",
	} {
		for _, limit := range []string{"1", "3", "1000"} {
			st.Same(w, "the list of "+params, st.Values("runId", w.Pages("/v1/runs?limit="+limit+params)...), want)
		}
	}
}

func TestEventsAreReadInSeqOrderBeforeTheyAreDerived(t *testing.T) {
	w := st.New(t)
	for _, seq := range []int{5, 1, 9, 2} {
		w.Upload(http.StatusOK, st.Steps("a", seq, seq)...)
	}
	w.Expect(http.StatusNotFound, st.Owner, "GET /v1/runs/a", "")
	st.Same(w, "seqs", st.Values("seq", w.Pages("/v1/runs/a/events?limit=3")...), "1 2 5 9")
	st.Same(w, "seqs", st.Values("seq", w.Get("/v1/runs/a/events?fromSeq=3")), "5 9")
	w.Has(w.Get("/v1/runs/a/events?arrivals=true"), `"receivedAt":"2026-03-10T12:00:00.000Z"`)
}

func TestARefusalNamesItsCause(t *testing.T) {
	w := st.New(t)
	for _, c := range []struct {
		status             int
		token, line, cause string
	}{
		{401, "", "GET /v1/runs", "Authorization: Bearer"},
		{401, "nonsense", "GET /v1/runs", "not a token"},
		{503, "keys-down", "GET /v1/runs", "keys cannot be reached"},
		{400, st.Auditor, "GET /v1/runs", "?account="},
		{400, st.Owner, "GET /v1/runs?cursor=x", "nextCursor"},
		{400, st.Owner, "GET /v1/runs?status=done", `\"done\" is not running`},
		{400, st.Owner, "GET /v1/runs?from=2026-03-01T10:00:00", "offset"},
		{400, st.Owner, "GET /v1/usage?from=March", "such as 2026-03"},
		{400, st.Owner, "GET /v1/usage?from=2026-04&to=2026-03", "is after"},
		{400, st.Owner, "GET /v1/usage?basis=sent", "occurred or received"},
		{400, st.Owner, "POST " + wire.EventsPath, "the body is empty"},
		{404, st.Owner, "GET /v1/nothing", "there is no route"},
		{404, st.Admin, "DELETE /v1/runs/never", "no run"},
		{405, st.Owner, "GET " + wire.EventsPath, "takes POST"},
		{405, st.Owner, "PUT /v1/runs", "takes GET"},
	} {
		w.Has(w.Expect(c.status, c.token, c.line, ""), c.cause)
	}
	w.Failing("get", 1, false)
	w.Lacks(w.Expect(http.StatusServiceUnavailable, st.Owner, "GET /v1/runs", ""), st.ErrFault.Error())
}
