package devices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Report stores a device's report in place of its last one.
func (s Store) Report(ctx context.Context, who auth.Principal, report wire.DeviceReport) error {
	if err := s.RetryIfStale(ctx, func() error { return s.replace(ctx, who, report) }); err != nil {
		return fmt.Errorf("store the report of device %q of account %q: %w", report.DeviceID, who.Account, err)
	}
	return nil
}

// replace writes a report on condition that the one before it is still in
// place, so that exactly one of two racing reports makes the device stuck.
func (s Store) replace(ctx context.Context, who auth.Principal, report wire.DeviceReport) error {
	key, now := deviceKey(who.Account, report.DeviceID), s.Now()
	last, rev, err := recordFormat.Get(ctx, s.Table, key)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return err
	}
	if err != nil || last.forgotten(now) { // A report says all there is to know, so it mends a damaged one.
		last = record{}
	}

	switch {
	case report.Number == 0 || report.Number > last.Number:
	case report.Number == last.Number && report.Nonce == last.Nonce:
		return nil // It has arrived before.
	default:
		return apierr.New(http.StatusConflict, wire.CodeTaken,
			"report %d of device %q is held already, so this one is late, or comes from a copy of that device's outbox", last.Number, report.DeviceID)
	}

	next := record{
		Number: report.Number, Nonce: report.Nonce,
		Seen: now.UnixMilli(), Branch: who.Branch, Subject: fmt.Sprintf("%.256s", who.Subject),
		Name: cmp.Or(report.Name, last.Name), App: report.App, Clock: report.Clock,
		Pending: report.Pending, Stuck: report.Stuck, OldestUnsentAt: report.OldestUnsentAt,
	}
	// Earlier kinds are kept, because pruning can empty a till's outbox of its receipts.
	for _, kind := range slices.Concat(report.Kinds, last.heldKinds()) {
		if len(next.Kinds) < wire.MaxReportKinds && !slices.Contains(next.Kinds, kind) {
			next.Kinds = append(next.Kinds, kind)
		}
	}
	for _, rows := range report.Unsent {
		next.Unsent = append(next.Unsent, unsentRows(rows))
	}
	for _, records := range report.Discarded {
		next.Discarded = append(next.Discarded, discardedRecords(records))
	}
	for _, why := range report.Reasons {
		next.Reasons = append(next.Reasons, reason(why))
	}
	put := store.Put{Item: next.item(key), If: rev}

	var notices []store.Put
	if becameStuck := last.Stuck == 0 && next.Stuck > 0; becameStuck {
		notices = s.Notices.Puts(now, notice.ForStuckDevice(who.Account, who.Branch, report.DeviceID, now))
	}
	if len(notices) == 0 {
		return s.Table.Put(ctx, put) // A transaction costs twice as much.
	}
	return s.Table.Transact(ctx, store.Tx{Puts: append(notices, put)})
}
