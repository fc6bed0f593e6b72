// Package shop declares the two built-in kinds of record, sales and stock
// movements, with their extra rules. It keeps each account's products, and reads
// the two built-in meters, takings and stock.
package shop

import (
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// The kinds.
const (
	Sale     records.Kind = wire.KindSale
	Movement records.Kind = wire.KindMovement
)

// Store holds the records of every kind, and what a shop has beside them.
type Store struct{ records.Store }

// New returns the store on some storage.
func New(d deps.Deps) Store {
	s := Store{records.Store{Deps: d}}
	s.BuiltIn = map[records.Kind]records.Rules{
		Sale: {
			Noun: "sale", Shape: saleShape, Stored: "sale", Postings: "sold",
			Meter: meter.TakingsID, Count: countSale, Received: notice.SaleReceived, Voided: notice.SaleVoided,
		},
		// A sale is never rejected for its products: the money has changed hands.
		Movement: {
			Noun: "stock movement", Shape: movementShape, Stored: "movement", Postings: "moved", Shelf: ProductOf, Vet: s.vetProducts,
			Meter: meter.StockID, Count: countMovement, Received: notice.MovementReceived, Voided: notice.MovementVoided,
		},
	}
	return s
}

// IsOldCounter reports whether key is that of a counter of takings or stock from before there were ledgers.
func IsOldCounter(key store.Key) bool {
	return strings.HasPrefix(key.Partition, "takings|1|") || strings.HasPrefix(key.Partition, "stock|1|") || key == store.Key{Partition: "control", Sort: "shop"}
}
