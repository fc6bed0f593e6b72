package servicetest

import (
	"context"
	"errors"

	"github.com/counterfoil/counterfoil/shared/store"
)

// ErrFault is the error of a call that a test has made fail.
var ErrFault = errors.New("a fault of the test's making")

func (w *World) through(operation string, call func() error) error {
	if w.Intercept == nil {
		return call()
	}
	return w.Intercept(operation, call)
}

func read[T any](w *World, operation string, call func() (T, error)) (value T, err error) {
	err = w.through(operation, func() (err error) {
		value, err = call()
		return err
	})
	return value, err
}

// Failing makes an operation fail so many times, after it has taken effect if commits is set.
func (w *World) Failing(failed string, times int, commits bool) {
	w.Intercept = func(operation string, call func() error) error {
		if operation != failed || times == 0 {
			return call()
		}
		if times--; commits {
			_ = call()
		}
		return ErrFault
	}
}

// Calls counts the storage calls that work makes.
func (w *World) Calls(work func()) (n int) {
	w.Intercept = func(_ string, call func() error) error {
		n++
		return call()
	}
	work()
	w.Intercept = nil
	return n
}

// ObjectReads counts the archive objects that work reads.
func (w *World) ObjectReads(work func()) (n int) {
	w.Intercept = func(operation string, call func() error) error {
		if operation == "archive get" {
			n++
		}
		return call()
	}
	work()
	w.Intercept = nil
	return n
}

// interceptedTable is a world's table, with Intercept round its calls.
type interceptedTable struct{ w *World }

func (t interceptedTable) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	return read(t.w, "get", func() ([]store.Item, error) { return t.w.MemTable.Get(ctx, keys...) })
}

func (t interceptedTable) Query(ctx context.Context, r store.Range) (store.Page, error) {
	return read(t.w, "query", func() (store.Page, error) { return t.w.MemTable.Query(ctx, r) })
}

func (t interceptedTable) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	return read(t.w, "query index", func() (store.Page, error) { return t.w.MemTable.QueryIndex(ctx, r) })
}

func (t interceptedTable) Scan(ctx context.Context, after store.Key, limit int) (store.Page, error) {
	return read(t.w, "scan", func() (store.Page, error) { return t.w.MemTable.Scan(ctx, after, limit) })
}

func (t interceptedTable) Put(ctx context.Context, put store.Put) error {
	return t.w.through("put", func() error { return t.w.MemTable.Put(ctx, put) })
}

func (t interceptedTable) Delete(ctx context.Context, key store.Key, rev store.Rev) error {
	return t.w.through("delete", func() error { return t.w.MemTable.Delete(ctx, key, rev) })
}

func (t interceptedTable) Transact(ctx context.Context, tx store.Tx) error {
	return t.w.through("transact", func() error { return t.w.MemTable.Transact(ctx, tx) })
}

func (t interceptedTable) History(ctx context.Context, marks []string) (store.History, error) {
	return t.w.MemTable.History(ctx, marks)
}

// interceptedArchive is a world's archive, with Intercept round its calls.
type interceptedArchive struct{ w *World }

func (a interceptedArchive) Put(ctx context.Context, name string, data []byte) error {
	return a.w.through("archive put", func() error { return a.w.MemArchive.Put(ctx, name, data) })
}

func (a interceptedArchive) Get(ctx context.Context, name string) ([]byte, error) {
	return read(a.w, "archive get", func() ([]byte, error) { return a.w.MemArchive.Get(ctx, name) })
}

func (a interceptedArchive) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	return read(a.w, "archive list", func() ([]string, error) { return a.w.MemArchive.List(ctx, prefix, after, limit) })
}

func (a interceptedArchive) Delete(ctx context.Context, name string) error {
	return a.w.through("archive delete", func() error { return a.w.MemArchive.Delete(ctx, name) })
}
