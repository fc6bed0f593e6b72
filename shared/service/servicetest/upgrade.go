package servicetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// ReleasedRecord is a till record as the first release reads and writes it.
type ReleasedRecord struct {
	JSON    []byte         `cbor:"1,keyasint,omitempty"`
	Arrived int64          `cbor:"2,keyasint"`
	Void    map[int]string `cbor:"4,keyasint,omitempty"`
}

var releasedFormat = codec.Kind[ReleasedRecord]{Name: "till record", Version: 1}

// ReleaseWrites stores, voids or erases a record of the north branch as the first release does, counting nothing.
func (w *World) ReleaseWrites(kind, id string, r ReleasedRecord) {
	r.Arrived = Began.Add(-Day).UnixMicro()
	item := releasedFormat.Item(store.Key{Partition: kind + "|acme|north", Sort: id}, r)
	item.Index = store.Key{Partition: "till|acme", Sort: fmt.Sprintf("north|%s|%018d|000|%s", kind, r.Arrived, id)}
	w.Overwrite(item)
}

// UpgradedWorld has what the janitor of a release with no catalog leaves.
func UpgradedWorld(t *testing.T) *World {
	earlier, w := New(t), New(t)
	earlier.Wait(time.Minute)
	items, err := earlier.MemTable.Get(t.Context(), store.Key{Partition: "control", Sort: "settled"})
	w.Must(err)
	w.Overwrite(items[0])
	return w
}
