package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// maxHeadBytes keeps a head and its key within the 1 KB that DynamoDB bills as one write.
	maxHeadBytes = 980
	// maxDeltaBytes is by tally.Key.EntryBytes, and well within an item.
	maxDeltaBytes = 240 << 10
	// foldAfterBytes is how much one shard gathers before it asks for a fold. More would
	// make reads dearer, and less would have the same pages written more often.
	foldAfterBytes = 16 << 10

	// Lanes is how many shards are in use while nothing conflicts. Few heads fill more slowly.
	Lanes = 4

	// DuePartition is where the index lists the deltas that ask for a fold.
	DuePartition = "ledgers-due"
)

// ShardFor chooses a shard. Writers that work side by side give different lanes, and
// each further attempt moves on, away from whatever was in the way.
func ShardFor(writer string, lane, attempt int) int {
	first := int(crc32.ChecksumIEEE([]byte(writer)) % Lanes)
	return (first + lane + attempt*(Lanes+1)) % Shards
}

// Actions is the most that posting tallies of so many bytes adds to a transaction.
func Actions(tallyBytes int) int { return 3 + tallyBytes/maxDeltaBytes }

// Head is one shard of a ledger, as it was read.
type Head struct {
	ledger  Ledger
	shard   int
	stored  head
	entries []tally.Entry
	rev     store.Rev
}

// Head reads a shard's head. A damaged one is passed over for the next, so that it stops no upload.
func (l Ledger) Head(ctx context.Context, table store.Table, shard int) (h Head, err error) {
	for tried := range Shards {
		if h, err = l.readHead(ctx, table, (shard+tried)%Shards); !errors.Is(err, store.ErrDamaged) {
			break
		}
	}
	if err != nil {
		return h, fmt.Errorf("read a head of %q: %w", l, err)
	}
	return h, nil
}

func (l Ledger) readHead(ctx context.Context, table store.Table, shard int) (h Head, err error) {
	h = Head{ledger: l, shard: shard}
	if h.stored, h.rev, err = headFormat.Get(ctx, table, l.headKey(shard)); err == nil {
		h.entries, err = tally.Decode(h.stored.Tally)
	}
	return h, err
}

// IsNew reports whether nothing has been posted to this shard.
func (h Head) IsNew() bool { return h.rev == store.Absent }

// Change is what one transaction adds to a ledger.
type Change struct {
	Tally tally.Tally
	// Erases is set if it takes away what an erasure has removed. The janitor's next pass then removes those keys.
	Erases bool
}

// Post adds to tx the writes that make a change, on condition that the head is as it was read.
func (h Head) Post(tx *store.Tx, change Change) {
	tx.Sharded = true
	sum := make(tally.Tally, len(h.entries)+len(change.Tally))
	sum.AddEntries(h.entries)
	sum.AddAll(change.Tally)
	entries := sum.Sorted()
	key := h.ledger.headKey(h.shard)
	if sum.Bytes() < maxDeltaBytes && !change.Erases {
		item := headFormat.Item(key, head{N: h.stored.N, Tally: tally.Encode(entries), Unannounced: h.stored.Unannounced})
		if len(item.Body)+len(key.Partition)+len(item.Rev) <= maxHeadBytes {
			tx.Puts = append(tx.Puts, store.Put{Item: item, If: h.rev})
			return
		}
	}
	h.spill(tx, entries, change.Erases)
}

// spill adds the writes that store entries as deltas, and leave the head empty.
func (h Head) spill(tx *store.Tx, entries []tally.Entry, erases bool) {
	next := head{N: h.stored.N, Unannounced: h.stored.Unannounced}
	parts := tally.Split(entries, maxDeltaBytes)
	if len(parts) == 0 {
		parts = [][]tally.Entry{nil} // An erasure must be announced even if it has emptied this head.
	}
	for _, part := range parts {
		item := deltaFormat.Item(h.ledger.deltaKey(h.shard, next.N), delta{Tally: tally.Encode(part), Erases: erases})
		next.N, next.Unannounced = next.N+1, next.Unannounced+len(item.Body)
		if erases || next.Unannounced >= foldAfterBytes {
			hash := sha256.Sum256([]byte(h.ledger))
			item.Index, next.Unannounced = store.Key{Partition: DuePartition, Sort: fmt.Sprintf("%x|%s", hash[:12], item.Key.Sort)}, 0
		}
		tx.Puts = append(tx.Puts, store.Put{Item: item, If: store.Any})
	}
	tx.Puts = append(tx.Puts, store.Put{Item: headFormat.Item(h.ledger.headKey(h.shard), next), If: h.rev})
}
