// Package store declares the little that Counterfoil needs from a back end: a
// sorted table, a place for archive objects and a way to wake derivation.
// Adapters implement these and hold no rules.
//
// Like all of shared/ but wire, it is not an API for other programs.
package store

import (
	"context"
	"crypto/rand"
	"errors"
)

// Limits that every Table enforces, so that what works on one works on all.
const (
	MaxBodyBytes = 350 << 10 // DynamoDB refuses items over 400 KB, keys included.
	MaxTxActions = 100       // DynamoDB's limit for one transaction.
	PageBytes    = 1 << 20   // A page ends with the item that reaches this size.
)

var (
	// ErrStale means that another writer got in first, and nothing was
	// written. After any other error a write may or may not have happened.
	ErrStale = errors.New("another writer changed the item first")
	// ErrDamaged marks stored data that is there but cannot be trusted, or that
	// should be there and is not. Trying again does not help.
	ErrDamaged = errors.New("stored data is damaged")
	// ErrNewerFormat marks data that a later version wrote. It is left untouched.
	ErrNewerFormat = errors.New("written by a newer version of Counterfoil")
)

// Rev names one write of an item. The writer chooses it, so after a lost reply
// it can tell its own write from another's.
type Rev string

// The two conditions that are not a revision.
const (
	Absent Rev = ""  // The item must not exist.
	Any    Rev = "*" // No condition.
)

// NewRev returns a revision that no other write has.
func NewRev() Rev { return Rev(rand.Text()[:16]) }

// Counts are named totals that writers add to without reading them.
type Counts map[string]int64

// Item is one row. It has either a Body or Counts. Only one with Counts may lack a Rev.
type Item struct {
	Key    Key
	Index  Key // Its place in the one secondary index, unique there. Zero leaves it out.
	Rev    Rev
	Body   []byte
	Counts Counts
}

// Range selects part of one partition, in ascending byte order of sort keys.
type Range struct {
	Partition string
	From, To  string // Both included. Empty is unbounded; From above To is an empty range.
	Limit     int    // Zero leaves only PageBytes.
}

// Page is one part of a longer result. When More is set, Items is not empty and
// the caller goes on after the last of them; that next page may be empty.
type Page struct {
	Items   []Item
	More    bool
	OfIndex bool // QueryIndex gave it, so it is in the order of the index keys.
}

// Next returns where the page after this one of Query or QueryIndex begins, for
// Range.After. It is empty after the last page.
func (p Page) Next() string {
	if !p.More {
		return ""
	}
	last := p.Items[len(p.Items)-1]
	if p.OfIndex {
		return last.Index.Sort
	}
	return last.Key.Sort
}

// Put replaces a whole item, if its present revision is If.
type Put struct {
	Item Item
	If   Rev
}

// Add adds to the counts of an item, creating it if need be.
type Add struct {
	Key Key
	// Rev becomes the item's revision. Give one if the item is ever to be put or deleted on a condition.
	Rev    Rev
	Counts Counts
}

// Tx is a set of writes to distinct keys that happen together or not at all.
type Tx struct {
	Puts    []Put
	Adds    []Add
	Deletes []Key
	// Sharded means that its writer can choose other items. Meeting another transaction is then ErrStale, and is not tried again.
	Sharded bool
}

// Len counts the actions, for MaxTxActions.
func (t Tx) Len() int { return len(t.Puts) + len(t.Adds) + len(t.Deletes) }

// History is a table's answer about some marks. A mark names all that a table
// held at one moment. A copy of the table from before that moment does not hold
// the mark, whatever is written to the copy afterwards.
type History struct {
	Mark string // It covers every write that could be read when the question was asked.
	Held bool   // The table holds all the marks that were asked about.
}

// Table is a durable sorted map. A write that returned nil survives a power
// cut, and every read but QueryIndex sees it.
type Table interface {
	// Get returns those of any number of distinct keys that exist, in the order asked.
	Get(ctx context.Context, keys ...Key) ([]Item, error)
	Query(ctx context.Context, r Range) (Page, error)
	// QueryIndex ranges over index keys, and fills in only Key and Index. It may
	// lag behind writes, both by lacking entries and by keeping old ones.
	QueryIndex(ctx context.Context, r Range) (Page, error)
	// Scan lists every item's Key, in a fixed order of the back end's choosing,
	// starting after the given key, which need no longer exist. The zero Key starts.
	Scan(ctx context.Context, after Key, limit int) (Page, error)
	// Put returns ErrStale if the condition fails. Finding the item's own Rev in
	// place is success: an earlier try of this write got through.
	Put(ctx context.Context, put Put) error
	// Delete removes an item if its revision is rev. An absent item is success.
	Delete(ctx context.Context, key Key, rev Rev) error
	// Transact returns ErrStale if a condition fails. A transaction with Adds may
	// also get it when another is writing one of its items at the same moment.
	Transact(ctx context.Context, tx Tx) error
	// History returns the present mark, and says whether the table holds some earlier ones.
	History(ctx context.Context, marks []string) (History, error)
}
