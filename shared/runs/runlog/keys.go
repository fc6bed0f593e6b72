package runlog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Checkpoints sort before slots, so that one query from the start of a
// partition returns either a short log whole or a long log's index.
const (
	logKind          = "log"
	checkpointPrefix = "c"
	slotPrefix       = "s"
)

func partition(run store.Run) string { return store.Join(logKind, run.Account, run.ID) }

func numberedKey(run store.Run, prefix string, n int) store.Key {
	return store.Key{Partition: partition(run), Sort: fmt.Sprintf("%s%07d", prefix, n)}
}

func slotKey(run store.Run, n int) store.Key { return numberedKey(run, slotPrefix, n) }

func keyNumber(key store.Key, prefix string) (int, bool) {
	digits, ok := strings.CutPrefix(key.Sort, prefix)
	n, err := strconv.Atoi(digits)
	return n, ok && err == nil
}

// ParseKey names the slot at a key of the table, if it is a slot.
func ParseKey(key store.Key) (run store.Run, n int, ok bool) {
	names := store.Split(key.Partition)
	if len(names) != 3 || names[0] != logKind {
		return run, 0, false
	}
	n, ok = keyNumber(key, slotPrefix)
	return store.Run{Account: names[1], ID: names[2]}, n, ok
}

// runHash stands for a run in object names and index keys.
func runHash(run store.Run) []byte {
	sum := sha256.Sum256([]byte(partition(run)))
	return sum[:16]
}

// Shards is how many partitions each Tier has. One takes 1,000 slots a second.
const Shards = 16

// Tier is an index of slots by arrival, through which the janitor finds its work.
type Tier string

// A slot is in at most one tier, and leaves Recent only once it is derived.
const (
	Recent Tier = "recent"
	Cold   Tier = "cold" // Archived, and not yet expired.
)

func (t Tier) partition(shard int) string { return store.Join(string(t), strconv.Itoa(shard)) }

func (t Tier) key(s Slot) store.Key {
	hash := runHash(s.Run)
	return store.Key{
		Partition: t.partition(int(hash[15]) % Shards),
		Sort:      fmt.Sprintf("%s|%s|%07d", stamp(s.Arrived.UnixMilli()), hex.EncodeToString(hash[:8]), s.N),
	}
}

// Between selects one shard's slots that arrived from one millisecond up to, but not in, another.
func (t Tier) Between(shard int, fromMillis, untilMillis int64) store.Range {
	return store.Range{Partition: t.partition(shard), From: stamp(fromMillis), To: stamp(untilMillis)}
}

func stamp(millis int64) string { return fmt.Sprintf("%014d", min(max(millis, 0), 1e14-1)) }

// Arrival is an entry of a Tier.
type Arrival struct {
	Run     store.Run
	Slot    int
	Arrived time.Time
}

// ParseArrival reads an entry of a Tier.
func ParseArrival(entry store.Item) (Arrival, bool) {
	run, n, ok := ParseKey(entry.Key)
	millis, err := strconv.ParseInt(store.Split(entry.Index.Sort)[0], 10, 64)
	return Arrival{run, n, time.UnixMilli(millis)}, ok && err == nil
}

// RunsWithSlots returns the runs whose slots are among the keys of a scan, which gives a run's together.
func RunsWithSlots(keys []store.Key) (runs []store.Run) {
	for _, key := range keys {
		if run, _, isSlot := ParseKey(key); isSlot {
			runs = append(runs, run)
		}
	}
	return slices.Compact(runs)
}
