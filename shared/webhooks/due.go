package webhooks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const (
	// What one round reads. All are above maxInFlight, so that calls which hang cannot fill a round.
	newPerShard     = 25
	retriesPerRound = 50
	perLane         = 25
	// probeChoices is how many new notices of each shard a probe is chosen from.
	// As many are read at once while notices are being set aside.
	probeChoices = 250
	// indexLag is how soon to look again when the index still lists a notice at its old time.
	indexLag = time.Second
)

// due is the notices that one round of the sender tries.
type due struct {
	notices []waiting
	more    bool      // Others may be due too.
	crowded bool      // Other new notices wait behind these.
	next    time.Time // When the first of the others is due, or zero if none is known.
}

// expect notes a time at which something is due.
func (d *due) expect(at time.Time) {
	if d.next.IsZero() || at.Before(d.next) {
		d.next = at
	}
}

// findDue reads the notices to try now, new ones first, without those in flight.
func (r *run) findDue(ctx context.Context) (due, error) {
	var found due
	hold := r.state.Receiver
	probing := hold.probeIsDue(r.Now())
	var err error
	switch {
	case !hold.holdsNew():
		err = r.findNew(ctx, &found)
	case probing:
		err = r.findProbe(ctx, &found)
	}
	switch {
	case err != nil:
	case hold.holdsRetries() && !probing:
		found.expect(hold.opensAt())
	case r.state.Retrying:
		err = r.findRequestedRetries(ctx, &found)
	default:
		err = r.findScheduledRetries(ctx, &found)
	}
	found.notices = slices.DeleteFunc(found.notices, func(w waiting) bool { return r.inFlight[w.SortKey()] })
	return found, err
}

func (r *run) findNew(ctx context.Context, found *due) error {
	limit := newPerShard
	if r.settingAside {
		limit = probeChoices
	}
	items, more, err := readFirst(ctx, r.Deps, notice.NewPartitions(), "", limit)
	found.notices, found.more, found.crowded = openAll(items), more, more
	return err
}

// findProbe chooses the latest of the new notices that follow the last probe.
// If the receiver is up, and fails only a long series of notices, a later one
// ends the hold where the next in line would not.
func (r *run) findProbe(ctx context.Context, found *due) error {
	items, _, err := readFirst(ctx, r.Deps, notice.NewPartitions(), r.state.Receiver.Probed, probeChoices)
	if err == nil && len(items) == 0 && r.state.Receiver.Probed != "" {
		items, _, err = readFirst(ctx, r.Deps, notice.NewPartitions(), "", probeChoices)
	}
	if len(items) > 0 {
		found.notices, found.more = openAll(items[len(items)-1:]), true
	}
	return err
}

// findRequestedRetries takes the next failed notices, due or not, for an admin who asked for a retry.
func (r *run) findRequestedRetries(ctx context.Context, found *due) error {
	items, _, err := readFirst(ctx, r.Deps, []string{failedPartition}, r.state.RetriedThrough, retriesPerRound)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(items, func(item store.Item) bool { return !r.inFlight[item.Key.Sort] }) {
		r.state.Retrying, r.state.RetriedThrough = false, ""
		return r.findScheduledRetries(ctx, found)
	}
	found.notices, found.more = append(found.notices, openAll(items)...), true
	return nil
}

// findScheduledRetries takes the failed notices whose time has come, and then those in lanes.
func (r *run) findScheduledRetries(ctx context.Context, found *due) error {
	page, err := r.Table.QueryIndex(ctx, store.Range{Partition: duePartition, Limit: retriesPerRound})
	if err != nil {
		return fmt.Errorf("list the notices to retry: %w", err)
	}
	var entries []store.Item
	for _, entry := range page.Items {
		switch {
		case inLane(entry):
		case hasCome(dueOf(entry), r.Now(), maxRetryDelay):
			entries = append(entries, entry)
		default:
			found.expect(dueOf(entry))
		}
	}
	found.more = found.more || page.More && len(entries) == len(page.Items)
	if err := r.take(ctx, entries, found); err != nil || !page.More && !slices.ContainsFunc(page.Items, inLane) {
		return err
	}
	return r.findInLanes(ctx, found)
}

// take reads the notices that entries of the index name, without those that have moved since.
func (r *run) take(ctx context.Context, entries []store.Item, found *due) error {
	if len(entries) == 0 {
		return nil
	}
	var keys []store.Key
	listed := map[store.Key]bool{}
	for _, entry := range entries {
		if listed[entry.Index] = true; !slices.Contains(keys, entry.Key) {
			keys = append(keys, entry.Key)
		}
	}
	items, err := r.Table.Get(ctx, keys...)
	if err != nil {
		return fmt.Errorf("read the notices to retry: %w", err)
	}
	items = slices.DeleteFunc(items, func(item store.Item) bool { return !listed[item.Index] })
	if len(items) < len(keys) {
		found.expect(r.Now().Add(indexLag))
	}
	found.notices = append(found.notices, openAll(items)...)
	return nil
}
