package servicetest

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/service"
)

// Request makes a request with a token, or with none if that is empty.
func Request(token, method, target, body string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return r
}

// Serve answers a request, and checks the reply against the OpenAPI file.
func (w *World) Serve(r *http.Request) *httptest.ResponseRecorder {
	w.Helper()
	reply := httptest.NewRecorder()
	handler := w.handler
	if handler == nil {
		handler = service.Uploads(w.Config)
	}
	handler.ServeHTTP(reply, r)
	w.conform(r, reply)
	return reply
}

// Expect makes a request such as "GET /v1/runs", and returns the body of its reply.
func (w *World) Expect(status int, token, line, body string) string {
	w.Helper()
	method, target, _ := strings.Cut(line, " ")
	reply := w.Serve(Request(token, method, target, body))
	if reply.Code != status {
		w.Fatalf("%s as %s: %d, want %d: %.500s", line, token, reply.Code, status, reply.Body)
	}
	return strings.TrimSpace(reply.Body.String())
}

// Get returns what an admin reads, which must have status 200.
func (w *World) Get(target string) string {
	w.Helper()
	return w.Expect(http.StatusOK, Admin, "GET "+target, "")
}

// Reads checks the whole of what an admin reads.
func (w *World) Reads(target, want string) {
	w.Helper()
	if got := w.Get(target); got != want {
		w.Errorf("GET %s\n got %.2000s\nwant %.2000s", target, got, want)
	}
}

// Pages follows a list to its end.
func (w *World) Pages(target string) (pages []string) {
	w.Helper()
	for cursor := ""; ; {
		pages = append(pages, w.Get(target+cursor))
		next := Decode[struct{ NextCursor string }](w, pages[len(pages)-1]).NextCursor
		if cursor = "&cursor=" + next; next == "" {
			return pages
		}
	}
}

// Everything is every read of the account that must depend only on what is held.
func (w *World) Everything() string {
	w.Helper()
	w.handler = service.Uploads(w.Config) // Building one takes longer than a read.
	defer func() { w.handler = nil }()
	all := []string{w.Get("/v1/usage"), w.Get("/v1/review"), w.Get("/v1/sales?branch=north"), w.Get("/v1/stock-movements?branch=north")}
	for _, page := range w.Pages("/v1/runs?limit=1000") {
		all = append(all, page)
		for _, run := range Decode[struct{ Runs []struct{ RunID string } }](w, page).Runs {
			all = append(append(all, w.Get("/v1/runs/"+run.RunID)), w.Pages("/v1/runs/"+run.RunID+"/events?limit=1000")...)
		}
	}
	return strings.Join(all, "\n")
}

// StillReads checks that Everything is as it was.
func (w *World) StillReads(want, after string) {
	w.Helper()
	w.SameText(w.Everything(), want, after)
}

// DeviceStates follows a list of devices to its end, and spells each as id:state.
func (w *World) DeviceStates(target string) string {
	w.Helper()
	var states []string
	for _, page := range w.Pages(target) {
		for _, d := range Decode[devices.List](w, page).Devices {
			states = append(states, d.DeviceID+":"+string(d.State))
		}
	}
	return strings.Join(states, " ")
}

// Declare puts a kind or a meter, such as "kinds/form".
func (w *World) Declare(target, body string) {
	w.Helper()
	w.Expect(http.StatusNoContent, Admin, "PUT /v1/"+target, body)
}

// List is a JSON object with one list.
func List(name string, entries ...string) string {
	return `{"` + name + `":[` + strings.Join(entries, ",") + `]}`
}

// Gzipped compresses a text.
func Gzipped(text string) string {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	_, _ = zip.Write([]byte(text))
	_ = zip.Close()
	return out.String()
}
