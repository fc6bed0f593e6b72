package outbox_test

import (
	"context"
	"errors"
	"hash/crc32"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

var signer = auth.Config{Secrets: []string{"a secret for tests, long enough to be accepted"}}

// emptyTable is copied for each new service, which so has a history of its own.
var emptyTable = memstore.NewTable()

// newService returns the real service, on an empty store in memory.
func newService() http.Handler { return newServiceOn(emptyTable.Copy(), time.Now) }

// serve gives the device the real service, on a table and on the test's clock.
func (d *device) serve(table store.Table) {
	d.service = newServiceOn(table, func() time.Time { return d.now })
}

func newServiceOn(table store.Table, now func() time.Time) http.Handler {
	verifier, err := auth.New(signer)
	check(err)
	return service.Handler(service.Config{
		Table: table, Archive: memstore.NewArchive(), Waker: noDeriver{},
		Verifier: verifier, Now: now, Log: slog.New(slog.DiscardHandler),
	})
}

type noDeriver struct{}

func (noDeriver) Wake(context.Context, []store.Run) error { return nil }

func tokenOf(account, branch string) string {
	token, err := signer.Sign(auth.Principal{Subject: "test", Account: account, Branch: branch, Role: auth.Owner}, time.Now().Add(24*time.Hour))
	check(err)
	return token
}

// flakyTable fails the first few writes of most keys, some after storing them.
type flakyTable struct {
	store.Table
	flaky  atomic.Bool
	mu     sync.Mutex
	writes map[store.Key]uint32
}

func newFlakyTable() *flakyTable {
	return &flakyTable{Table: memstore.NewTable(), writes: map[store.Key]uint32{}}
}

func (f *flakyTable) Put(ctx context.Context, put store.Put) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writes[put.Item.Key]++
	luck := crc32.ChecksumIEEE([]byte(put.Item.Key.Partition + put.Item.Key.Sort))
	if !f.flaky.Load() || f.writes[put.Item.Key] > luck%7 {
		return f.Table.Put(ctx, put)
	}
	if luck%2 == 0 {
		_ = f.Table.Put(ctx, put)
	}
	return errors.New("the write timed out")
}
