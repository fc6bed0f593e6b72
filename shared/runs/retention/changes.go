package retention

import (
	"context"
	"slices"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store/changes"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// TrimChanges is the duty that keeps the log of changes short.
var TrimChanges = janitor.Duty{Name: "trim-changes", Share: 1, LongRunning: true, Run: func(ctx context.Context, p *janitor.Pass) error {
	now, err := p.ConfirmedTime(ctx)
	if err != nil {
		return err
	}
	deleted, more, err := changes.Trim(ctx, p.Table, now)
	p.Advanced, p.Report.More = deleted > 0, more
	return err
}}

// logDropped logs that the events in some of a run's slots have left the exports.
func (p Remover) logDropped(ctx context.Context, slots []runlog.Slot, drop runlog.Drop) error {
	if len(slots) == 0 {
		return nil
	}
	first := slots[0]
	change := changes.Change{Account: first.Run.Account, Kind: changes.Events, From: first.Arrived.UnixMilli()}
	cover := func(slot runlog.Slot) {
		change.From, change.Through = min(change.From, slot.Arrived.UnixMilli()), max(change.Through, slot.Arrived.UnixMilli())
	}
	hasStart := false
	for _, slot := range slots {
		cover(slot)
		hasStart = hasStart || slices.ContainsFunc(slot.Events, func(e event.Event) bool { return e.Type == wire.RunStarted })
	}
	if hasStart && !drop.Erased { // The events that stay lose their workflowId.
		reader := &runlog.Reader{Table: p.Table, Run: first.Run}
		for slot, err := range reader.Slots(ctx, drop.Before) {
			if err != nil {
				change.Through = event.MaxMillis // How far they go is not known, and that must not stop the drop.
			} else if len(slot.Events) > 0 {
				cover(slot)
			}
		}
	}
	return p.Table.Put(ctx, change.Put(p.Now(), first.Run.ID, strconv.Itoa(first.N)))
}
