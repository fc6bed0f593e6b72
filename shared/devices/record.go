package devices

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// A device is in one of two partitions of the index, in order of its last
// report. Auditors list the first, and the janitor trims the old end of the second.
// A device that is too old for the second, but may not be forgotten, is in neither.
const (
	stuckPartition = "devices|stuck"
	clearPartition = "devices|clear"
)

// clearIndexStep is what the time of a device that is not stuck is rounded up
// to in the index. Moving its entry costs twice as much as storing a report,
// and the time is needed only for deleting it.
const clearIndexStep = 7 * 24 * time.Hour

var recordFormat = codec.Kind[record]{Name: "device", Version: 1}

// record is what is stored of a device. Its account and id are in its key.
type record struct {
	Seen    int64  `cbor:"1,keyasint"` // In milliseconds.
	Branch  string `cbor:"2,keyasint,omitempty"`
	Subject string `cbor:"3,keyasint,omitempty"`

	Name           string   `cbor:"4,keyasint,omitempty"`
	App            string   `cbor:"5,keyasint,omitempty"`
	Clock          string   `cbor:"6,keyasint,omitempty"`
	Pending        int      `cbor:"7,keyasint,omitempty"`
	Stuck          int      `cbor:"8,keyasint,omitempty"`
	OldestUnsentAt string   `cbor:"9,keyasint,omitempty"`
	Reasons        []reason `cbor:"10,keyasint,omitempty"`
	Kinds          []string `cbor:"11,keyasint,omitempty"`

	// HeldTillRows is in older items only, whose Kinds are those of the last report alone.
	HeldTillRows bool `cbor:"12,keyasint,omitempty"`

	Number    int64              `cbor:"13,keyasint,omitempty"`
	Nonce     string             `cbor:"14,keyasint,omitempty"`
	Unsent    []unsentRows       `cbor:"15,keyasint,omitempty"`
	Discarded []discardedRecords `cbor:"16,keyasint,omitempty"`
}

type unsentRows struct {
	Kind     string `cbor:"1,keyasint"`
	Count    int    `cbor:"2,keyasint"`
	OldestAt string `cbor:"3,keyasint,omitempty"`
}

type discardedRecords struct {
	Kind  string `cbor:"1,keyasint"`
	Count int    `cbor:"2,keyasint"`
	From  string `cbor:"3,keyasint"`
	To    string `cbor:"4,keyasint"`
}

// heldKinds returns the kinds that any of the device's reports has listed.
func (r record) heldKinds() []string {
	if r.HeldTillRows && !slices.ContainsFunc(r.Kinds, isTillKind) {
		return append(slices.Clone(r.Kinds), wire.KindSale)
	}
	return r.Kinds
}

type reason struct {
	Code  string `cbor:"1,keyasint"`
	Count int    `cbor:"2,keyasint"`
}

func accountPartition(account string) string { return store.Join("device", account) }

func deviceKey(account, deviceID string) store.Key {
	return store.Key{Partition: accountPartition(account), Sort: store.Join(deviceID)}
}

func deviceIDOf(key store.Key) string { return store.Split(key.Sort)[0] }

// item returns a new revision of the device's item.
func (r record) item(key store.Key) store.Item {
	item := recordFormat.Item(key, r)
	item.Index = r.indexKey(key)
	return item
}

// indexKey names the device by a hash, because its account and id together
// could take the key past DynamoDB's limit.
func (r record) indexKey(key store.Key) store.Key {
	partition, seen := stuckPartition, time.UnixMilli(r.Seen)
	if r.Stuck == 0 {
		partition, seen = clearPartition, seen.Truncate(clearIndexStep).Add(clearIndexStep)
	}
	hash := sha256.Sum256([]byte(key.Partition + "\n" + key.Sort))
	return store.Key{Partition: partition, Sort: store.Join(sortableTime(seen.UnixMilli()), hex.EncodeToString(hash[:12]))}
}

func sortableTime(millis int64) string { return fmt.Sprintf("%015d", max(millis, 0)) }

// rememberedFrom is the index sort key below which devices are forgotten at a time.
func rememberedFrom(now time.Time) string { return sortableTime(now.Add(-ForgetAfter).UnixMilli() + 1) }

// forgotten reports whether the device is due to be deleted. Readers leave it
// out, so what they show does not depend on when the janitor runs.
func (r record) forgotten(now time.Time) bool {
	return !r.lacksRows() && now.Sub(time.UnixMilli(r.Seen)) >= ForgetAfter
}

// lacksRows reports whether the service lacks rows of the device. Only a person
// forgets such a device, since its report is the one trace of them.
func (r record) lacksRows() bool { return r.Pending+r.Stuck+len(r.Discarded) > 0 }

func (r record) state(now time.Time) State {
	switch {
	case r.Stuck > 0:
		return Stuck
	case now.Sub(time.UnixMilli(r.Seen)) > SilentAfter:
		return Silent
	default:
		return OK
	}
}

// device returns the record at key as readers see it at a time.
func (r record) device(key store.Key, now time.Time) Device {
	seen := time.UnixMilli(r.Seen).UTC()
	d := Device{
		DeviceReport: wire.DeviceReport{
			DeviceID: deviceIDOf(key), Name: r.Name, App: r.App, Clock: r.Clock,
			Pending: r.Pending, Stuck: r.Stuck, OldestUnsentAt: r.OldestUnsentAt, Kinds: r.heldKinds(),
		},
		Account: store.Split(key.Partition)[1], Branch: r.Branch, Subject: r.Subject,
		SeenAt: wire.FormatTime(seen), State: r.state(now),
		Seen: seen, clock: optionalTime(r.Clock),
	}
	for _, why := range r.Reasons {
		d.Reasons = append(d.Reasons, wire.StuckReason(why))
	}
	for _, rows := range r.Unsent {
		d.Unsent = append(d.Unsent, wire.UnsentRows(rows))
	}
	for _, records := range r.Discarded {
		d.Discarded = append(d.Discarded, wire.DiscardedRecords(records))
	}
	if d.clock != nil {
		d.ClockSkewSeconds = new(int64(math.Round(float64(d.clock.UnixMilli()-r.Seen) / 1000)))
	}
	return d
}

// optionalTime reads a time that was checked when its report arrived, or returns nil for "".
func optionalTime(text string) *time.Time {
	t, err := decode.ParseTime(text)
	if err != nil {
		return nil
	}
	return &t
}
