package notice

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

const (
	// shards spreads new notices over partitions, each of which takes 1,000 write
	// units a second. The sender reads every shard, so more would cost reads.
	shards    = 4
	newPrefix = "notices|new|"
)

// Format is the format of a new notice.
var Format = codec.Kind[Notice]{Name: "notice", Version: 1}

// Puts returns the writes that store those of the notices whose types are in ts,
// one for each. Add them to the transaction that makes the change. They have no
// condition, so they cannot be why it fails.
func (ts Types) Puts(now time.Time, notices ...Notice) []store.Put {
	var puts []store.Put
	for _, n := range notices {
		if ts.Has(n.Type) {
			puts = append(puts, n.Put(now))
		}
	}
	return puts
}

// Put returns the write that stores n as a new notice, whatever its type.
func (n Notice) Put(now time.Time) store.Put {
	return store.Put{Item: Format.Item(Ref{ID: n.ID(), Created: now}.NewKey(), n), If: store.Any}
}

// Ref identifies a stored notice.
type Ref struct {
	ID      string
	Created time.Time // Only its milliseconds are stored.
}

// SortKey orders notices by when they were written.
func (r Ref) SortKey() string { return Stamp(r.Created) + "|" + r.ID }

// ParseRef undoes SortKey.
func ParseRef(sortKey string) Ref {
	stamp, id, _ := strings.Cut(sortKey, "|")
	millis, _ := strconv.ParseInt(stamp, 10, 64) // Only Stamp writes this part.
	return Ref{ID: id, Created: time.UnixMilli(millis)}
}

// NewKey returns where the notice is stored until its first try.
func (r Ref) NewKey() store.Key {
	shard := crc32.ChecksumIEEE([]byte(r.ID)) % shards
	return store.Key{Partition: newPrefix + strconv.Itoa(int(shard)), Sort: r.SortKey()}
}

// NewPartitions lists the partitions that hold notices which have not been tried.
func NewPartitions() []string {
	partitions := make([]string, shards)
	for shard := range partitions {
		partitions[shard] = newPrefix + strconv.Itoa(shard)
	}
	return partitions
}

// IsNew reports whether key is that of a notice which has not been tried.
func IsNew(key store.Key) bool { return strings.HasPrefix(key.Partition, newPrefix) }

// Stamp writes a time in milliseconds, so that keys sort by it.
func Stamp(t time.Time) string { return fmt.Sprintf("%015d", max(t.UnixMilli(), 0)) }
