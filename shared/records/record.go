package records

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// record is what is stored. An erased one has no JSON. Key 5 must not be reused: version 1 has a flag there.
type record struct {
	JSON    rawjson.Value `cbor:"1,keyasint,omitempty"`
	Arrived int64         `cbor:"2,keyasint"` // In microseconds, which tell one request from the next.
	Ordinal int           `cbor:"3,keyasint,omitempty"`
	Void    *storedVoid   `cbor:"4,keyasint,omitempty"`
	// Awaited marks an item that only keeps a void for a record which a restore
	// has lost. It is in no list, and the record takes its place when it comes again.
	Awaited bool `cbor:"6,keyasint,omitempty"`
	// Counted says which meters it is in. One of version 1 is in none.
	Counted catalog.Version `cbor:"7,keyasint,omitempty"`
	// Sender is the sub of the token that first sent it.
	Sender string `cbor:"8,keyasint,omitempty"`
}

var recordFormat = codec.Kind[record]{Name: "record", Version: 2}

func (r record) erased() bool { return r.JSON == nil && !r.Awaited }

// ValidID reports whether text can be a local_id, or another id that is part of a key.
func ValidID(id string) bool {
	return id != "" && utf8.RuneCountInString(id) <= decode.MaxKeyChars && utf8.ValidString(id)
}

// recordID names one record.
type recordID struct {
	branch  Branch
	kind    Kind
	localID string
}

func (id recordID) String() string {
	return fmt.Sprintf("%s %q of branch %q", id.kind, id.localID, id.branch.Name)
}

func (id recordID) inAccount() erasing.RecordKey {
	return erasing.RecordKey{Branch: id.branch.Name, Kind: string(id.kind), LocalID: id.localID}
}

func recordIDOf(account string, key erasing.RecordKey) recordID {
	return recordID{Branch{account, key.Branch}, Kind(key.Kind), key.LocalID}
}

func (s Store) partition(branch Branch, kind Kind) string {
	return store.Join(s.RulesOf(kind).Stored, branch.Account, branch.Name)
}

func (s Store) key(id recordID) store.Key {
	return store.Key{Partition: s.partition(id.branch, id.kind), Sort: store.Join(id.localID)}
}

// kindWith returns the kind whose partitions of one sort begin with a name.
func (s Store) kindWith(name, prefix string, nameOf func(Rules) string) (Kind, bool) {
	for kind, rules := range s.BuiltIn {
		if nameOf(rules) == name {
			return kind, true
		}
	}
	kind, declared := strings.CutPrefix(name, prefix)
	return Kind(kind), declared
}

// parseKey undoes key. It returns false for the key of any other sort of item.
func (s Store) parseKey(key store.Key) (recordID, bool) {
	names := store.Split(key.Partition)
	kind, ok := s.kindWith(names[0], declaredPrefix, func(r Rules) string { return r.Stored })
	if !ok || len(names) != 3 {
		return recordID{}, false
	}
	return recordID{Branch{names[1], names[2]}, kind, store.Split(key.Sort)[0]}, true
}

// put is the write of a record. Its index entry lists it by branch, kind and
// arrival, in a partition of the account's, where an erasure can find them all.
func (s Store) put(id recordID, r record, rev store.Rev) store.Put {
	item := recordFormat.Item(s.key(id), r)
	if !r.Awaited {
		item.Index = store.Key{
			Partition: listPartition(id.branch.Account),
			Sort:      store.Join(id.branch.Name, s.RulesOf(id.kind).Stored, stamp(r.Arrived), fmt.Sprintf("%03d", r.Ordinal), ShortHash(item.Key.Sort)),
		}
	}
	return store.Put{Item: item, If: rev}
}

func listPartition(account string) string { return store.Join("till", account) }

// byArrival selects the index entries of a branch's records of one kind.
func (s Store) byArrival(branch Branch, kind Kind) store.Range {
	return store.Under(listPartition(branch.Account), branch.Name, s.RulesOf(kind).Stored)
}

func stamp(micros int64) string { return fmt.Sprintf("%018d", max(micros, 0)) }

// arrivalOf reads the time in an index entry.
func arrivalOf(entry store.Item) time.Time {
	micros, _ := strconv.ParseInt(store.Split(entry.Index.Sort)[2], 10, 64)
	return time.UnixMicro(micros)
}

// ShortHash stands for a name that could take a key or a cursor past its limit.
func ShortHash(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}
