package console_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// markup runs a script wherever it is not treated as text.
const markup = `"'><img src=x onerror=alert(1)></textarea></pre><script>alert(1)</script>`

var began = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

// site is the service in memory, deriving as it uploads.
type site struct {
	*testing.T
	handler http.Handler
	signer  auth.Config
	config  service.Config
}

func newSite(t *testing.T) *site {
	s := &site{T: t, signer: auth.Config{Secrets: []string{strings.Repeat("s", 32)}}}
	verifier, err := auth.New(s.signer)
	s.must(err)
	s.config = service.Config{
		Table: memstore.NewTable(), Archive: memstore.NewArchive(), Waker: s, Verifier: verifier, Signer: s.signer.Signer(),
		Rules: summary.Rules{DenyTargets: []string{"onerror"}}, Now: func() time.Time { return began },
	}
	s.handler = service.Handler(s.config)
	return s
}

func (s *site) Wake(ctx context.Context, runs []store.Run) error {
	return errors.Join(service.Deriver(s.config).Derive(ctx, runs)...)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) token(role auth.Role, account string) string {
	token, err := s.signer.Sign(auth.Principal{Subject: "the " + string(role), Role: role, Account: account}, time.Now().Add(time.Hour))
	s.must(err)
	return token
}

func (s *site) serve(r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, r)
	return reply
}

func (s *site) api(account, method, target, body string) string {
	s.Helper()
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+s.token(auth.Admin, account))
	reply := s.serve(r)
	if reply.Code >= http.StatusMultipleChoices {
		s.Fatalf("%s %s: %d %s", method, target, reply.Code, reply.Body)
	}
	return reply.Body.String()
}

func (s *site) upload(account string, events ...string) {
	s.Helper()
	for batch := range slices.Chunk(events, wire.MaxEntries) {
		s.api(account, http.MethodPost, wire.EventsPath, `{"events":[`+strings.Join(batch, ",")+`]}`)
	}
}

func eventAt(run string, seq, second int, kind, payload string) string {
	return fmt.Sprintf(`{"id":%q,"runId":%q,"seq":%d,"type":%q,"occurredAt":%d,"payload":%s}`,
		uuid.NewString(), run, seq, kind, began.Add(time.Duration(second)*time.Second).UnixMilli(), payload)
}

func event(run string, seq int, kind, payload string) string {
	return eventAt(run, seq, seq, kind, payload)
}

// fill gives acme a good run, a failed one, one that is flagged, and a till.
func (s *site) fill() {
	s.upload("acme",
		event("good", 1, wire.RunStarted, `{"workflowId":"restock"}`), event("good", 2, wire.RunFinished, `{}`),
		event("bad", 1, wire.RunStarted, `{"workflowId":"checkout"}`), event("bad", 2, wire.NodeStarted, `{"nodeId":"pay"}`),
		event("bad", 3, wire.NodeFailed, `{"nodeId":"pay","error":"card declined"}`), event("bad", 4, wire.RunFinished, `{"status":"failed"}`),
		event("odd", 1, wire.RunStarted, `{}`), event("odd", 2, wire.RunFinished, `{}`), event("odd", 3, wire.NodeStarted, `{"nodeId":"late"}`))
	s.api("acme", http.MethodPost, wire.SalesPath+"?branch=north", `{"local_id":"R-1","occurred_at":0,"total":12.50}`)
	s.api("acme", http.MethodPost, wire.MovementsPath+"?branch=north",
		`{"movements":[{"local_id":"M-1","occurred_at":0,"product_id":"mug","quantity":-6,"reason":"waste"}]}`)
}

// fillWithMarkup puts it in every field that a user can, and returns the pages that show one.
func (s *site) fillWithMarkup() (pages []string) {
	fields := fmt.Sprintf(`{"workflowId":%[1]q,"nodeId":%[1]q,"nodeType":%[1]q,"target":%[1]q,"error":%[1]q}`, markup)
	s.upload(markup, event("x", 1, wire.RunStarted, fields), event("x", 2, wire.NodeStarted, fields), event("x", 3, wire.NodeFailed, fields),
		event("x", 4, markup[:64], fields), event("x", 5, wire.RunFinished, fmt.Sprintf(`{"status":%q}`, "failed "+markup)))
	text := url.QueryEscape(markup)
	s.api(markup, http.MethodPut, "/v1/kinds/note", fmt.Sprintf(`{"schema":{"properties":{"currency":{"type":"string","title":%q}}}}`, markup))
	s.api(markup, http.MethodPut, "/v1/meters/sold", fmt.Sprintf(
		`{"source":"sale","where":{"currency":%q},"aggregate":"sum","value":"total","by":["product_id","currency"]}`, markup))
	record := fmt.Sprintf(`{"local_id":%[1]q,"occurred_at":0,"total":1,"currency":%[1]q,"product_id":%[1]q,"quantity":1,"reason":"sale",`+
		`"lines":[{"product_id":%[1]q,"name":%[1]q,"quantity":%[1]q,"unit_price":%[1]q}]}`, markup)
	s.api(markup, http.MethodPost, wire.SalesPath+"?branch="+text, record)
	s.api(markup, http.MethodPost, wire.MovementsPath+"?branch="+text, `{"movements":[`+record+`]}`)
	s.api(markup, http.MethodPost, wire.RecordsPath+"?kind=note&branch="+text, `{"records":[`+record+`]}`)
	s.api(markup, http.MethodPost, wire.DeviceReportPath+"?branch="+text, fmt.Sprintf(`{"deviceId":"till","name":%q,"pending":1,"stuck":0}`, markup))
	s.api(markup, http.MethodPost, "/v1/stock-movements:void?branch="+text, fmt.Sprintf(`{"local_id":%[1]q,"note":%[1]q}`, markup))
	s.api(markup, http.MethodPost, "/v1/review:decide", fmt.Sprintf(`{"runId":"x","rule":"denied_target","decision":"confirmed","note":%q}`, markup))
	return []string{
		"/", "/?workflow=" + text, "/run?id=x&at=3", "/usage", "/accounts", "/review?state=all&only=" + text, "/tills", "/tills?kind=stock-movement",
		"/tills/takings?from=1970-01-01&to=1970-01-01", "/tills/stock?search=" + text, "/tills?kind=stock-movement&product=" + text,
		"/tills/void?branch=" + text + "&id=" + text, "/review/flag?id=x&rule=denied_target",
		"/records", "/records/void?kind=note&branch=" + text + "&id=" + text, "/meters", "/meter?name=sold&from=&accounts=all",
		"/tills/record?branch=" + text + "&id=" + text, "/tills/record?kind=stock-movement&branch=" + text + "&id=" + text,
	}
}

// session is a browser without one.
type session struct {
	*site
	token string
}

func (s *site) as(role auth.Role, account string) session { return session{s, s.token(role, account)} }

func (s session) do(r *http.Request) *httptest.ResponseRecorder {
	r.Header.Set("Accept", cmp.Or(r.Header.Get("Accept"), "text/html"))
	r.AddCookie(&http.Cookie{Name: "counterfoil", Value: s.token})
	return s.serve(r)
}

func (s session) page(status int, target string) string {
	s.Helper()
	reply := s.do(httptest.NewRequest(http.MethodGet, target, nil))
	if reply.Code != status {
		s.Fatalf("GET %s: %d, want %d: %s", target, reply.Code, status, reply.Body)
	}
	return reply.Body.String()
}

// link returns the address that the element with an id leads to, or "" if the page has none.
func link(page, id string) string {
	match := regexp.MustCompile(`id="` + id + `"[^>]*? href="[./]*/(.*?)"`).FindStringSubmatch(page)
	if match == nil {
		return ""
	}
	return "/" + html.UnescapeString(match[1])
}

func (s session) formKey() string {
	return regexp.MustCompile(`name="key" value="(\w+)"`).FindStringSubmatch(s.page(http.StatusOK, "/usage"))[1]
}

func form(target, fields string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(fields))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func (s *site) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%s is not in:\n%.6000s", part, text)
		}
	}
}

func (s *site) lacks(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.Errorf("%s is in:\n%.6000s", part, text)
		}
	}
}
