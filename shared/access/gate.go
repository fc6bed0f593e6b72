package access

import (
	"context"
	"log/slog"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Gate is a Check that runs beside an upload's first read, so that it adds no round trip.
type Gate struct {
	decided chan struct{}
	refusal error
}

// NeedsGate reports whether a Check would wait for a table that is far away.
func (s Service) NeedsGate(holder auth.Principal) bool {
	_, fresh := s.Cache.get(scopeOf(holder), s.Now())
	return s.Cache != nil && !fresh && s.Concurrency > 1
}

// OpenGate begins a Check. Work that uses the returned context and Deps may read at
// once, and writes only once the token has passed. After a refusal it is cancelled,
// and what it logs is dropped, since its failures are no fault of the service.
func (s Service) OpenGate(ctx context.Context, holder auth.Principal) (context.Context, deps.Deps, *Gate) {
	g := &Gate{decided: make(chan struct{})}
	work, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, cancel)
	go func() {
		g.refusal = s.Check(ctx, holder)
		if close(g.decided); g.refusal != nil {
			cancel()
		}
	}()
	gated := s.Deps
	gated.Table, gated.Log = gatedTable{s.Table, g}, slog.New(gatedLog{s.Log.Handler(), g})
	return work, gated, g
}

// Wait returns the Check's result. A nil Gate has passed.
func (g *Gate) Wait() error {
	if g == nil {
		return nil
	}
	<-g.decided
	return g.refusal
}

type gatedTable struct {
	store.Table
	gate *Gate
}

func (t gatedTable) Put(ctx context.Context, put store.Put) error {
	if err := t.gate.Wait(); err != nil {
		return err
	}
	return t.Table.Put(ctx, put)
}

func (t gatedTable) Delete(ctx context.Context, key store.Key, rev store.Rev) error {
	if err := t.gate.Wait(); err != nil {
		return err
	}
	return t.Table.Delete(ctx, key, rev)
}

func (t gatedTable) Transact(ctx context.Context, tx store.Tx) error {
	if err := t.gate.Wait(); err != nil {
		return err
	}
	return t.Table.Transact(ctx, tx)
}

type gatedLog struct {
	slog.Handler
	gate *Gate
}

func (l gatedLog) Enabled(ctx context.Context, level slog.Level) bool {
	return l.gate.Wait() == nil && l.Handler.Enabled(ctx, level)
}
