package servicetest

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Items returns those of the table whose partition begins so.
func (w *World) Items(prefix string) (found []store.Item) {
	keys, err := w.MemTable.Scan(w.Context(), store.Key{}, 0)
	w.Must(err)
	items, err := w.MemTable.Get(w.Context(), store.Keys(keys.Items)...)
	w.Must(err)
	for _, item := range items {
		if strings.HasPrefix(item.Key.Partition, prefix) {
			found = append(found, item)
		}
	}
	return found
}

func (w *World) Overwrite(item store.Item) {
	w.Must(w.MemTable.Put(w.Context(), store.Put{Item: item, If: store.Any}))
}

func (w *World) Remove(items ...store.Item) {
	for _, item := range items {
		w.Must(w.MemTable.Delete(w.Context(), item.Key, store.Any))
	}
}

// Damage flips a bit of an item.
func (w *World) Damage(item store.Item) {
	item.Body = bytes.Clone(item.Body)
	item.Body[len(item.Body)/2] ^= 1
	w.Overwrite(item)
}

// Miscount posts what no row accounts for.
func (w *World) Miscount(l ledger.Ledger, extra tally.Tally) {
	head, err := l.Head(w.Context(), w.MemTable, 3)
	w.Must(err)
	var tx store.Tx
	head.Post(&tx, ledger.Change{Tally: extra})
	w.Must(w.MemTable.Transact(w.Context(), tx))
}

// BackUpTable returns a function that puts the table back as it is now, and leaves the archive alone.
func (w *World) BackUpTable() (restore func()) {
	backup := w.MemTable.Copy()
	return func() { w.MemTable = backup.Copy() }
}

// TableText is all that some items hold, inflated.
func (w *World) TableText(prefix string) string {
	var text []byte
	for _, item := range w.Items(prefix) {
		text = append(text, item.Body...)
		if i := bytes.Index(item.Body, []byte{0x28, 0xb5, 0x2f, 0xfd}); i >= 0 {
			inflated, _ := codec.Inflate(item.Body[i:])
			text = append(text, inflated...)
		}
	}
	return string(text)
}

// Objects names the archive's objects of events.
func (w *World) Objects() []string {
	names, err := w.MemArchive.List(w.Context(), "events/", "", 0)
	w.Must(err)
	return names
}

func (w *World) ArchiveText() string {
	var text strings.Builder
	for _, name := range w.Objects() {
		data, err := w.MemArchive.Get(w.Context(), name)
		w.Must(err)
		zip, err := gzip.NewReader(bytes.NewReader(data))
		w.Must(err)
		_, err = io.Copy(&text, zip)
		w.Must(err)
	}
	return text.String()
}

func (w *World) StoredText() string { return w.TableText("") + w.ArchiveText() }
