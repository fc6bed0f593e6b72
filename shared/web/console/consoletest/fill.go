package consoletest

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// EventAt is an event that occurred some seconds after Began.
func EventAt(run string, seq, second int, kind, payload string) string {
	return fmt.Sprintf(`{"id":%q,"runId":%q,"seq":%d,"type":%q,"occurredAt":%d,"payload":%s}`,
		uuid.NewString(), run, seq, kind, Began.Add(time.Duration(second)*time.Second).UnixMilli(), payload)
}

// Event is an event that occurred seq seconds after Began.
func Event(run string, seq int, kind, payload string) string {
	return EventAt(run, seq, seq, kind, payload)
}

// Numbered returns names such as prefix00 and prefix01.
func Numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("%s%02d", prefix, i))
	}
	return names
}

// Fill gives acme a good run, a failed one, one that is flagged, and a till.
func (s *Site) Fill() {
	s.Upload("acme",
		Event("good", 1, wire.RunStarted, `{"workflowId":"restock"}`), Event("good", 2, wire.RunFinished, `{}`),
		Event("bad", 1, wire.RunStarted, `{"workflowId":"checkout"}`), Event("bad", 2, wire.NodeStarted, `{"nodeId":"pay"}`),
		Event("bad", 3, wire.NodeFailed, `{"nodeId":"pay","error":"card declined"}`), Event("bad", 4, wire.RunFinished, `{"status":"failed"}`),
		Event("odd", 1, wire.RunStarted, `{}`), Event("odd", 2, wire.RunFinished, `{}`), Event("odd", 3, wire.NodeStarted, `{"nodeId":"late"}`))
	s.API("acme", http.MethodPost, wire.SalesPath+"?branch=north", `{"local_id":"R-1","occurred_at":0,"total":12.50}`)
	s.API("acme", http.MethodPost, wire.MovementsPath+"?branch=north",
		`{"movements":[{"local_id":"M-1","occurred_at":0,"product_id":"mug","quantity":-6,"reason":"waste"}]}`)
}

// Markup runs a script wherever it is not treated as text.
const Markup = `"'><img src=x onerror=alert(1)></textarea></pre><script>alert(1)</script>`

// FillWithMarkup puts it in every field that a user can, and returns the pages that show one.
func (s *Site) FillWithMarkup() (pages []string) {
	fields := fmt.Sprintf(`{"workflowId":%[1]q,"nodeId":%[1]q,"nodeType":%[1]q,"target":%[1]q,"error":%[1]q}`, Markup)
	s.Upload(Markup, Event("x", 1, wire.RunStarted, fields), Event("x", 2, wire.NodeStarted, fields), Event("x", 3, wire.NodeFailed, fields),
		Event("x", 4, Markup[:64], fields), Event("x", 5, wire.RunFinished, fmt.Sprintf(`{"status":%q}`, "failed "+Markup)))
	text := url.QueryEscape(Markup)
	s.API(Markup, http.MethodPut, "/v1/kinds/note", fmt.Sprintf(`{"schema":{"properties":{"currency":{"type":"string","title":%q}}}}`, Markup))
	s.API(Markup, http.MethodPut, "/v1/meters/sold", fmt.Sprintf(
		`{"source":"sale","where":{"currency":%q},"aggregate":"sum","value":"total","by":["product_id","currency"]}`, Markup))
	record := fmt.Sprintf(`{"local_id":%[1]q,"occurred_at":0,"total":1,"currency":%[1]q,"product_id":%[1]q,"quantity":1,"reason":"sale",`+
		`"lines":[{"product_id":%[1]q,"name":%[1]q,"quantity":%[1]q,"unit_price":%[1]q}]}`, Markup)
	s.API(Markup, http.MethodPost, wire.SalesPath+"?branch="+text, record)
	s.API(Markup, http.MethodPost, wire.MovementsPath+"?branch="+text, `{"movements":[`+record+`]}`)
	s.API(Markup, http.MethodPost, wire.RecordsPath+"?kind=note&branch="+text, `{"records":[`+record+`]}`)
	s.API(Markup, http.MethodPost, wire.DeviceReportPath+"?branch="+text, fmt.Sprintf(`{"deviceId":"till","name":%q,"pending":1,"stuck":0}`, Markup))
	s.API(Markup, http.MethodPost, "/v1/stock-movements:void?branch="+text, fmt.Sprintf(`{"local_id":%[1]q,"note":%[1]q}`, Markup))
	s.API(Markup, http.MethodPost, "/v1/review:decide", fmt.Sprintf(`{"runId":"x","rule":"denied_target","decision":"confirmed","note":%q}`, Markup))
	return []string{
		"/", "/?workflow=" + text, "/run?id=x&at=3", "/usage", "/accounts", "/review?state=all&only=" + text, "/tills", "/tills?kind=stock-movement",
		"/tills/takings?from=1970-01-01&to=1970-01-01", "/tills/stock?search=" + text, "/tills?kind=stock-movement&product=" + text,
		"/tills/void?branch=" + text + "&id=" + text, "/review/flag?id=x&rule=denied_target",
		"/records", "/records/void?kind=note&branch=" + text + "&id=" + text, "/meters", "/meter?name=sold&from=&accounts=all",
		"/tills/record?branch=" + text + "&id=" + text, "/tills/record?kind=stock-movement&branch=" + text + "&id=" + text,
	}
}

// Flag gives acme some runs that go on after they finish.
func (s *Site) Flag(runs ...string) {
	for _, run := range runs {
		s.Upload("acme", Event(run, 1, wire.RunFinished, "{}"), Event(run, 2, wire.NodeStarted, "{}"))
	}
}

// ColleagueConfirms decides a run's flag through the API.
func (s *Site) ColleagueConfirms(run string) {
	s.API("acme", http.MethodPost, "/v1/review:decide", fmt.Sprintf(`{"runId":%q,"rule":"events_after_finish","decision":"confirmed","note":"a colleague's"}`, run))
}

// ReportAgo has a device's report arrive some time before the present.
func (s *Site) ReportAgo(ago time.Duration, account, branch, report string) {
	s.Helper()
	earlier := *s
	earlier.Config.Now = func() time.Time { return Began.Add(-ago) }
	earlier.Handler = service.Handler(earlier.Config)
	earlier.API(account, http.MethodPost, wire.DeviceReportPath+"?branch="+url.QueryEscape(branch), report)
}

// FillDevices gives acme a healthy, a silent and a stuck device, and globex a stuck one.
func (s *Site) FillDevices() {
	s.ReportAgo(0, "acme", "north", `{"deviceId":"a","name":"till-1","app":"pos/3.1.0","pending":0,"stuck":0,"clock":"2026-03-10T12:00:40Z"}`)
	s.ReportAgo(72*time.Hour, "acme", "south", `{"deviceId":"6f1c2a0e-7f0a-4c57-9d0e-5a2f3c9b8e11","pending":4,"stuck":0}`)
	s.ReportAgo(5*time.Minute, "acme", "north", `{"deviceId":"z","name":"till-2","app":"pos/2.9.4","pending":3,"stuck":3,"clock":"2026-03-10T09:55:00Z",
		"oldestUnsentAt":"2026-03-09T07:00:00Z","reasons":[{"code":"unknown_product","count":2},{"code":"of_a_later_version","count":1}]}`)
	s.ReportAgo(time.Hour, "globex", "", `{"deviceId":"p","name":"van","pending":0,"stuck":1}`)
}

// TokensMeter is the format of a meter's definition, with room for more members.
const TokensMeter = `{"source":"event","aggregate":"sum","value":"payload.tokens","by":["payload.model","type"]%s}`

func (s *Site) Declare(name, definition string) {
	s.API("acme", http.MethodPut, "/v1/meters/"+name, definition)
}

// SpendTokens gives acme events on the 9th at 22:00 and on the 10th at 12:00, and globex one.
func (s *Site) SpendTokens() {
	s.Upload("acme",
		EventAt("a", 1, -14*3600, "Call", `{"model":"small","tokens":1000}`), Event("a", 2, "Call", `{"model":"small","tokens":"200.5"}`),
		Event("a", 3, "Call", `{"model":"=large","tokens":5000}`), Event("a", 4, "Call", `{"tokens":7}`), Event("a", 5, "Call", `{"model":"tiny"}`))
	s.Upload("globex", Event("b", 1, "Call", `{"model":"small","tokens":9000}`))
}

// Sell stores a receipt in THB. total is JSON.
func (s *Site) Sell(branch, id, at, total string) {
	s.API("acme", http.MethodPost, wire.SalesPath+"?branch="+branch, fmt.Sprintf(`{"local_id":%q,"occurred_at":%q,"total":%s,"currency":"thb"}`, id, at, total))
}

func (s *Site) Move(branch, id, product, quantity string) {
	s.API("acme", http.MethodPost, wire.MovementsPath+"?branch="+branch,
		fmt.Sprintf(`{"movements":[{"local_id":%q,"occurred_at":"2026-03-10T09:00:00Z","product_id":%q,"quantity":%s,"reason":"sale"}]}`, id, product, quantity))
}

// OpenShop gives acme two branches, which both have a receipt R-1.
func (s *Site) OpenShop() {
	s.Sell("north", "R-1", "2026-03-10T09:00:00Z", "1.2e3")
	s.Sell("north", "R-2", "2026-03-10T10:00:00Z", "-12.5")
	s.Sell("south", "R-1", "2026-03-10T11:00:00Z", "40")
	s.Sell("north", "R-0", "2026-03-09T20:00:00Z", `"7.25"`)
	s.API("acme", http.MethodPut, "/v1/products", `{"products":[{"product_id":"mug","name":"Café mug"},{"product_id":"tea","name":"=Green tea"}]}`)
	s.Move("north", "M-1", "mug", "-1200")
	s.Move("north", "M-2", "mug", "-6")
	s.Move("north", "M-3", "tea", "2.5")
}
