// Package console is the web console: pages rendered on the server from the same
// readers, and under the same roles, as the API. It is not an API for other programs.
package console

import (
	"net/http"
	"strings"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/web/console/devices"
	"github.com/counterfoil/counterfoil/shared/web/console/meters"
	"github.com/counterfoil/counterfoil/shared/web/console/records"
	"github.com/counterfoil/counterfoil/shared/web/console/runs"
	"github.com/counterfoil/counterfoil/shared/web/console/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/signin"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/web/console/usage"
	"github.com/counterfoil/counterfoil/shared/web/console/webhooks"
)

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var (
	anyone     = ui.Admission{}
	signedIn   = ui.Admission{Permission: auth.Read}
	read       = ui.Admission{Permission: auth.Read, OneAccount: true}
	manage     = ui.Admission{Permission: auth.Manage, OneAccount: true}
	audit      = ui.Admission{Permission: auth.Audit}
	auditOne   = ui.Admission{Permission: auth.Audit, OneAccount: true}
	administer = ui.Admission{Permission: auth.Administer, OneAccount: true}

	administerAll = ui.Admission{Permission: auth.Administer}
)

type route struct {
	pattern string
	section string // The tab that its pages are under.
	needs   ui.Admission
	handle  func(*ui.Visit) error
}

// on makes a route's handler from a method of one group of pages.
func on[V ~struct{ *ui.Visit }](handle func(V) error) func(*ui.Visit) error {
	return func(v *ui.Visit) error { return handle(V{v}) }
}

// No path holds a name, because API Gateway decodes paths before the service sees them.
var routes = []route{
	{"GET /signin", "", anyone, on(signin.Visit.SignInPage)},
	{"POST /signin", "", anyone, on(signin.Visit.SignIn)},
	{"GET /signin/provider", "", anyone, on(signin.Visit.GoToProvider)},
	{"GET " + signin.ReturnPath, "", anyone, on(signin.Visit.ReturnFromProvider)},
	{"POST " + ui.SignOutPath, "", signedIn, on(signin.Visit.SignOut)},
	{"POST /zone", "", signedIn, (*ui.Visit).ChooseZone},
	{"GET /assets/{version}/{name}", "", anyone, (*ui.Visit).Asset},

	{"GET /{$}", "runs", read, on(runs.Visit.RunsPage)},
	{"GET /run", "runs", read, on(runs.Visit.RunPage)},
	{"GET /run/payload", "runs", read, on(runs.Visit.WholePayload)},
	{"GET /run/error", "runs", read, on(runs.Visit.WholeError)},
	{"GET /run/failure", "runs", read, on(runs.Visit.LastFailure)},

	{"GET /usage", "usage", read, on(usage.Visit.UsagePage)},
	{"GET /usage.csv", "usage", read, on(usage.Visit.UsageCSV)},
	{"GET /meters", "meters", signedIn, on(meters.Visit.MetersPage)},
	{"GET /meter", "meters", signedIn, on(meters.Visit.MeterPage)},
	{"GET /meter.csv", "meters", signedIn, on(meters.Visit.MeterCSV)},
	{"GET /accounts", "accounts", audit, on(usage.Visit.AccountsPage)},
	{"GET /accounts.csv", "accounts", audit, on(usage.Visit.AccountsCSV)},

	{"GET /tills/takings", "tills", read, on(shop.Visit.TakingsPage)},
	{"GET /tills/takings.csv", "tills", read, on(shop.Visit.TakingsCSV)},
	{"GET /tills/stock", "tills", read, on(shop.Visit.StockPage)},
	{"GET /tills/stock.csv", "tills", read, on(shop.Visit.StockCSV)},
	{"GET /tills", "tills", read, on(records.Visit.RecordsPage)},
	{"GET /tills.csv", "tills", read, on(records.Visit.RecordsCSV)},
	{"GET /tills/record", "tills", read, on(records.Visit.RecordPage)},
	{"GET /tills/record.json", "tills", read, on(records.Visit.WholeRecord)},
	{"GET /tills/void", "tills", manage, on(records.Visit.VoidPage)},
	{"POST /tills/void", "tills", manage, on(records.Visit.Void)},

	{"GET /records", "records", read, on(records.Visit.DeclaredRecordsPage)},
	{"GET /records.csv", "records", read, on(records.Visit.RecordsCSV)},
	{"GET /records/record", "records", read, on(records.Visit.RecordPage)},
	{"GET /records/record.json", "records", read, on(records.Visit.WholeRecord)},
	{"GET /records/void", "records", manage, on(records.Visit.VoidPage)},
	{"POST /records/void", "records", manage, on(records.Visit.Void)},

	{"GET /devices", "devices", signedIn, on(devices.Visit.DevicesPage)},
	{"GET /devices/stuck", "devices", audit, on(devices.Visit.StuckDevicesPage)},
	{"POST /devices/forget", "devices", manage, on(devices.Visit.ForgetDevice)},
	{"GET /devices/add", "devices", manage, on(devices.Visit.PairingPage)},
	{"POST /devices/add", "devices", manage, on(devices.Visit.MakePairingCode)},
	{"GET /devices/sent", "devices", read, on(records.Visit.SentPage)},
	{"GET /blocks", "devices", read, on(devices.Visit.BlocksPage)},
	{"GET /blocks/add", "devices", manage, on(devices.Visit.BlockPage)},
	{"POST /blocks/add", "devices", manage, on(devices.Visit.Block)},
	{"POST /blocks/lift", "devices", manage, on(devices.Visit.LiftBlock)},

	{"GET /review", "review", audit, on(runs.Visit.ReviewPage)},
	{"GET /review/flag", "review", auditOne, on(runs.Visit.FlagPage)},
	{"GET /review/evidence", "review", auditOne, on(runs.Visit.Evidence)},
	{"POST /review/decide", "review", administer, on(runs.Visit.Decide)},

	{"GET /webhooks", "webhooks", audit, on(webhooks.Visit.WebhooksPage)},
	{"POST /webhooks/retry", "webhooks", administerAll, on(webhooks.Visit.RetryNotices)},
	{"POST /webhooks/retry-one", "webhooks", administerAll, on(webhooks.Visit.RetryNotice)},
	{"POST /webhooks/give-up", "webhooks", administerAll, on(webhooks.Visit.GiveUpNotice)},
}

// Site is the console as an http.Handler.
type Site struct{ mux *http.ServeMux }

// Handler serves the console. Nothing is parsed until a page is asked for, so a
// cold start that only serves the API does not pay for it.
func Handler(service access.Service, verifier auth.Verifier, provider access.Provider) Site {
	if provider != nil {
		verifier = provider
	}
	c := &ui.Console{Deps: service.Deps, Verifier: verifier, Access: service, Provider: provider, Sections: sections}
	mux := http.NewServeMux()
	for _, r := range routes {
		c.Patterns = append(c.Patterns, r.pattern)
		mux.Handle(r.pattern, c.Serve(r.section, r.needs, r.handle))
	}
	mux.Handle(anyPath, c.Serve("", signedIn, noPage))
	return Site{mux}
}

// anyPath is the pattern that matches what no route does.
const anyPath = "/"

// Serves reports whether the request is for a page, or comes from a browser. The
// API answers the rest, so that a device with a mistyped URL gets an error that it can read.
func (s Site) Serves(r *http.Request) bool {
	_, pattern := s.mux.Handler(r)
	return pattern != anyPath || strings.Contains(r.Header.Get("Accept"), "text/html")
}

func (s Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // Under no-referrer, forms would send Origin: null.
	header.Set("Cache-Control", "no-store")
	s.mux.ServeHTTP(w, r)
}

func noPage(v *ui.Visit) error {
	return apierr.NotFound("there is no page %.200q", v.R.URL.Path)
}
