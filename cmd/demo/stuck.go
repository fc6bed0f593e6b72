package main

import (
	"context"
	"slices"

	"github.com/counterfoil/counterfoil/shared/devices"
)

// followStuckReceipt says when the office can see that the till is stuck, and when it can see it mended.
func (d *demo) followStuckReceipt(ctx context.Context, till *device) error {
	receipt, err := d.awaitRejection(ctx, till)
	if err != nil {
		return err
	}
	if err := d.awaitReport(ctx, till, func(seen devices.Device) bool { return seen.Stuck > 0 }); err != nil {
		return err
	}
	d.narrator.Printf("Receipt %s is stuck on the till: %s", receipt.ID, receipt.Error)
	d.narrator.Printf("The office sees that at %[1]s/devices and %[1]s/tills/takings, until you correct it at %[2]s", d.url, d.tillURL)

	err = d.await(ctx, func() (bool, error) {
		counts, err := till.box.Counts(ctx)
		return counts.Stuck == 0, err
	})
	if err != nil {
		return err
	}
	if err := d.awaitReport(ctx, till, func(seen devices.Device) bool { return seen.Backlog().Count == 0 }); err != nil {
		return err
	}
	d.narrator.Printf("The till is mended, and has reported that nothing is unsent: %s/tills/takings", d.url)
	return nil
}

// awaitReport has the till upload and report until the service holds a report that is wanted.
// Left to itself an outbox reports at most once a minute, which is long to watch.
func (d *demo) awaitReport(ctx context.Context, till *device, wanted func(devices.Device) bool) error {
	return d.await(ctx, func() (bool, error) {
		if _, err := till.uploader.Sync(ctx); err != nil {
			return false, err
		}
		if _, err := till.uploader.Finish(ctx); err != nil {
			return false, err
		}
		list, err := read[devices.List](ctx, d.backOffice, "/v1/devices", nil)
		return slices.ContainsFunc(list.Devices, func(seen devices.Device) bool { return seen.Name == tillName && wanted(seen) }), err
	})
}
