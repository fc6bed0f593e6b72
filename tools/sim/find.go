package sim

import (
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
)

// whereabouts is what the live table has of a row.
type whereabouts struct{ held, erased bool }

// find looks a row up. An event is looked for in its log, since just after a
// restore its payload may be in an object that has gone.
func (c *cloud) find(r *row) (found whereabouts) {
	if r.kind != outbox.Event {
		record, err := c.inspector().record(r)
		c.ok(err)
		return whereabouts{record.LocalID == r.id, record.Erased}
	}
	reader := &runlog.Reader{Table: c.live.items, Run: r.run()}
	for slot, err := range reader.Slots(sound, 0) {
		c.ok(err)
		found.held = found.held || slices.ContainsFunc(slot.Events, func(e event.Event) bool { return strings.EqualFold(e.ID.String(), r.id) })
		found.erased = found.erased || slot.Drop.Erased
	}
	return found
}
