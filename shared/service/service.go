// Package service assembles the service from a back end's adapters. The
// Lambdas, serve and the simulator all run what it builds.
package service

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/derive"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/web/console"
	"github.com/counterfoil/counterfoil/shared/web/httpapi"
	"github.com/counterfoil/counterfoil/shared/web/inflight"
	"github.com/counterfoil/counterfoil/shared/web/origins"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// Config is a deployment's adapters and settings.
type Config struct {
	Table    store.Table
	Archive  store.Archive
	Waker    store.Waker     // For uploads.
	Verifier auth.Verifier   // For every route.
	Signer   auth.Signer     // For paired devices. Without one, pairing is off.
	Renewer  auth.Signer     // Optional: a cheaper Signer for renewals.
	Provider access.Provider // For signing in to the console. It may be nil.
	Origins  origins.Set     // Those whose pages may call the API. It may be nil.
	// Bodies bounds the request bodies in memory. A Lambda takes one request at a time, and leaves it nil.
	Bodies  *inflight.Budget
	Replies *inflight.Replies // Likewise, for the replies to reads.
	// CanStore, if set, makes /healthz fail while uploads cannot be stored.
	CanStore func() bool

	Rules     summary.Rules
	Retention retention.Periods
	Lag       janitor.Lag // The zero value is janitor.CloudLag, which is safe anywhere.

	Webhooks    webhooks.Settings // The zero value is off.
	NoticeWaker notice.Waker

	// All of these are optional. See deps.Deps and janitor.Janitor.
	Log         *slog.Logger
	Metrics     *metrics.Emitter
	Scrubber    *janitor.Scrubber
	Now         func() time.Time
	Sleep       func(context.Context, time.Duration) error
	Concurrency int

	ConfirmClockAfter time.Duration
	CatalogLife       time.Duration // See catalog.Cache.
	BlocksLife        time.Duration // How long blocks are cached. At zero they are read for each request.
}

func (c Config) deps() deps.Deps {
	b := deps.Deps{
		Table: c.Table, Archive: c.Archive, Log: c.Log, Metrics: c.Metrics,
		Now: c.Now, Sleep: c.Sleep, Concurrency: c.Concurrency, ConfirmClockAfter: c.ConfirmClockAfter,
		Notices: c.Webhooks.Types, NoticeWaker: c.NoticeWaker, CatalogCache: &catalog.Cache{Life: c.CatalogLife},
	}.WithDefaults()
	b.Log = httpapi.WithRequestIDs(b.Log)
	if b.Notices.On() {
		b.Table = notice.WakingTable{Table: b.Table, Waker: b.NoticeWaker, Log: b.Log}
	}
	return b
}

func (c Config) api() httpapi.API {
	d := c.deps()
	return httpapi.API{
		Deps: d, Verifier: c.Verifier, Access: access.Service{Deps: d, Signer: c.Signer, Renewer: c.Renewer, Cache: access.NewCache(c.BlocksLife)},
		Waker: c.Waker, Origins: c.Origins, Bodies: c.Bodies, Replies: c.Replies, CanStore: c.CanStore, Eraser: Janitor(c).Eraser,
	}
}

// Uploads returns the API without the console, which keeps the upload function small.
func Uploads(c Config) http.Handler { return c.api().Handler() }

// Reads returns Handler for a function that has no queue. An upload that
// reaches it all the same is stored, and derived by the janitor.
func Reads(c Config) http.Handler {
	c.Waker = noWaker{}
	return Handler(c)
}

type noWaker struct{}

func (noWaker) Wake(context.Context, []store.Run) error { return nil }

// Handler returns the API and the console.
func Handler(c Config) http.Handler {
	api := c.api()
	api.Console = console.Handler(api.Access, c.Verifier, c.Provider)
	return api.Handler()
}

// Deriver returns what handles wake-ups.
func Deriver(c Config) *derive.Deriver { return &derive.Deriver{Deps: c.deps(), Rules: c.Rules} }

// Sender returns what delivers webhooks.
func Sender(c Config, receiver webhooks.Receiver) *webhooks.Sender {
	return &webhooks.Sender{Deps: c.deps(), Receiver: receiver, Rate: c.Webhooks.Rate, Wait: c.Sleep}
}

// Janitor returns what does the upkeep.
func Janitor(c Config) *upkeep.Janitor {
	return upkeep.New(&janitor.Janitor{Deps: c.deps(), Deriver: Deriver(c), Lag: cmp.Or(c.Lag, janitor.CloudLag), Scrubber: c.Scrubber}, c.Retention)
}
