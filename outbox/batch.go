package outbox

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// envelopeBytes is room for what surrounds the rows in a request.
const envelopeBytes = len(`{"movements":[],"marks":[]}`) + wire.MaxMarks*(wire.MaxMarkChars+len(`"",`))

// codeDamaged marks a row whose body is not what was queued.
const codeDamaged = "damaged_row"

// batch is an upload that the machine has chosen, with the rows' text.
type batch struct {
	machine.Action
	loaded []loadedRow // One for each of the action's rows.
	left   bool        // Whether its request has left.
}

// loadedRow is a row as it was when its request left.
type loadedRow struct {
	body     []byte
	revision int
	requests int // How many have left with it, this one included.
}

// load reads the bodies of an action's rows. It returns no batch if a row has
// been changed since it was chosen, or has had to be parked.
func (p *pass) load(db *database, action machine.Action) (*batch, error) {
	b, sound := &batch{Action: action, loaded: make([]loadedRow, len(action.Rows))}, true
	for i := range b.Rows {
		row, loaded := &b.Rows[i], &b.loaded[i]
		var sum int64
		found, err := db.First(`SELECT body, revision, checksum, `+mayBeHeld+`, coalesce((SELECT requests FROM deliveries WHERE key = ?1), 0)
			FROM queued_events WHERE key = ?1 AND id = ?2 AND `+isWaiting,
			[]any{row.Key, row.ID}, &loaded.body, &loaded.revision, &sum, &row.MayBeHeld, &loaded.requests)
		if err != nil || !found {
			return nil, err
		}
		if fate, unfit := unfit(loaded.body, sum); unfit {
			sound = false
			parked := machine.Update{Row: *row, Fate: fate, State: policy.Rejected}
			parked.Attempts++
			if err := p.failRow(db, parked, *loaded, row.Attempts); err != nil {
				return nil, err
			}
		}
	}
	if !sound {
		return nil, nil
	}
	return b, nil
}

// leave records that the service may hold the rows. Commit it before the request leaves.
func (b *batch) leave(db *database) (err error) {
	b.left = true
	for i, row := range b.Rows {
		if b.loaded[i].requests, err = db.recordDelivery(Key(row.Key), true, 1); err != nil {
			return err
		}
	}
	return nil
}

// unfit returns the fate of a row that would fail any request that held it.
func unfit(body []byte, sum int64) (policy.Fate, bool) {
	switch {
	case entry.Checksum(body) != sum:
		return policy.Fate{Verdict: policy.Park, Code: codeDamaged, Message: "this row was damaged on the device after it was queued"}, true
	case len(body)+envelopeBytes > wire.MaxBodyBytes:
		message := fmt.Sprintf("this row is too large: it has %d bytes, and the service takes %d", len(body), wire.MaxEntryBytes)
		return policy.Fate{Verdict: policy.Park, Code: wire.CodeTooLarge, Message: message}, true
	}
	return policy.Fate{}, false
}

func (b *batch) kind() Kind { return Kind(b.Rows[0].Kind) }

func (b *batch) ids() []string {
	ids := make([]string, len(b.Rows))
	for i, row := range b.Rows {
		ids[i] = row.ID
	}
	return ids
}

func (b *batch) hasRun(runID string) bool {
	return slices.ContainsFunc(b.Rows, func(row machine.Row) bool { return row.RunID == runID })
}

// encode copies each body as it is, so that no number or escape is respelled.
func (b *batch) encode() []byte {
	bodies := make([][]byte, len(b.loaded))
	for i, row := range b.loaded {
		bodies[i] = row.body
	}
	var marks []byte
	if len(b.Marks) > 0 {
		marks = append([]byte(`,"marks":`), bytes.TrimSpace(marshal(b.Marks))...)
	}
	return slices.Concat([]byte(`{"`+b.kind().route().list+`":[`), bytes.Join(bodies, []byte(",")), []byte("]"), marks, []byte("}"))
}
