package export

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// listedRecord is a record as an export route gives it.
type listedRecord struct {
	Account, Branch string
	ReceivedAt      time.Time `json:"received_at"`
	ReceivedBy      string    `json:"received_by"`
	Voided          *struct{}
	Record          json.RawMessage
}

// recordRow is a row of a table of records.
type recordRow struct {
	listedRecord
	json     rawjson.Value
	occurred int64
}

func newRecordRow(l listedRecord) (recordRow, error) {
	record, err := rawjson.Compact(l.Record)
	occurred, timeErr := decode.OccurredAt(record)
	return recordRow{l, record, occurred}, cmp.Or(err, timeErr)
}

// Every table of records has these, with its kind's own in between.
var (
	firstColumns = []column[recordRow]{
		textColumn("account", func(r *recordRow) string { return r.Account }),
		textColumn("branch", func(r *recordRow) string { return r.Branch }),
		textColumn("local_id", func(r *recordRow) string { return textOf(r.json.Get("local_id")) }),
		timeColumn("occurred_at", func(r *recordRow) int64 { return r.occurred }),
		timeColumn("received_at", func(r *recordRow) int64 { return r.ReceivedAt.UnixMilli() }),
	}
	lastColumns = []column[recordRow]{
		boolColumn("voided", func(r *recordRow) bool { return r.Voided != nil }),
		textColumn("record", func(r *recordRow) string { return string(r.json) }),
		textColumn("received_by", func(r *recordRow) string { return r.ReceivedBy }),
	}
)

// builtInColumns reads the fields of sales and stock movements as takings and stock do.
var builtInColumns = map[outbox.Kind][]column[recordRow]{
	outbox.Sale: {
		moneyColumn("total", 2),
		textColumn("currency", func(r *recordRow) string { return shop.CurrencyOf(r.json) }),
	},
	outbox.StockMovement: {
		textColumn("product_id", func(r *recordRow) string { return shop.ProductOf(r.json) }),
		moneyColumn("quantity", 0),
		textColumn("reason", func(r *recordRow) string { return textOf(r.json.Get("reason")) }),
	},
}

func moneyColumn(name string, minPlaces int) column[recordRow] {
	return decimalColumn(name, amount.MoneyPlaces, minPlaces, func(r *recordRow) (amount.Amount, bool) { return amount.ParseMoney(decode.First(r.json, name)) })
}

// recordColumns returns the columns of a kind, with one for each simple field of its schema.
func recordColumns(kind outbox.Kind, fields []schema.Field) []column[recordRow] {
	columns := slices.Concat(firstColumns, builtInColumns[kind], lastColumns)
	for _, field := range fields {
		if slices.ContainsFunc(builtInColumns[kind], func(c column[recordRow]) bool { return c.name == field.Name }) {
			continue
		}
		own := fieldColumn(field)
		// Query engines do not tell names apart by letter case.
		for own.name == "" || slices.ContainsFunc(columns, func(c column[recordRow]) bool { return strings.EqualFold(c.name, own.name) }) {
			own.name = "record_" + own.name
		}
		columns = slices.Insert(columns, len(columns)-len(lastColumns), own)
	}
	return columns
}

// fieldColumn is null where a record lacks the field, or has a value that is not of its type.
func fieldColumn(field schema.Field) column[recordRow] {
	read := func(r *recordRow) rawjson.Value { return schema.Read(r.json.Get(field.Name), field.Type) }
	has := func(r *recordRow) bool { return read(r) != nil }
	switch field.Type {
	case schema.Number:
		return decimalColumn(field.Name, amount.Places, 0, func(r *recordRow) (amount.Amount, bool) { return amount.Parse(read(r)) })
	case schema.Integer:
		whole := func(r *recordRow) (int64, bool) { return read(r).Whole() }
		return intColumn(field.Name, func(r *recordRow) int64 { n, _ := whole(r); return n }).onlyIf(func(r *recordRow) bool { _, fits := whole(r); return fits })
	case schema.Boolean:
		return boolColumn(field.Name, func(r *recordRow) bool { return string(read(r)) == "true" }).onlyIf(has)
	default:
		return textColumn(field.Name, func(r *recordRow) string { return textOf(read(r)) }).onlyIf(has)
	}
}
