package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// lanePrefix begins the index keys of the notices in lanes. It sorts after the
// digits that begin those of scheduled retries.
const lanePrefix = "lane"

// lane is where a failing account's notices are set aside, so that they stand in
// front of no other account's. It has one for first tries and one for retries.
// A lane is only a range of the index, so it needs no state to be found.
type lane struct {
	account  string
	firstTry bool
}

func (l lane) keys() store.Range {
	tries := "retry"
	if l.firstTry {
		tries = "first"
	}
	return store.Under(duePartition, lanePrefix, l.account, tries)
}

func inLane(item store.Item) bool { return strings.HasPrefix(item.Index.Sort, lanePrefix) }

func laneOf(entry store.Item) lane {
	names := append(store.Split(entry.Index.Sort), "", "")
	return lane{account: names[1], firstTry: names[2] == "first"}
}

// setAside moves notices to their lanes, with no call.
func (r *run) setAside(ctx context.Context, notices []waiting) error {
	var batches [][]change
	var untried []change
	for _, w := range notices {
		item := failedFormat.Item(failedKey(w.Ref), w.failed)
		item.Index = store.Key{Partition: duePartition, Sort: lane{w.notice.Account, w.isFirstTry()}.keys().From + w.SortKey()}
		if w.isNew() {
			untried = append(untried, change{w, item})
		} else if !inLane(w.item) {
			batches = append(batches, []change{{w, item}})
		}
	}
	batches = slices.AppendSeq(batches, slices.Chunk(untried, store.MaxTxActions/2))
	if err := cmp.Or(r.Each(len(batches), func(i int) error { return r.replace(ctx, batches[i]...) })...); err != nil {
		return fmt.Errorf("set the notices of a failing account aside: %w", err)
	}
	return nil
}

// findInLanes takes some notices from each lane that is open, and one from each whose probe is due.
func (r *run) findInLanes(ctx context.Context, found *due) error {
	rest := store.Under(duePartition, lanePrefix)
	rest.Limit = perLane
	var entries []store.Item
	for {
		page, err := r.Table.QueryIndex(ctx, rest)
		if err != nil {
			return fmt.Errorf("list the notices that were set aside: %w", err)
		}
		if len(page.Items) == 0 {
			return r.take(ctx, entries, found)
		}
		l := laneOf(page.Items[0])
		front := slices.DeleteFunc(page.Items, func(entry store.Item) bool { return laneOf(entry) != l })
		switch h := r.state.Accounts[l.account]; {
		case !h.allows(l.firstTry, r.Now()):
			found.expect(h.opensAt())
			front = nil
		case !h.holds(l.firstTry):
		case l.firstTry:
			if front, err = r.chooseProbe(ctx, l, h.Probed, front[:1]); err != nil {
				return err
			}
		default:
			front = front[:1]
		}
		entries, found.more = append(entries, front...), found.more || len(front) > 0
		rest.From = max(l.keys().To, rest.From+"\x01")
	}
}

// chooseProbe returns the latest of a lane's entries that follow the last probe, or else orElse.
func (r *run) chooseProbe(ctx context.Context, l lane, probed string, orElse []store.Item) ([]store.Item, error) {
	later := l.keys().After(l.keys().From + probed)
	later.Limit = probeChoices * len(notice.NewPartitions())
	page, err := r.Table.QueryIndex(ctx, later)
	if err != nil {
		return nil, fmt.Errorf("choose a probe for account %q: %w", l.account, err)
	}
	if len(page.Items) == 0 {
		return orElse, nil
	}
	return page.Items[len(page.Items)-1:], nil
}
