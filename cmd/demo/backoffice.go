package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
)

const (
	grocer    = "corner-grocer"
	shop      = "high-street"
	otherShop = "station-road"
	tillName  = "till-1"
	tokenLife = 30 * 24 * time.Hour
)

// backOffice is the service as `counterfoil serve` runs it, and an admin's view of it.
type backOffice struct {
	url, adminToken string
	admin           *apiclient.Client
	signer          auth.Config
	config          service.Config
	table           *embedded.Table
	queue           *embedded.Queue
	// pretended, if set, is the service's time. It gives the past year's bills their months.
	pretended atomic.Pointer[time.Time]
}

func openBackOffice(dir, address string) (*backOffice, error) {
	b := &backOffice{url: address, signer: auth.Config{Secrets: []string{rand.Text() + rand.Text()}}, queue: embedded.NewQueue()}
	verifier, err := auth.New(b.signer)
	if err != nil {
		return nil, err
	}
	if b.adminToken, err = b.token(auth.Principal{Subject: "demo-admin", Account: grocer, Role: auth.Admin}); err != nil {
		return nil, err
	}
	if b.admin, err = apiclient.New(address, b.adminToken); err != nil {
		return nil, err
	}
	if b.table, err = embedded.OpenTable(datadir.Dir(dir).TablePath()); err != nil {
		return nil, err
	}
	b.config = service.Config{
		Table: b.table, Archive: embedded.NewArchive(datadir.Dir(dir).ArchivePath()), Waker: b.queue, Verifier: verifier,
		Rules: summary.Rules{DenyTargets: []string{deniedHost}}, Lag: janitor.LocalLag, Retention: retention.Periods{NoArchive: true},
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})), Now: b.now,
	}
	return b, nil
}

func (b *backOffice) now() time.Time {
	if then := b.pretended.Load(); then != nil {
		return *then
	}
	return time.Now()
}

func (b *backOffice) token(who auth.Principal) (string, error) {
	return b.signer.Sign(who, time.Now().Add(tokenLife))
}

func (b *backOffice) serve(ctx context.Context, listener net.Listener) error {
	var deriving sync.WaitGroup
	defer deriving.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	deriving.Go(func() { b.queue.Work(ctx, service.Deriver(b.config), b.config.Log) })
	return serve(ctx, listener, service.Handler(b.config))
}

// read gets a reply of the API. What is not there yet is the zero value.
func read[T any](ctx context.Context, b *backOffice, path string, query url.Values) (reply T, err error) {
	body, err := b.admin.Get(ctx, path, query)
	if refusal, ok := errors.AsType[*apiclient.Error](err); ok && refusal.Status == http.StatusNotFound {
		return reply, nil
	} else if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal(body, &reply)
}
