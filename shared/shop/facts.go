package shop

import (
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// maxLabelBytes bounds a currency's label. A longer one ends with its hash, so that two stay apart.
const maxLabelBytes = 64

// Facts is what takings and stock need of a sale or a stock movement.
type Facts struct {
	OccurredAt time.Time
	Amount     rawjson.Value // A sale's total, or a movement's quantity.
	Currency   string        // Of a sale: its label, trimmed and in upper case.
	ProductID  string        // Of a movement.
}

// SaleFacts reads a sale that has been accepted. It judges nothing anew.
func SaleFacts(sale rawjson.Value) (Facts, error) {
	millis, err := decode.OccurredAt(sale)
	return Facts{OccurredAt: time.UnixMilli(millis), Amount: decode.First(sale, "total"), Currency: CurrencyOf(sale)}, err
}

// MovementFacts is SaleFacts for a stock movement.
func MovementFacts(movement rawjson.Value) (Facts, error) {
	millis, err := decode.OccurredAt(movement)
	return Facts{OccurredAt: time.UnixMilli(millis), Amount: decode.First(movement, "quantity"), ProductID: ProductOf(movement)}, err
}

// CurrencyOf returns the label of a sale's currency.
func CurrencyOf(sale rawjson.Value) string {
	value := decode.First(sale, "currency").IntegerAsText()
	label := string(value) // Such as an object with a code and a symbol.
	if value.IsString() {
		label = string(value.Unquoted())
	}
	label = strings.ToUpper(strings.TrimSpace(strings.ToValidUTF8(label, "\uFFFD")))
	if len(label) > maxLabelBytes {
		return strings.ToValidUTF8(label[:maxLabelBytes], "") + "…" + records.ShortHash(label)
	}
	return label
}

// ProductOf returns the id of a stock movement's product.
func ProductOf(movement rawjson.Value) string {
	id, _ := decode.Key(decode.First(movement, "product_id"))
	return id
}
