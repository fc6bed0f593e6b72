package devices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Forget deletes a device, which comes back if it reports again.
func (s Store) Forget(ctx context.Context, account, deviceID string) error {
	if deviceID == "" || utf8.RuneCountInString(deviceID) > wire.MaxReportTextChars || !utf8.ValidString(deviceID) {
		return apierr.BadRequest("a deviceId is text of 1 to %d characters", wire.MaxReportTextChars)
	}
	_, found, err := s.Get(ctx, account, deviceID)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return err
	}
	if err == nil && !found {
		return apierr.NotFound("account %q has no device %q; give the deviceId that GET /v1/devices shows, not the name", account, deviceID)
	}
	if err := s.Table.Delete(ctx, deviceKey(account, deviceID), store.Any); err != nil {
		return fmt.Errorf("forget device %q of account %q: %w", deviceID, account, err)
	}
	return nil
}

// forgetOld deletes up to limit devices whose time in the index is ForgetAfter old
// at asOf. It returns how many it dealt with, and whether more are due. With none
// due it makes one query that finds nothing.
func (s Store) forgetOld(ctx context.Context, asOf time.Time, limit int) (handled int, more bool, err error) {
	entries, err := s.Table.QueryIndex(ctx, store.Range{Partition: clearPartition, To: rememberedFrom(asOf), Limit: limit})
	if err != nil {
		return 0, false, fmt.Errorf("list the devices to forget: %w", err)
	}
	items, err := s.currentItems(ctx, entries.Items)
	if err != nil {
		return 0, false, fmt.Errorf("read the devices to forget: %w", err)
	}
	err = cmp.Or(s.Each(len(items), func(i int) error {
		if held, err := recordFormat.Open(items[i]); err == nil && held.lacksRows() {
			// It leaves the index until its next report, so that no later pass reads it.
			return store.IgnoreStale(recordFormat.Put(ctx, s.Table, items[i].Key, held, items[i].Rev))
		}
		return store.IgnoreStale(s.Table.Delete(ctx, items[i].Key, items[i].Rev))
	})...)
	if err != nil {
		return 0, false, fmt.Errorf("forget old devices: %w", err)
	}
	// Entries that a lagging index still holds are no reason to come back at once.
	return len(items), entries.More && len(items) > 0, nil
}

// Erase deletes the next page of an account's devices, but for those that have
// reported since the erasure was asked for.
func (s Store) Erase(ctx context.Context, step erasing.Step) (erasing.Progress, error) {
	erased, next, err := s.DeleteDue(ctx, step.In(accountPartition(step.Account)), func(item store.Item) bool {
		held, err := recordFormat.Open(item)
		return err != nil || step.Covers(time.UnixMilli(held.Seen))
	})
	if err != nil {
		return erasing.Progress{}, fmt.Errorf("erase the devices of account %q: %w", step.Account, err)
	}
	return erasing.Progress{Erased: erased, Next: next}, nil
}
