// Package records keeps records of any kind: JSON objects that a device makes offline,
// such as receipts and inspections, each with a local_id and an occurred_at.
//
// A record is one item, kept whole and for ever. Beside it is a posting, which lists it
// by time. A record and what it adds to meters only ever change in one transaction, so
// the figures are exact at every moment and nothing has to be reconciled.
package records

import (
	"context"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Kind is the name of a sort of record. Each has its own local ids.
type Kind string

// Store holds the records of every account.
type Store struct {
	deps.Deps
	// BuiltIn has the rules of the kinds that need no declaring.
	BuiltIn map[Kind]Rules
}

// Rules is what is particular to one kind. A declared kind has only a schema, which is in the catalog.
type Rules struct {
	Noun  string // For messages.
	Shape decode.Shape

	// Stored and Postings begin the names of its partitions.
	Stored, Postings string
	// Shelf, if set, names the list by time that a record is in. Otherwise a branch has one list.
	Shelf func(rawjson.Value) string

	// Vet, if set, returns a rejection or nil for each of some new records of an account.
	Vet func(ctx context.Context, account string, records []decode.Record) ([]*apierr.Error, error)

	// Count, if set, adds a record to the built-in meter with this id.
	Meter tally.MeterID
	Count func(meter.Record, tally.Tally)

	Received, Voided notice.Type
}

// Declared kinds have these before their names, so that one named "log" cannot meet the runs' logs.
const (
	declaredPrefix = "record:"
	postingsPrefix = "dated:"
)

// RulesOf returns a kind's rules.
func (s Store) RulesOf(kind Kind) Rules {
	if rules, builtIn := s.BuiltIn[kind]; builtIn {
		return rules
	}
	return Rules{
		Noun: string(kind), Stored: declaredPrefix + string(kind), Postings: postingsPrefix + string(kind),
		Received: notice.RecordReceived, Voided: notice.RecordVoided,
	}
}

// KnownKind returns the kind of that name, or refuses one that is not declared.
func (s Store) KnownKind(ctx context.Context, name string) (Kind, error) {
	if name == "" {
		return "", apierr.BadRequest("kind is missing; add ?kind= with one of the names from GET /v1/kinds")
	}
	if _, builtIn := s.BuiltIn[Kind(name)]; builtIn {
		return Kind(name), nil
	}
	c, err := s.Catalog().Recent(ctx, 0)
	if err == nil && !c.HasKind(name) { // It may have been declared a moment ago.
		c, err = s.Catalog().Current(ctx)
	}
	if err == nil && !c.HasKind(name) {
		err = apierr.New(http.StatusNotFound, wire.CodeUnknownKind, "no kind of record is called %.100q; an admin declares one with `counterfoil apply`", name)
	}
	return Kind(name), err
}

// notices returns the write that announces something about a record, if webhooks of that type are on.
func (s Store) notices(t notice.Type, id recordID) []store.Put {
	var kind string
	if _, builtIn := s.BuiltIn[id.kind]; !builtIn {
		kind = string(id.kind)
	}
	return s.Notices.Puts(s.Now(), notice.ForRecord(t, id.branch.Account, id.branch.Name, kind, id.localID))
}
