package httpapi_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/web/origins"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const tillOrigin = "https://till.example.com"

// fromPage makes a request as a browser does for a page of an origin. OPTIONS is a preflight.
func fromPage(w *st.World, origin, token, method, target string) *httptest.ResponseRecorder {
	r := st.Request(token, method, target, st.List("sales", st.Sale("s1", "1")))
	r.Header.Set("Origin", origin)
	if method == http.MethodOptions {
		r.Header.Set("Access-Control-Request-Method", http.MethodPost)
		r.Header.Set("Access-Control-Request-Headers", "authorization,content-encoding,counterfoil-owner")
	}
	reply := httptest.NewRecorder()
	service.Handler(w.Config).ServeHTTP(reply, r)
	return reply
}

func TestAnAllowedOriginsPreflightNeedsNoTokenAndNoStorage(t *testing.T) {
	w := st.New(t)
	w.Origins = origins.Set{tillOrigin: true}
	for _, path := range []string{wire.EventsPath, wire.DeviceReportPath, "/v1/runs/a", "/v1/of-a-later-version"} {
		var reply *httptest.ResponseRecorder
		st.Same(w, "calls", w.Calls(func() { reply = fromPage(w, tillOrigin, "", http.MethodOptions, path) }), 0)
		st.Same(w, path, reply.Code, http.StatusNoContent)
		st.Same(w, "origin", reply.Header().Get("Access-Control-Allow-Origin"), tillOrigin)
		st.Same(w, "cookies allowed", reply.Header().Get("Access-Control-Allow-Credentials"), "")
		w.Has(reply.Header().Get("Access-Control-Allow-Methods"), "POST", "PUT", "DELETE")
		w.Has(reply.Header().Get("Access-Control-Allow-Headers"), "authorization", "content-encoding", "counterfoil-owner")
	}
}

func TestAnAllowedOriginCanReadEveryReplyErrorsToo(t *testing.T) {
	w := st.New(t)
	w.Origins = origins.Set{tillOrigin: true}
	for status, c := range map[int][3]string{
		200: {st.Device, "POST", wire.SalesPath}, 400: {st.Device, "POST", wire.EventsPath}, 401: {"", "POST", wire.SalesPath},
		403: {st.Device, "GET", "/v1/runs"}, 404: {st.Device, "GET", "/v1/nothing"}, 405: {st.Device, "PUT", wire.SalesPath},
		503: {"keys-down", "POST", wire.SalesPath},
	} {
		reply := fromPage(w, tillOrigin, c[0], c[1], c[2])
		st.Same(w, "status", reply.Code, status)
		st.Same(w, "origin", reply.Header().Get("Access-Control-Allow-Origin"), tillOrigin)
		w.Has(reply.Header().Get("Access-Control-Expose-Headers"), wire.OwnerHeader, "Retry-After", "X-Request-Id")
		w.Has(reply.Header().Get("Vary"), "Origin")
	}
}

func TestOtherOriginsAndTheConsoleAreNeverAllowed(t *testing.T) {
	w := st.New(t)
	refused := func(origin, path string) {
		t.Helper()
		for _, method := range []string{http.MethodOptions, http.MethodGet, http.MethodPost} {
			st.Same(w, method+" "+path+" from "+origin, fromPage(w, origin, st.Owner, method, path).Header().Get("Access-Control-Allow-Origin"), "")
		}
	}
	refused(tillOrigin, wire.SalesPath)
	w.Origins = origins.Set{tillOrigin: true}
	for _, origin := range []string{"null", "http://till.example.com", tillOrigin + ":8443", tillOrigin + ".example.net"} {
		refused(origin, wire.SalesPath)
	}
	for _, path := range []string{"/", "/runs", "/signin"} {
		refused(tillOrigin, path)
	}
	w.Has(fromPage(w, "https://other.example.com", "", http.MethodOptions, wire.SalesPath).Body.String(), "other.example.com", origins.Variable)
}
