package devices

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
)

// maxFleet bounds the devices of one account that are read for one page of the console.
const maxFleet = 20_000

// Fleet is all the devices of one account.
type Fleet struct {
	// Devices has the stuck first, then the silent, each by branch and label.
	Devices []Device
	// Unreadable has the ids of devices whose stored report is damaged, or in a newer format.
	Unreadable []string
	// Truncated means that the account has more than maxFleet devices, and the rest were not read.
	Truncated bool
}

// Fleet reads all of an account's devices.
func (s Store) Fleet(ctx context.Context, account string) (Fleet, error) {
	var fleet Fleet
	now, examined := s.Now(), 0
	for item, err := range oneByOne(store.Items(ctx, s.Table, store.Range{Partition: accountPartition(account)})) {
		if err != nil {
			return Fleet{}, fmt.Errorf("read the devices of account %q: %w", account, err)
		}
		if examined++; examined > maxFleet {
			fleet.Truncated = true
			break
		}
		held, err := recordFormat.Open(item)
		if err != nil {
			fleet.Unreadable = append(fleet.Unreadable, deviceIDOf(item.Key))
		} else if !held.forgotten(now) {
			fleet.Devices = append(fleet.Devices, held.device(item.Key, now))
		}
	}
	urgency := map[State]int{Stuck: 0, Silent: 1, OK: 2}
	slices.SortStableFunc(fleet.Devices, func(a, b Device) int {
		return cmp.Or(cmp.Compare(urgency[a.State], urgency[b.State]), cmp.Compare(a.Branch, b.Branch), cmp.Compare(a.Label(), b.Label()))
	})
	return fleet, nil
}
