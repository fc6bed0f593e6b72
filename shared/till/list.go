package till

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/rawjson"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// recordsPerRead bounds one read of the largest records to 13 MB.
const recordsPerRead = 50

// Record is a sale or a movement as it is listed.
type Record struct {
	LocalID string
	JSON    rawjson.Value // As the till sent it, or nil once erased.
	Void    *Void         // The owner's. A "voided" field within JSON is the till's own, and voids nothing.
	Arrived time.Time
	Damaged bool // It cannot be read, and is listed so as not to hide the rest.

	showArrival bool
}

// MarshalJSON gives the record as the till sent it, with the service's own fields at its end.
func (r Record) MarshalJSON() ([]byte, error) {
	var own struct {
		LocalID    string `json:"local_id,omitempty"`
		Erased     bool   `json:"erased,omitempty"`
		Damaged    bool   `json:"damaged,omitempty"`
		Voided     *Void  `json:"voided,omitempty"`
		ReceivedAt string `json:"received_at,omitempty"`
	}
	if own.Voided = r.Void; r.showArrival {
		own.ReceivedAt = wire.FormatTime(r.Arrived)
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
	sent := keepMembers(r.JSON, func(key, _ rawjson.Value) bool { return rawjson.Value(added).Get(string(key.Unquoted())) == nil })
	return bytes.Join([][]byte{sent[:len(sent)-1], added[1:]}, []byte(",")), nil
}

// Filter narrows a list of records, or adds to it.
type Filter struct {
	Since    time.Time // Of arrival, included.
	Arrivals bool      // Add received_at to each record's JSON.
}

// List is a page of records.
type List struct {
	Records    []Record
	Partial    bool // In a list by time: records of the first release are still being added.
	NextCursor string
}

// List returns a branch's records of one kind, in order of arrival.
func (s Store) List(ctx context.Context, branch Branch, kind Kind, filter Filter, req paging.Request) (List, error) {
	page, err := paging.Start[Record](string(kind), req)
	if err != nil {
		return List{}, err
	}
	listed := store.Under(listPartition(branch.Account), branch.Name, string(kind))
	listed.From += stamp(filter.Since.UnixMicro())
	listed.Limit = page.Limit + 1
	for entries, err := range store.Entries(ctx, s.Table, listed.After(page.After)) {
		if err != nil {
			return List{}, fmt.Errorf("list the records of branch %q: %w", branch.Name, err)
		}
		for some := range slices.Chunk(entries, recordsPerRead) {
			if room, err := s.fill(ctx, some, filter, page); err != nil || !room {
				return List{Records: page.Items, NextCursor: page.NextCursor}, err
			}
		}
	}
	return List{Records: page.Items}, nil
}

func (s Store) fill(ctx context.Context, entries []store.Item, filter Filter, page *paging.Page[Record]) (room bool, err error) {
	items, err := s.Table.Get(ctx, store.Keys(entries)...)
	if err != nil {
		return false, fmt.Errorf("read till records: %w", err)
	}
	for _, item := range items {
		r := s.open(ctx, item)
		r.showArrival = filter.Arrivals
		if !page.Add(r, item.Index.Sort) {
			return false, nil
		}
	}
	return true, nil
}

// Get returns one record. One that cannot be read comes back as Damaged.
func (s Store) Get(ctx context.Context, branch Branch, kind Kind, localID string) (Record, error) {
	absent := apierr.NotFound("branch %q has no record %.200q of this kind", branch.Name, localID)
	if !validLocalID(localID) {
		return Record{}, absent
	}
	items, err := s.Table.Get(ctx, recordID{branch, kind, localID}.key())
	if err != nil {
		return Record{}, fmt.Errorf("read till record %q: %w", localID, err)
	}
	if len(items) == 0 || items[0].Index == (store.Key{}) { // An awaited record is in no list.
		return Record{}, absent
	}
	return s.open(ctx, items[0]), nil
}

func (s Store) open(ctx context.Context, item store.Item) Record {
	held, err := recordFormat.Open(item)
	if err != nil {
		s.Log.ErrorContext(ctx, "till record unreadable", "error", err)
	}
	return Record{LocalID: store.Split(item.Key.Sort)[0], JSON: held.JSON, Void: held.Void.public(), Arrived: arrivalOf(item), Damaged: err != nil}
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
