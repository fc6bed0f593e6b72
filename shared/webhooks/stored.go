package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// A notice starts in one of notice.NewPartitions, which have no index entries
// and so are cheap and never lag. When its first try fails, or it is set
// aside, it moves to failedPartition, out of the way of newer ones. All of these
// partitions have the same sort key, notice.Ref.SortKey.
const (
	failedPartition  = "notices|failed"
	givenUpPartition = "notices|given-up"
	// duePartition is in the index. It lists the failed notices by the time of their next try, and then the lanes.
	duePartition = "notices|due"

	maxErrorBytes = 300
)

// failed is the stored form of a notice that has been tried or set aside.
type failed struct {
	// NewBody is the body that the notice had as a new item, so that one which this version cannot read is kept whole.
	NewBody  []byte `cbor:"1,keyasint"`
	Attempts int    `cbor:"2,keyasint"`
	Error    string `cbor:"3,keyasint"`
}

var failedFormat = codec.Kind[failed]{Name: "failed notice", Version: 1}

func failedKey(ref notice.Ref) store.Key {
	return store.Key{Partition: failedPartition, Sort: ref.SortKey()}
}

func givenUpKey(ref notice.Ref) store.Key {
	return store.Key{Partition: givenUpPartition, Sort: ref.SortKey()}
}

// waiting is an undelivered notice, new or failed, as it was read.
type waiting struct {
	notice.Ref
	failed
	item   store.Item
	notice notice.Notice
	// unreadable is set if the item is damaged, or a newer version wrote it.
	unreadable error
}

func openWaiting(item store.Item) waiting {
	w := waiting{Ref: notice.ParseRef(item.Key.Sort), item: item}
	if w.isNew() {
		w.NewBody = item.Body
	} else {
		w.failed, w.unreadable = failedFormat.Open(item)
	}
	if w.unreadable == nil {
		w.notice, w.unreadable = notice.Format.Open(store.Item{Key: w.NewKey(), Body: w.NewBody})
	}
	return w
}

func openAll(items []store.Item) []waiting {
	all := make([]waiting, len(items))
	for i, item := range items {
		all[i] = openWaiting(item)
	}
	return all
}

func (w waiting) isNew() bool { return notice.IsNew(w.item.Key) }

func (w waiting) isFirstTry() bool { return w.Attempts == 0 && w.NewBody != nil }

// dueOf reads the time of the next try from a failed notice's index key.
func dueOf(item store.Item) time.Time { return notice.ParseRef(item.Index.Sort).Created }

// afterFailure returns the item that records one more failed try, and is due again at due.
func (w waiting) afterFailure(cause error, due time.Time) store.Item {
	item := store.Item{Key: failedKey(w.Ref), Rev: store.NewRev(), Body: w.item.Body}
	if w.NewBody != nil { // Otherwise the failed item is unreadable, and its body stays as it is.
		item = failedFormat.Item(item.Key, failed{NewBody: w.NewBody, Attempts: w.Attempts + 1, Error: shortError(cause)})
	}
	item.Index = store.Key{Partition: duePartition, Sort: notice.Stamp(due) + "|" + w.SortKey()}
	return item
}

func shortError(err error) string {
	text := err.Error()
	return strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "")
}

// readFirst returns up to limit items from each partition, after a sort key, in
// order of sort keys. more says that some partition has items beyond those.
func readFirst(ctx context.Context, d deps.Deps, partitions []string, after string, limit int) (items []store.Item, more bool, err error) {
	found := make([][]store.Item, len(partitions))
	errs := d.Each(len(partitions), func(i int) error {
		for page, err := range store.Items(ctx, d.Table, store.Range{Partition: partitions[i], Limit: limit}.After(after)) {
			if err != nil {
				return fmt.Errorf("read the notices in %q: %w", partitions[i], err)
			}
			if found[i] = append(found[i], page...); len(found[i]) >= limit {
				found[i] = found[i][:limit]
				break
			}
		}
		return nil
	})
	more = slices.ContainsFunc(found, func(some []store.Item) bool { return len(some) == limit })
	items = slices.Concat(found...)
	slices.SortStableFunc(items, bySortKey)
	return items, more, cmp.Or(errs...)
}

func bySortKey(a, b store.Item) int { return cmp.Compare(a.Key.Sort, b.Key.Sort) }
