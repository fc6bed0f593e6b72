// Package console is the web console: pages rendered on the server from the same
// readers, and under the same roles, as the API. It is not an API for other programs.
package console

import (
	"net/http"
	"strings"
	"sync"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service/deps"
)

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// admission is who may use a route.
type admission struct {
	auth.Permission // The zero value lets in those who have not signed in.
	// oneAccount sends staff who have no account of their own to pick one.
	oneAccount bool
}

var (
	anyone     = admission{}
	signedIn   = admission{auth.Read, false}
	read       = admission{auth.Read, true}
	manage     = admission{auth.Manage, true}
	audit      = admission{auth.Audit, false}
	auditOne   = admission{auth.Audit, true}
	administer = admission{auth.Administer, true}

	administerAll = admission{auth.Administer, false}
)

type route struct {
	pattern string
	section string // The tab that its pages are under.
	needs   admission
	handle  func(*visit) error
}

const signOutPath = "/signout"

// No path holds a name, because API Gateway decodes paths before the service sees them.
var routes = []route{
	{"GET /signin", "", anyone, (*visit).signInPage},
	{"POST /signin", "", anyone, (*visit).signIn},
	{"GET /signin/provider", "", anyone, (*visit).goToProvider},
	{"GET " + returnPath, "", anyone, (*visit).returnFromProvider},
	{"POST " + signOutPath, "", signedIn, (*visit).signOut},
	{"POST /zone", "", signedIn, (*visit).chooseZone},
	{"GET /assets/{version}/{name}", "", anyone, (*visit).asset},

	{"GET /{$}", "runs", read, (*visit).runsPage},
	{"GET /run", "runs", read, (*visit).runPage},
	{"GET /run/payload", "runs", read, (*visit).wholePayload},
	{"GET /run/error", "runs", read, (*visit).wholeError},
	{"GET /run/failure", "runs", read, (*visit).lastFailure},

	{"GET /usage", "usage", read, (*visit).usagePage},
	{"GET /usage.csv", "usage", read, (*visit).usageCSV},
	{"GET /meters", "meters", signedIn, (*visit).metersPage},
	{"GET /meter", "meters", signedIn, (*visit).meterPage},
	{"GET /meter.csv", "meters", signedIn, (*visit).meterCSV},
	{"GET /accounts", "accounts", audit, (*visit).accountsPage},
	{"GET /accounts.csv", "accounts", audit, (*visit).accountsCSV},

	{"GET /tills/takings", "tills", read, (*visit).takingsPage},
	{"GET /tills/takings.csv", "tills", read, (*visit).takingsCSV},
	{"GET /tills/stock", "tills", read, (*visit).stockPage},
	{"GET /tills/stock.csv", "tills", read, (*visit).stockCSV},
	{"GET /tills", "tills", read, (*visit).recordsPage},
	{"GET /tills.csv", "tills", read, (*visit).recordsCSV},
	{"GET /tills/record", "tills", read, (*visit).recordPage},
	{"GET /tills/record.json", "tills", read, (*visit).wholeRecord},
	{"GET /tills/void", "tills", manage, (*visit).voidPage},
	{"POST /tills/void", "tills", manage, (*visit).void},

	{"GET /records", "records", read, (*visit).declaredRecordsPage},
	{"GET /records.csv", "records", read, (*visit).recordsCSV},
	{"GET /records/record", "records", read, (*visit).recordPage},
	{"GET /records/record.json", "records", read, (*visit).wholeRecord},
	{"GET /records/void", "records", manage, (*visit).voidPage},
	{"POST /records/void", "records", manage, (*visit).void},

	{"GET /devices", "devices", signedIn, (*visit).devicesPage},
	{"GET /devices/stuck", "devices", audit, (*visit).stuckDevicesPage},
	{"POST /devices/forget", "devices", manage, (*visit).forgetDevice},
	{"GET /devices/add", "devices", manage, (*visit).pairingPage},
	{"POST /devices/add", "devices", manage, (*visit).makePairingCode},
	{"GET /devices/sent", "devices", read, (*visit).sentPage},
	{"GET /blocks", "devices", read, (*visit).blocksPage},
	{"GET /blocks/add", "devices", manage, (*visit).blockPage},
	{"POST /blocks/add", "devices", manage, (*visit).block},
	{"POST /blocks/lift", "devices", manage, (*visit).liftBlock},

	{"GET /review", "review", audit, (*visit).reviewPage},
	{"GET /review/flag", "review", auditOne, (*visit).flagPage},
	{"GET /review/evidence", "review", auditOne, (*visit).evidence},
	{"POST /review/decide", "review", administer, (*visit).decide},

	{"GET /webhooks", "webhooks", audit, (*visit).webhooksPage},
	{"POST /webhooks/retry", "webhooks", administerAll, (*visit).retryNotices},
	{"POST /webhooks/retry-one", "webhooks", administerAll, (*visit).retryNotice},
	{"POST /webhooks/give-up", "webhooks", administerAll, (*visit).giveUpNotice},
}

type console struct {
	deps.Deps
	verifier auth.Verifier
	access   access.Service
	provider access.Provider // Nil if people sign in only by pasting a token.
	routes   []route
	site     func() *site
}

// Site is the console as an http.Handler.
type Site struct{ mux *http.ServeMux }

// Handler serves the console. Nothing is parsed until a page is asked for, so a
// cold start that only serves the API does not pay for it.
func Handler(service access.Service, verifier auth.Verifier, provider access.Provider) Site {
	if provider != nil {
		verifier = provider
	}
	c := &console{service.Deps, verifier, service, provider, routes, sync.OnceValue(loadSite)}
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.pattern, c.serve(r))
	}
	mux.Handle(anyPath, c.serve(route{needs: signedIn, handle: (*visit).noPage}))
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

func (v *visit) noPage() error {
	return apierr.NotFound("there is no page %.200q", v.r.URL.Path)
}
