package httpapi_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestEachRoleMayDoWhatItsRowSays(t *testing.T) {
	for line, allowed := range map[string][]string{
		"POST " + wire.EventsPath:       {st.Device, st.Owner, st.Admin},
		"POST " + wire.CheckPath:        {st.Device, st.Owner, st.Admin},
		"POST " + wire.SalesPath:        {st.Device, st.Owner, st.Admin},
		"POST " + wire.MovementsPath:    {st.Device, st.Owner, st.Admin},
		"GET /v1/runs":                  {st.Owner, st.Auditor, st.Admin},
		"GET /v1/runs/a":                {st.Owner, st.Auditor, st.Admin},
		"GET /v1/runs/a/events":         {st.Owner, st.Auditor, st.Admin},
		"GET /v1/usage":                 {st.Owner, st.Auditor, st.Admin},
		"GET /v1/sales":                 {st.Owner, st.Auditor, st.Admin},
		"GET /v1/stock-movements":       {st.Owner, st.Auditor, st.Admin},
		"PUT /v1/products":              {st.Owner, st.Admin},
		"POST /v1/stock-movements:void": {st.Owner, st.Admin},
		"GET /v1/accounts/usage":        {st.Auditor, st.Admin},
		"GET /v1/review":                {st.Auditor, st.Admin},
		"POST /v1/review:decide":        {st.Admin},
		"DELETE /v1/runs/a":             {st.Admin},
		"DELETE /v1/accounts/acme":      {st.Admin},
	} {
		w := st.New(t)
		method, target, _ := strings.Cut(line, " ")
		for _, token := range []string{st.Device, st.Owner, st.Auditor, st.Admin} {
			if status := w.Serve(st.Request(token, method, target+"?account=acme", "{}")).Code; (status == http.StatusForbidden) == slices.Contains(allowed, token) {
				t.Errorf("%s as %s answers %d", line, token, status)
			}
		}
	}
}

func TestAccountsAreKeptApart(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	for _, other := range []string{"owner/other/", "owner/acme|a/", "owner/Acme/"} {
		w.Expect(http.StatusNotFound, other, "GET /v1/runs/a", "")
		w.Expect(http.StatusNotFound, other, "GET /v1/runs/a/events", "")
		w.Expect(http.StatusForbidden, other, "GET /v1/runs/a?account=acme", "")
		st.Same(w, "their runs", w.Expect(http.StatusOK, other, "GET /v1/runs", ""), `{"runs":[]}`)
		w.Has(w.Expect(http.StatusOK, other, "POST "+wire.EventsPath, st.List("events", st.Steps("a", 1, 1)...)), `"duplicates":[]`)
	}
	w.Derive()
	w.UsageIs(1, 2, 1)
	w.Expect(http.StatusOK, st.Auditor, "GET /v1/runs/a?account=acme", "")
	st.Same(w, "accounts", st.Values("account", w.Pages("/v1/accounts/usage?month=2026-03&limit=1")...), "Acme acme acme|a other")
}

func TestAnotherOwnersBacklogIsRefused(t *testing.T) {
	w, body := st.New(t), st.List("events", st.Steps("a", 1, 1)...)
	tag := w.Serve(st.Request(st.Device, http.MethodPost, wire.EventsPath, st.List("events"))).Header().Get(wire.OwnerHeader)
	for _, token := range []string{"device/other/north", "device/acme/south"} {
		r := st.Request(token, http.MethodPost, wire.EventsPath, body)
		r.Header.Set(wire.OwnerHeader, tag)
		w.Has(w.Serve(r).Body.String(), wire.CodeWrongOwner)
	}
	st.Same(w, "the number of items", len(w.Items("")), 0)
}
