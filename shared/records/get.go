package records

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// recordsPerRead bounds one read of the largest records to 13 MB.
const recordsPerRead = 50

// Record is a record as it is listed.
type Record struct {
	LocalID string
	JSON    rawjson.Value // As the device sent it, or nil once erased.
	Void    *Void         // The owner's. A "voided" field within JSON is the device's own, and voids nothing.
	Arrived time.Time
	Sender  string // The sub that first sent it, or empty if that is not known.
	Damaged bool   // It cannot be read, and is listed so as not to hide the rest.

	showArrival bool
}

// MarshalJSON gives the record as the device sent it, with the service's own fields at its end.
func (r Record) MarshalJSON() ([]byte, error) {
	var own struct {
		LocalID    string `json:"local_id,omitempty"`
		Erased     bool   `json:"erased,omitempty"`
		Damaged    bool   `json:"damaged,omitempty"`
		Voided     *Void  `json:"voided,omitempty"`
		ReceivedAt string `json:"received_at,omitempty"`
		ReceivedBy string `json:"received_by,omitempty"`
	}
	if own.Voided = r.Void; r.showArrival {
		own.ReceivedAt, own.ReceivedBy = wire.FormatTime(r.Arrived), r.Sender
	}
	if r.JSON == nil {
		own.LocalID, own.Erased, own.Damaged = r.LocalID, !r.Damaged, r.Damaged
		return json.Marshal(own)
	}
	if r.Void == nil && !r.showArrival {
		return r.JSON, nil
	}
	added, err := json.Marshal(own)
	if err != nil {
		return nil, err
	}
	sent := keepMembers(r.JSON, func(key, _ rawjson.Value) bool {
		name := string(key.Unquoted())
		// A device's own received_by would pass for the service's, where that is not known.
		return rawjson.Value(added).Get(name) == nil && (name != "received_by" || !r.showArrival)
	})
	return bytes.Join([][]byte{sent[:len(sent)-1], added[1:]}, []byte(",")), nil
}

// Get returns one record. One that cannot be read comes back as Damaged.
func (s Store) Get(ctx context.Context, branch Branch, kind Kind, localID string) (Record, error) {
	absent := apierr.NotFound("branch %q has no record %.200q of this kind", branch.Name, localID)
	if !ValidID(localID) {
		return Record{}, absent
	}
	items, err := s.Table.Get(ctx, s.key(recordID{branch, kind, localID}))
	if err != nil {
		return Record{}, fmt.Errorf("read record %q: %w", localID, err)
	}
	if len(items) == 0 || items[0].Index == (store.Key{}) { // An awaited record is in no list.
		return Record{}, absent
	}
	return s.open(ctx, items[0]), nil
}

func (s Store) open(ctx context.Context, item store.Item) Record {
	held, err := recordFormat.Open(item)
	if err != nil {
		s.Log.ErrorContext(ctx, "record unreadable", "error", err)
	}
	return Record{LocalID: store.Split(item.Key.Sort)[0], JSON: held.JSON, Void: held.Void.public(), Arrived: arrivalOf(item), Sender: held.Sender, Damaged: err != nil}
}

func keepMembers(object rawjson.Value, keep func(key, value rawjson.Value) bool) rawjson.Value {
	out := append(make([]byte, 0, len(object)), '{')
	for key, value := range object.Members() {
		if !keep(key, value) {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(out, key...), ':'), value...)
	}
	return append(out, '}')
}
