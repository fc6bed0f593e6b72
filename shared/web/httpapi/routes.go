// Package httpapi is the HTTP API: routes, tokens, bodies and replies. What a
// route does is the business of the package that it calls.
package httpapi

import (
	"net/http"
	"strings"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/erasure"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/web/inflight"
	"github.com/counterfoil/counterfoil/shared/web/origins"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// API is what the routes are made of.
type API struct {
	deps.Deps
	Verifier auth.Verifier
	Access   access.Service
	Waker    store.Waker
	Eraser   erasure.Eraser
	Origins  origins.Set       // Those whose pages may call the API.
	Bodies   *inflight.Budget  // Bounds the request bodies in memory. It may be nil.
	Replies  *inflight.Replies // Bounds the replies in memory. It may be nil.
	CanStore func() bool       // Decides the answer of /healthz. It may be nil.
	Console  Console           // It may be nil.
}

// Console is the web pages that share the API's address.
type Console interface {
	http.Handler
	// Serves reports whether a request outside the API is the console's to answer.
	Serves(*http.Request) bool
}

// scope says whether a route works within one account.
type scope bool

const (
	oneAccount  scope = true
	allAccounts scope = false
)

// route is one row of the routes table. The check of filters and the hint in a
// 404 both follow from the table, so a new route needs only its row.
type route struct {
	pattern string
	needs   auth.Permission
	scope   scope
	handle  func(*call) (reply, error)
	takes   filters
}

// noToken is what a route needs that anybody may call.
var noToken = auth.Permission{}

var routes = []route{
	{"POST " + wire.EventsPath, auth.Upload, oneAccount, (*call).appendEvents, nil},
	{"POST " + wire.CheckPath, auth.Upload, oneAccount, (*call).checkRuns, nil},
	{"POST " + wire.SalesPath, auth.Upload, oneAccount, (*call).pushSales, nil},
	{"POST " + wire.MovementsPath, auth.Upload, oneAccount, (*call).pushMovements, nil},
	{"POST " + wire.RecordsPath, auth.Upload, oneAccount, ofAnyKind(pushRecords), filters{"kind"}},
	{"POST " + wire.ImportPath, auth.Administer, oneAccount, (*call).importEvents, nil},
	{"GET " + wire.WhoAmIPath, auth.Upload, oneAccount, (*call).whoAmI, nil},

	{"GET /v1/runs", auth.Read, oneAccount, (*call).listRuns, filters{"status", "workflowId", "from", "to"}},
	{"GET /v1/runs/{runId}", auth.Read, oneAccount, (*call).showRun, nil},
	{"GET /v1/runs/{runId}/events", auth.Read, oneAccount, (*call).listEvents, filters{"fromSeq", "arrivals"}},
	{"GET /v1/usage", auth.Read, oneAccount, (*call).usage, filters{"basis", "from", "to"}},
	{"GET /v1/accounts/usage", auth.Audit, allAccounts, (*call).accountsUsage, filters{"month"}},

	{"GET /v1/kinds", auth.ReadLists, allAccounts, (*call).listKinds, nil},
	{"PUT /v1/kinds/{name}", auth.Administer, allAccounts, (*call).putKind, nil},
	{"GET /v1/meters", auth.Read, allAccounts, (*call).listMeters, nil},
	{"PUT /v1/meters/{name}", auth.Administer, allAccounts, (*call).putMeter, nil},
	{"DELETE /v1/meters/{name}", auth.Administer, allAccounts, (*call).deleteMeter, nil},
	{"GET /v1/meters/{name}/rows", auth.Read, oneAccount, (*call).meterRows, meterFilters},
	{"GET /v1/accounts/meters/{name}/rows", auth.Audit, allAccounts, (*call).accountsMeterRows, meterFilters},

	{"GET /v1/records", auth.Read, oneAccount, ofAnyKind(listRecords), recordFilters.and("kind")},
	{"POST /v1/records:void", auth.Manage, oneAccount, ofAnyKind(voidRecord), filters{"kind"}},
	{"GET /v1/sales", auth.Read, oneAccount, (*call).listSales, recordFilters},
	{"GET /v1/stock-movements", auth.Read, oneAccount, (*call).listMovements, recordFilters.and("product_id")},
	{"GET /v1/takings", auth.Read, oneAccount, (*call).takings, filters{"from", "to", "tz"}},
	{"GET /v1/stock", auth.Read, oneAccount, (*call).stock, filters{"product_id", "search"}},
	{"GET /v1/branches", auth.Read, oneAccount, (*call).listBranches, nil},
	{"GET /v1/products", auth.ReadLists, oneAccount, (*call).listProducts, nil},
	{"PUT /v1/products", auth.Manage, oneAccount, (*call).putProducts, nil},
	{"POST /v1/sales:void", auth.Manage, oneAccount, kindHandler(voidRecord).of(shop.Sale), nil},
	{"POST /v1/stock-movements:void", auth.Manage, oneAccount, kindHandler(voidRecord).of(shop.Movement), nil},

	{"GET /v1/export/settled", auth.Read, allAccounts, (*call).showSettled, nil},
	{"GET /v1/export/changes", auth.Read, oneAccount, ofOneAccount(exportChanges), changeFilters},
	{"GET /v1/accounts/export/changes", auth.Audit, allAccounts, ofAllAccounts(exportChanges), changeFilters},
	{"GET /v1/export/events", auth.Read, oneAccount, ofOneAccount(exportEvents), byArrival},
	{"GET /v1/export/sales", auth.Read, oneAccount, ofOneAccount(exportOwn(shop.Sale)), byArrival},
	{"GET /v1/export/stock-movements", auth.Read, oneAccount, ofOneAccount(exportOwn(shop.Movement)), byArrival},
	{"GET /v1/export/records", auth.Read, oneAccount, ofOneAccount(exportRecords), byArrival.and("kind")},
	{"GET /v1/accounts/export/records", auth.Audit, allAccounts, ofAllAccounts(exportRecords), byArrival.and("kind")},
	{"GET /v1/accounts/export/events", auth.Audit, allAccounts, ofAllAccounts(exportEvents), byArrival},
	{"GET /v1/accounts/export/sales", auth.Audit, allAccounts, ofAllAccounts(exportOwn(shop.Sale)), byArrival},
	{"GET /v1/accounts/export/stock-movements", auth.Audit, allAccounts, ofAllAccounts(exportOwn(shop.Movement)), byArrival},

	{"POST " + wire.DeviceReportPath, auth.Upload, oneAccount, (*call).reportDevice, nil},
	{"GET /v1/devices", auth.Read, oneAccount, (*call).listDevices, filters{"state"}},
	{"GET /v1/accounts/devices", auth.Audit, allAccounts, (*call).listStuckDevices, filters{"state"}},
	{"DELETE /v1/devices/{deviceId...}", auth.Manage, oneAccount, (*call).forgetDevice, filters{"deviceId"}},

	{"POST /v1/pairings", auth.Manage, oneAccount, (*call).makePairingCode, nil},
	{"POST " + wire.PairPath, noToken, allAccounts, (*call).pairDevice, nil},
	{"POST " + wire.RenewPath, auth.Renew, allAccounts, (*call).renewToken, nil},
	{"GET /v1/blocks", auth.Read, oneAccount, (*call).listBlocks, nil},
	{"POST /v1/blocks", auth.Manage, oneAccount, (*call).addBlock, nil},
	{"POST /v1/blocks:lift", auth.Manage, oneAccount, (*call).liftBlock, nil},

	{"GET /v1/notices", auth.Audit, allAccounts, (*call).listNotices, filters{"since"}},
	{"GET /v1/notices/given-up", auth.Audit, allAccounts, (*call).listGivenUpNotices, nil},
	{"POST /v1/notices:retry", auth.Administer, allAccounts, (*call).retryNotices, nil},
	{"POST /v1/notices:giveUp", auth.Administer, allAccounts, (*call).giveUpNotice, nil},
	{"POST /v1/notices:test", auth.Administer, allAccounts, (*call).sendTestNotice, nil},

	{"GET /v1/review", auth.Audit, allAccounts, (*call).reviewFeed, filters{"state"}},
	{"POST /v1/review:decide", auth.Administer, allAccounts, (*call).decideFlag, nil},
	{"DELETE /v1/runs/{runId}", auth.Administer, oneAccount, (*call).eraseRun, nil},
	// API Gateway decodes the path, so an account's name can span segments.
	{"DELETE /v1/accounts/{account...}", auth.Administer, allAccounts, (*call).eraseAccount, nil},
}

// Handler returns the whole API.
func (a API) Handler() http.Handler {
	mux := http.NewServeMux()
	known := knownFilters(routes)
	for _, r := range routes {
		mux.Handle(r.pattern, a.guard(r, known))
	}
	mux.HandleFunc("GET /healthz", a.health)
	return a.observe(a.allowOrigins(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inAPI := strings.HasPrefix(r.URL.Path, "/v1/") || r.URL.Path == "/healthz"
		_, pattern := mux.Handler(r)
		switch {
		case pattern != "":
			traceOf(r.Context()).route = pattern
			mux.ServeHTTP(w, r)
		case !inAPI && a.Console != nil && a.Console.Serves(r):
			ctx, cancel := withReserve(r.Context())
			defer cancel()
			traceOf(ctx).route = "console"
			a.withRoom(w, r, "", func(w http.ResponseWriter) { a.Console.ServeHTTP(w, r.WithContext(ctx)) })
		default:
			a.fail(w, r, noRoute(w, r, mux))
		}
	})))
}
