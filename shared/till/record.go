// Package till keeps receipts and stock movements, and the takings and stock that they add up to.
//
// A record is one item, kept whole and for ever. Beside it is its posting, which
// lists it by time and says what it has added to the counters. A record, its
// posting and the counters only ever change in one transaction, so the figures
// are exact at every moment and nothing has to be reconciled.
package till

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/deps"
	"github.com/counterfoil/counterfoil/shared/rawjson"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/erasure"
)

// Kind is a sort of record. Each has its own local ids.
type Kind string

// The kinds.
const (
	Sale     Kind = "sale"
	Movement Kind = "movement"
)

// Store holds every till's records.
type Store struct{ deps.Deps }

// noun names the kind in a message.
func (k Kind) noun() string {
	if k == Movement {
		return "stock movement"
	}
	return "sale"
}

// record is what is stored. An erased one has no JSON.
type record struct {
	JSON    rawjson.Value `cbor:"1,keyasint,omitempty"`
	Arrived int64         `cbor:"2,keyasint"` // In microseconds, which tell one request from the next.
	Ordinal int           `cbor:"3,keyasint,omitempty"`
	Void    *storedVoid   `cbor:"4,keyasint,omitempty"`
	// PostedOnArrival is false for a record that the first release stored or has rewritten.
	// It only tells whether an upgrade has work to do. What is counted is in the posting.
	PostedOnArrival bool `cbor:"5,keyasint,omitempty"`
	// Awaited marks an item that only keeps a void for a record which a restore
	// has lost. It is in no list, and the record takes its place when it comes again.
	Awaited bool `cbor:"6,keyasint,omitempty"`
}

// Only an awaited record needs version 2: a reader of version 1 would take it for an erased one.
var (
	recordFormat      = codec.Kind[record]{Name: "till record", Version: 2}
	plainRecordFormat = codec.Kind[record]{Name: "till record", Version: 1}
)

func (r record) erased() bool { return r.JSON == nil && !r.Awaited }

func validLocalID(id string) bool {
	return id != "" && utf8.RuneCountInString(id) <= decode.MaxKeyChars && utf8.ValidString(id)
}

// recordID names one record.
type recordID struct {
	branch  Branch
	kind    Kind
	localID string
}

func (id recordID) String() string {
	return fmt.Sprintf("%s %q of branch %q", id.kind.noun(), id.localID, id.branch.Name)
}

func (id recordID) key() store.Key {
	return store.Key{Partition: store.Join(string(id.kind), id.branch.Account, id.branch.Name), Sort: store.Join(id.localID)}
}

func (id recordID) inAccount() erasure.RecordKey {
	return erasure.RecordKey{Branch: id.branch.Name, Kind: string(id.kind), LocalID: id.localID}
}

func recordIDOf(account string, key erasure.RecordKey) recordID {
	return recordID{Branch{account, key.Branch}, Kind(key.Kind), key.LocalID}
}

// parseRecordKey undoes key. It returns false for the key of any other sort of item.
func parseRecordKey(key store.Key) (recordID, bool) {
	names := store.Split(key.Partition)
	kind := Kind(names[0])
	if len(names) != 3 || kind != Sale && kind != Movement {
		return recordID{}, false
	}
	return recordID{Branch{names[1], names[2]}, kind, store.Split(key.Sort)[0]}, true
}

// put is the write of a record. Its index entry lists it by branch, kind and
// arrival, in a partition of the account's, where an erasure can find them all.
func (r record) put(id recordID, rev store.Rev) store.Put {
	if r.Awaited {
		return store.Put{Item: recordFormat.Item(id.key(), r), If: rev}
	}
	item := plainRecordFormat.Item(id.key(), r)
	item.Index = store.Key{
		Partition: listPartition(id.branch.Account),
		Sort:      store.Join(id.branch.Name, string(id.kind), stamp(r.Arrived), fmt.Sprintf("%03d", r.Ordinal), shortHash(item.Key.Sort)),
	}
	return store.Put{Item: item, If: rev}
}

func listPartition(account string) string { return store.Join("till", account) }

func stamp(micros int64) string { return fmt.Sprintf("%018d", max(micros, 0)) }

// arrivalOf reads the time in an index entry.
func arrivalOf(entry store.Item) time.Time {
	micros, _ := strconv.ParseInt(store.Split(entry.Index.Sort)[2], 10, 64)
	return time.UnixMicro(micros)
}

// shortHash stands for a name that could take a key past DynamoDB's limit.
func shortHash(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}
