// Package ledger stores the sum of many tallies, so that adding one is a single
// small write and a read is exact at any moment.
//
// A ledger is one partition of the table, with four sorts of item:
//
//   - A head holds the latest tallies of one shard. It is written in the same
//     transaction as the rows that they count.
//   - A delta is what a head held when it grew too large. A shard's deltas are
//     numbered without gaps, and its head bears the next number.
//   - A page holds a stretch of the sorted counts. The janitor folds deltas into pages.
//   - The root says which deltas the pages include. Every fold changes it, in the
//     same transaction as the pages.
package ledger

import (
	"context"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Shards is how many heads a ledger has. Writers conflict when they change one at once.
const Shards = 16

// Ledger names one by its partition.
type Ledger string

const (
	partitionKind = "ledger"
	ofRuns        = "runs"
	ofRecords     = "records"
)

// OfRuns is the ledger of an account's events and runs, in one generation of summaries.
func OfRuns(generation int, account string) Ledger {
	return Ledger(store.Join(partitionKind, ofRuns, strconv.Itoa(generation), account))
}

// OfRecords is the ledger of a branch's records, in one generation of their figures.
func OfRecords(generation int, account, branch string) Ledger {
	return Ledger(store.Join(partitionKind, ofRecords, strconv.Itoa(generation), account, branch))
}

// Owner is what a ledger's name says.
type Owner struct {
	OfRecords  bool
	Generation int
	Account    string
	Branch     string // Of records.
}

// InBranch names the branch for a message, or is empty.
func (o Owner) InBranch() string {
	if !o.OfRecords {
		return ""
	}
	return fmt.Sprintf(" in branch %q", o.Branch)
}

// Owner returns what the ledger's name says.
func (l Ledger) Owner() Owner {
	_, owner, _ := Of(l.key(""))
	return owner
}

// Of returns the ledger that an item belongs to, if it does to one.
func Of(key store.Key) (Ledger, Owner, bool) {
	names := store.Split(key.Partition)
	if len(names) < 4 || names[0] != partitionKind {
		return "", Owner{}, false
	}
	generation, err := strconv.Atoi(names[2])
	return Ledger(key.Partition), Owner{names[1] == ofRecords, generation, names[3], strings.Join(names[4:], "")}, err == nil
}

// The sort keys. The heads and the root are next to each other, so that one query reads them.
const (
	deltaPrefix = "d|"
	headPrefix  = "h|"
	rootSort    = "i"
	pagePrefix  = "p|"
	lastPage    = pagePrefix + "~" // It holds the keys after every other page's.
)

// sortable is base64 with its letters in order, so that it sorts as its bytes do.
var sortable = base64.NewEncoding("-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz").WithPadding(base64.NoPadding)

func (l Ledger) key(sort string) store.Key { return store.Key{Partition: string(l), Sort: sort} }

func (l Ledger) headKey(shard int) store.Key { return l.key(fmt.Sprintf("%s%02d", headPrefix, shard)) }

func (l Ledger) deltaKey(shard int, n int64) store.Key {
	return l.key(fmt.Sprintf("%s%02d|%012d", deltaPrefix, shard, n))
}

// parseShard reads the shard of a head's or a delta's key, and the delta's number.
func parseShard(key store.Key) (shard int, n int64) {
	names := append(strings.Split(key.Sort, "|"), "", "")
	shard, _ = strconv.Atoi(names[1])
	n, _ = strconv.ParseInt(names[2], 10, 64)
	return min(max(shard, 0), Shards-1), n
}

// pageSort is the sort key of the page that ends with a count's key. The first page at or after it holds that key.
func pageSort(last tally.Key) string { return pagePrefix + sortable.EncodeToString([]byte(last)) }

type head struct {
	N     int64  `cbor:"1,keyasint,omitempty"` // The number that it will have as a delta.
	Tally []byte `cbor:"2,keyasint,omitempty"`
	// Unannounced is the bytes of the shard's deltas since one last asked for a fold.
	Unannounced int `cbor:"3,keyasint,omitempty"`
}

type delta struct {
	Tally []byte `cbor:"1,keyasint"`
	// Erases is set if it takes away what an erasure has removed. Its fold takes in
	// every head, so that the counts cancel out and their keys are gone.
	Erases bool `cbor:"2,keyasint,omitempty"`
}

// counts has a number of deltas for each shard.
type counts [Shards]int64

type root struct {
	Folded counts `cbor:"1,keyasint"` // Every page includes these deltas.
	// While a fold takes several transactions, the keys before Next include the deltas up to Folding.
	Folding counts `cbor:"2,keyasint"`
	Next    []byte `cbor:"3,keyasint,omitempty"`
}

type page struct {
	Tally []byte `cbor:"1,keyasint"`
}

var (
	headFormat  = codec.Kind[head]{Name: "head of a ledger", Version: 1}
	deltaFormat = codec.Kind[delta]{Name: "delta of a ledger", Version: 1}
	rootFormat  = codec.Kind[root]{Name: "root of a ledger", Version: 1}
	pageFormat  = codec.Kind[page]{Name: "page of a ledger", Version: 1}
)

// top is a ledger's root and heads, as one query found them.
type top struct {
	root    root
	rootRev store.Rev
	heads   [Shards]head
	// revs joins the revisions of the heads.
	revs string
}

func (l Ledger) readTop(ctx context.Context, table store.Table) (t top, err error) {
	items, err := table.Query(ctx, store.Range{Partition: string(l), From: headPrefix, To: rootSort})
	for _, item := range items.Items {
		if item.Key.Sort == rootSort {
			t.root, err = rootFormat.Open(item)
			t.rootRev = item.Rev
		} else {
			shard, _ := parseShard(item.Key)
			t.heads[shard], err = headFormat.Open(item)
			t.revs += string(item.Rev)
		}
		if err != nil {
			break
		}
	}
	return t, err
}

// Stamp returns text that changes whenever something is posted to the ledger. It is empty if nothing ever was.
func (l Ledger) Stamp(ctx context.Context, table store.Table) (string, error) {
	t, err := l.readTop(ctx, table)
	if err != nil || t.revs == "" {
		return "", err
	}
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(t.revs))), 36), nil
}

func openPage(item store.Item) ([]tally.Entry, error) {
	p, err := pageFormat.Open(item)
	if err != nil {
		return nil, err
	}
	return tally.Decode(p.Tally)
}
