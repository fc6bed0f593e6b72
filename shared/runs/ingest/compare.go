package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/request/ack"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// settleKnown settles every open entry whose id or seq the log holds. If it returns
// an unreadable-data error, the entries that depend on that data are given up
// as unsettled, and those still open are new.
func (a *runAppend) settleKnown(ctx context.Context, log *runlog.Log) error {
	events := make([]event.Event, len(a.open))
	for i, c := range a.open {
		events[i] = *c.event
	}
	var unreadable error
	for slot, err := range log.Suspects(ctx, events) {
		if err != nil {
			a.open = nil // The slots not read may hold any of them.
			return err
		}
		if err := a.compare(ctx, log, slot); store.Unreadable(err) {
			unreadable = err
		} else if err != nil {
			return err
		}
	}
	return unreadable
}

// compare settles the open entries that share an id or a seq with an event of
// one slot, as duplicates or as conflicts.
func (a *runAppend) compare(ctx context.Context, log *runlog.Log, slot runlog.Slot) error {
	byID := make(map[uuid.UUID]int, len(slot.Events))
	bySeq := make(map[int]int, len(slot.Events))
	for i, e := range slot.Events {
		byID[e.ID], bySeq[e.Seq] = i, i
	}
	var repeats []candidate
	a.open = slices.DeleteFunc(a.open, func(c candidate) bool {
		i, sameID := byID[c.event.ID]
		j, sameSeq := bySeq[c.event.Seq]
		switch {
		case sameID && sameSeq && i == j:
			repeats = append(repeats, c)
		case sameID:
			c.result.Reject(apierr.Conflict("id %s is already held in run %q with seq %d, not %d", c.event.ID, a.run.ID, slot.Events[i].Seq, c.event.Seq))
		case sameSeq:
			c.result.Reject(apierr.Conflict("seq %d of run %q is already held by the event with id %s", c.event.Seq, a.run.ID, slot.Events[j].ID))
		}
		return sameID || sameSeq
	})
	if len(repeats) == 0 {
		return nil
	}
	var held []event.Event
	var kept bool
	if !log.Drop.Covers(slot.N) {
		var err error
		if held, kept, err = log.Load(ctx, slot); err != nil {
			return err
		}
	}
	for _, c := range repeats {
		c.result.Fate = ack.Duplicate
		if slices.Contains(a.revs, slot.Rev) {
			c.result.Fate = ack.Accepted
		}
		if !kept { // With the payload gone, a matching id and seq is all there is to go by.
			continue
		}
		if fields := differingFields(*c.event, held[byID[c.event.ID]]); len(fields) > 0 {
			c.result.Reject(apierr.Conflict("id %s and seq %d are already held in run %q with different content, in: %.200s",
				c.event.ID, c.event.Seq, a.run.ID, strings.Join(fields, ", ")))
		}
	}
	return nil
}

// differingFields names the fields in which two events differ, and within the
// payload each key. It gives no value: a device may upload, but not read.
func differingFields(sent, held event.Event) []string {
	var fields []string
	if sent.Type != held.Type {
		fields = append(fields, "type")
	}
	if sent.Millis != held.Millis {
		fields = append(fields, "occurredAt")
	}
	if event.SamePayload(sent.Payload, held.Payload) {
		return fields
	}
	if keys := differingPayloadKeys(sent.Payload, held.Payload); len(keys) > 0 {
		return append(fields, keys...)
	}
	return append(fields, "payload")
}

// differingPayloadKeys takes two payloads that differ, and gives names such as "payload.nodeId".
func differingPayloadKeys(sent, held rawjson.Value) []string {
	a, b := membersByKey(sent), membersByKey(held)
	keys := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(keys)
	var names []string
	for _, key := range slices.Compact(keys) {
		if !slices.EqualFunc(a[key], b[key], event.SamePayload) {
			names = append(names, "payload."+key)
		}
	}
	return names
}

// membersByKey returns each member of a payload as an object of its own. A key that is repeated has several.
func membersByKey(payload rawjson.Value) map[string][]rawjson.Value {
	members := map[string][]rawjson.Value{}
	for key, value := range payload.Members() {
		name := string(key.Unquoted())
		members[name] = append(members[name], fmt.Appendf(nil, "{%s:%s}", []byte(key), []byte(value)))
	}
	return members
}
