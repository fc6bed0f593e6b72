package service_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

var errFault = errors.New("a fault of the test's making")

func (w *world) through(operation string, call func() error) error {
	if w.intercept == nil {
		return call()
	}
	return w.intercept(operation, call)
}

func read[T any](w *world, operation string, call func() (T, error)) (value T, err error) {
	err = w.through(operation, func() (err error) {
		value, err = call()
		return err
	})
	return value, err
}

// failing makes an operation fail so many times, after it has taken effect if commits is set.
func (w *world) failing(failed string, times int, commits bool) {
	w.intercept = func(operation string, call func() error) error {
		if operation != failed || times == 0 {
			return call()
		}
		if times--; commits {
			_ = call()
		}
		return errFault
	}
}

// calls counts the storage calls that work makes.
func (w *world) calls(work func()) (n int) {
	w.intercept = func(_ string, call func() error) error {
		n++
		return call()
	}
	work()
	w.intercept = nil
	return n
}

type table struct{ w *world }

func (t table) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	return read(t.w, "get", func() ([]store.Item, error) { return t.w.table.Get(ctx, keys...) })
}

func (t table) Query(ctx context.Context, r store.Range) (store.Page, error) {
	return read(t.w, "query", func() (store.Page, error) { return t.w.table.Query(ctx, r) })
}

func (t table) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	return read(t.w, "query index", func() (store.Page, error) { return t.w.table.QueryIndex(ctx, r) })
}

func (t table) Scan(ctx context.Context, after store.Key, limit int) (store.Page, error) {
	return read(t.w, "scan", func() (store.Page, error) { return t.w.table.Scan(ctx, after, limit) })
}

func (t table) Put(ctx context.Context, put store.Put) error {
	return t.w.through("put", func() error { return t.w.table.Put(ctx, put) })
}

func (t table) Delete(ctx context.Context, key store.Key, rev store.Rev) error {
	return t.w.through("delete", func() error { return t.w.table.Delete(ctx, key, rev) })
}

func (t table) Transact(ctx context.Context, tx store.Tx) error {
	return t.w.through("transact", func() error { return t.w.table.Transact(ctx, tx) })
}

func (t table) History(ctx context.Context, marks []string) (store.History, error) {
	return t.w.table.History(ctx, marks)
}

type archive struct{ w *world }

func (a archive) Put(ctx context.Context, name string, data []byte) error {
	return a.w.through("archive put", func() error { return a.w.archive.Put(ctx, name, data) })
}

func (a archive) Get(ctx context.Context, name string) ([]byte, error) {
	return read(a.w, "archive get", func() ([]byte, error) { return a.w.archive.Get(ctx, name) })
}

func (a archive) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	return read(a.w, "archive list", func() ([]string, error) { return a.w.archive.List(ctx, prefix, after, limit) })
}

func (a archive) Delete(ctx context.Context, name string) error {
	return a.w.through("archive delete", func() error { return a.w.archive.Delete(ctx, name) })
}

// items returns those of the table whose partition begins so.
func (w *world) items(prefix string) (found []store.Item) {
	keys, err := w.table.Scan(w.Context(), store.Key{}, 0)
	w.must(err)
	items, err := w.table.Get(w.Context(), store.Keys(keys.Items)...)
	w.must(err)
	for _, item := range items {
		if strings.HasPrefix(item.Key.Partition, prefix) {
			found = append(found, item)
		}
	}
	return found
}

func (w *world) overwrite(item store.Item) {
	w.must(w.table.Put(w.Context(), store.Put{Item: item, If: store.Any}))
}

// damage flips a bit of an item.
func (w *world) damage(item store.Item) {
	item.Body = bytes.Clone(item.Body)
	item.Body[len(item.Body)/2] ^= 1
	w.overwrite(item)
}

// tableText is all that some items hold, inflated.
func (w *world) tableText(prefix string) string {
	var text []byte
	for _, item := range w.items(prefix) {
		text = append(text, item.Body...)
		if i := bytes.Index(item.Body, []byte{0x28, 0xb5, 0x2f, 0xfd}); i >= 0 {
			inflated, _ := codec.Inflate(item.Body[i:])
			text = append(text, inflated...)
		}
	}
	return string(text)
}

// objects names the archive's objects of events.
func (w *world) objects() []string {
	names, err := w.archive.List(w.Context(), "events/", "", 0)
	w.must(err)
	return names
}

func (w *world) archiveText() string {
	var text strings.Builder
	for _, name := range w.objects() {
		data, err := w.archive.Get(w.Context(), name)
		w.must(err)
		zip, err := gzip.NewReader(bytes.NewReader(data))
		w.must(err)
		_, err = io.Copy(&text, zip)
		w.must(err)
	}
	return text.String()
}

func (w *world) storedText() string { return w.tableText("") + w.archiveText() }
