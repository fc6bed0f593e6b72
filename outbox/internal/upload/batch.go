package upload

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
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
	loaded []queue.Loaded // One for each of the action's rows.
	left   bool           // Whether its request has left.
}

// load reads the bodies of an action's rows. It returns no batch if a row has
// been changed since it was chosen, or has had to be parked.
func (p *Pass) load(db *queue.DB, action machine.Action) (*batch, error) {
	b, sound := &batch{Action: action, loaded: make([]queue.Loaded, len(action.Rows))}, true
	for i := range b.Rows {
		if found, err := db.Load(&b.Rows[i], &b.loaded[i]); err != nil || !found {
			return nil, err
		}
		if fate, unfit := unfit(b.loaded[i]); unfit {
			sound = false
			parked := machine.Update{Row: b.Rows[i], Fate: fate, State: policy.Rejected}
			parked.Attempts++
			if err := p.failRow(db, parked, b.loaded[i]); err != nil {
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
func (b *batch) leave(db *queue.DB) error {
	b.left = true
	for i, row := range b.Rows {
		if err := db.Leave(row.Key, &b.loaded[i]); err != nil {
			return err
		}
	}
	return nil
}

// unfit returns the fate of a row that would fail any request that held it.
func unfit(row queue.Loaded) (policy.Fate, bool) {
	switch {
	case entry.Checksum(row.Body) != row.Checksum:
		return policy.Fate{Verdict: policy.Park, Code: codeDamaged, Message: "this row was damaged on the device after it was queued"}, true
	case len(row.Body)+envelopeBytes > wire.MaxBodyBytes:
		message := fmt.Sprintf("this row is too large: it has %d bytes, and the service takes %d", len(row.Body), wire.MaxEntryBytes)
		return policy.Fate{Verdict: policy.Park, Code: wire.CodeTooLarge, Message: message}, true
	}
	return policy.Fate{}, false
}

// route is where a kind's rows go, and the member of the body that lists them.
type route struct{ path, list string }

func (b *batch) route() route {
	kind := b.Rows[0].Kind
	switch kind {
	case wire.KindEvent:
		return route{wire.EventsPath, "events"}
	case wire.KindSale:
		return route{wire.SalesPath, "sales"}
	case wire.KindMovement:
		return route{wire.MovementsPath, "movements"}
	}
	return route{wire.RecordsPath + "?kind=" + kind, "records"}
}

// path returns where a batch goes. An import's events have a route of their own.
func (b *batch) path(isImport bool) string {
	if isImport {
		return wire.ImportPath
	}
	return b.route().path
}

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
		bodies[i] = row.Body
	}
	var marks []byte
	if len(b.Marks) > 0 {
		marks = append([]byte(`,"marks":`), bytes.TrimSpace(entry.Marshal(b.Marks))...)
	}
	return slices.Concat([]byte(`{"`+b.route().list+`":[`), bytes.Join(bodies, []byte(",")), []byte("]"), marks, []byte("}"))
}
