package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/access/openid"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/service/metrics/prom"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/web/inflight"
	"github.com/counterfoil/counterfoil/shared/web/origins"
)

const (
	headerTimeout  = 10 * time.Second
	replyTimeout   = 60 * time.Second // A handler may take 25 s. The rest is for a slow reader.
	idleTimeout    = 2 * time.Minute
	stopTimeout    = 8 * time.Second // Docker sends SIGKILL after 10.
	maxHeaderBytes = 64 << 10

	// An account's half of the least holds the largest request, gzipped and inflated.
	minInFlightMiB     = 16
	defaultInFlightMiB = 48
	maxInFlightMiB     = 1 << 20
)

type serveOptions struct {
	dataFolder
	listen, metricsListen     string
	readTimeout, janitorEvery time.Duration
	inFlightMiB               int64
	quiet, printToken         bool
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the whole service in one process",
		Long: `Run the whole service in one process, on SQLite. Logs go to standard error.
It speaks plain HTTP. On SIGINT or SIGTERM, requests get 8 seconds to finish.

Without COUNTERFOIL_JWT_SECRET it makes a random secret and keeps it in the data
folder. The folder also remembers the retention flags until they are given again.

COUNTERFOIL_ALLOWED_ORIGINS lists the origins whose web pages may call the API.
COUNTERFOIL_WEBHOOK_URL and COUNTERFOIL_WEBHOOK_SECRET switch webhooks on.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8080", "the address to listen on; port 0 takes a free one")
	flags.DurationVar(&o.readTimeout, "read-timeout", 30*time.Second, "how long a client may take to send a request")
	flags.DurationVar(&o.janitorEvery, "janitor-every", 15*time.Second, "the pause between the janitor's passes")
	flags.Int64Var(&o.inFlightMiB, "in-flight-mib", defaultInFlightMiB, "the MiB of request bodies to hold at once, and again of replies; one account may use half, and a flood takes about five times this in memory")
	flags.StringVar(&o.metricsListen, "metrics-listen", "", "serve Prometheus's /metrics on this other `address`, which has no sign-in")
	flags.BoolVar(&o.quiet, "quiet", false, "print no token or first steps, even to a terminal")
	flags.BoolVar(&o.printToken, "print-token", false, "print a token even if standard output is no terminal")
	cmd.MarkFlagsMutuallyExclusive("quiet", "print-token")
	addDataFlag(cmd, &o.dir)
	o.addRetentionFlags(cmd)
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command) (err error) {
	if o.readTimeout <= 0 || o.janitorEvery <= 0 {
		return usageError(errors.New("--read-timeout and --janitor-every must be positive"))
	}
	if o.inFlightMiB < minInFlightMiB || o.inFlightMiB > maxInFlightMiB {
		return usageError(fmt.Errorf("--in-flight-mib %d is not from %d to %d", o.inFlightMiB, minInFlightMiB, maxInFlightMiB))
	}
	allowedOrigins, err := origins.Parse(os.Getenv(origins.Variable))
	if err != nil {
		return err
	}
	hooks, err := loadWebhooks()
	if err != nil {
		return err
	}
	tuneForUploads(o.inFlightMiB)
	// First, so that a second server on a taken port changes nothing in the folder.
	listener, err := listen("--listen", o.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	var metricsListener net.Listener
	if o.metricsListen != "" {
		if metricsListener, err = listen("--metrics-listen", o.metricsListen); err != nil {
			return err
		}
		defer metricsListener.Close()
	}
	cfg, err := o.open(cmd, slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, o.close()) }()
	trust, err := serverTrust(o.dir)
	if err != nil {
		return err
	}
	cfg.Signer = trust.Signer()
	if cfg.Verifier, err = auth.New(trust); err != nil {
		return err
	}
	if cfg.Provider, err = openid.FromEnv(os.Getenv, trust, consoleClientSecret); err != nil {
		return err
	}
	if err := errors.Join(o.dir.SaveRetention(o.retention), o.dir.SaveNoticeTypes(hooks.settings.Types)); err != nil {
		return err
	}
	queue := embedded.NewQueue()
	cfg.Waker = queue
	cfg.Bodies = inflight.NewBudget(o.inFlightMiB << 20)
	cfg.Replies, cfg.CanStore = inflight.NewReplies(o.inFlightMiB<<20), o.table.CanStore
	cfg.Webhooks, cfg.NoticeWaker = hooks.settings, hooks.woken
	cfg.Origins = allowedOrigins

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if metricsListener != nil {
		registry := prom.New(o.table)
		cfg.Metrics = metrics.To(registry)
		cfg.Log.Info("serving metrics", "address", metricsListener.Addr().String())
		background.Go(func() {
			if err := o.answer(ctx, metricsListener, registry.Handler(), cfg.Log); err != nil {
				cfg.Log.Error("metrics are no longer served", "error", err)
			}
		})
	}
	background.Go(func() { queue.Work(ctx, service.Deriver(cfg), cfg.Log) })
	background.Go(func() { hooks.send(ctx, cfg) })
	background.Go(func() { keepTidy(ctx, service.Janitor(cfg), o.janitorEvery, cfg.Log) })

	cfg.Log.Info("listening", "address", listener.Addr().String(), "version", version, "retention", o.retention, "webhooks", hooks.settings.Types.On())
	if err := o.welcome(cmd.OutOrStdout(), listener.Addr(), trust); err != nil {
		return err
	}
	return o.answer(ctx, listener, service.Handler(cfg), cfg.Log)
}

func listen(flag, address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, usageError(fmt.Errorf("%s %q is not a host and a port, such as 127.0.0.1:8080", flag, address))
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// answer serves requests until ctx ends, and then lets those in progress finish.
func (o *serveOptions) answer(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: min(headerTimeout, o.readTimeout),
		ReadTimeout:       o.readTimeout,
		WriteTimeout:      o.readTimeout + replyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping", "address", listener.Addr().String())
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close() // Those requests were not acknowledged, so they will come again.
	}
	return nil
}

// keepTidy derives what the last process left in its queue, and then runs the janitor's passes.
func keepTidy(ctx context.Context, j *upkeep.Janitor, every time.Duration, log *slog.Logger) {
	logFailure := func(err error) {
		if err != nil && ctx.Err() == nil {
			log.ErrorContext(ctx, "janitor failed", "error", err)
		}
	}
	logFailure(j.CatchUp(ctx))
	for ctx.Err() == nil {
		_, err := passUntilDone(ctx, j, time.Time{})
		logFailure(err)
		select {
		case <-time.After(every):
		case <-ctx.Done():
		}
	}
}
