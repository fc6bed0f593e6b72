package export

import (
	"cmp"
	"encoding/json"
	"math/big"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/rawjson"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/spreadsheet"
)

// listedRecord is a sale or a stock movement as an export route gives it.
type listedRecord struct {
	Account, Branch string
	ReceivedAt      time.Time `json:"received_at"`
	Voided          *struct{}
	Record          json.RawMessage
}

func (l listedRecord) read(readFacts func(rawjson.Value) (shop.Facts, error)) (rawjson.Value, shop.Facts, error) {
	record, err := rawjson.Compact(l.Record)
	facts, factsErr := readFacts(record)
	return record, facts, cmp.Or(err, factsErr)
}

type saleRow struct {
	Account    string    `parquet:"account"`
	Branch     string    `parquet:"branch"`
	LocalID    string    `parquet:"local_id"`
	OccurredAt int64     `parquet:"occurred_at,timestamp(millisecond)"`
	ReceivedAt int64     `parquet:"received_at,timestamp(millisecond)"`
	Total      *[16]byte `parquet:"total,optional,decimal(6:38)"`
	Currency   string    `parquet:"currency"`
	Voided     bool      `parquet:"voided"`
	Record     string    `parquet:"record"`

	totalText string
}

func newSaleRow(l listedRecord) (saleRow, error) {
	record, facts, err := l.read(shop.SaleFacts)
	r := saleRow{
		Account: l.Account, Branch: l.Branch, LocalID: textOf(record.Get("local_id")),
		OccurredAt: facts.OccurredAt.UnixMilli(), ReceivedAt: l.ReceivedAt.UnixMilli(),
		Currency: facts.Currency, Voided: l.Voided != nil, Record: string(record),
	}
	if total, fits := amount.ParseMoney(facts.Amount); fits {
		r.Total, r.totalText = parquetDecimal(total), total.Money()
	}
	return r, err
}

func (r saleRow) cells() []spreadsheet.Cell {
	text := spreadsheet.Text
	return []spreadsheet.Cell{
		text(r.Account), text(r.Branch), text(r.LocalID), timeCell(r.OccurredAt), timeCell(r.ReceivedAt),
		spreadsheet.Decimal(r.totalText), text(r.Currency), spreadsheet.Bool(r.Voided), text(r.Record),
	}
}

type movementRow struct {
	Account    string    `parquet:"account"`
	Branch     string    `parquet:"branch"`
	LocalID    string    `parquet:"local_id"`
	OccurredAt int64     `parquet:"occurred_at,timestamp(millisecond)"`
	ReceivedAt int64     `parquet:"received_at,timestamp(millisecond)"`
	ProductID  string    `parquet:"product_id"`
	Quantity   *[16]byte `parquet:"quantity,optional,decimal(6:38)"`
	Reason     string    `parquet:"reason"`
	Voided     bool      `parquet:"voided"`
	Record     string    `parquet:"record"`

	quantityText string
}

func newMovementRow(l listedRecord) (movementRow, error) {
	record, facts, err := l.read(shop.MovementFacts)
	r := movementRow{
		Account: l.Account, Branch: l.Branch, LocalID: textOf(record.Get("local_id")),
		OccurredAt: facts.OccurredAt.UnixMilli(), ReceivedAt: l.ReceivedAt.UnixMilli(),
		ProductID: facts.ProductID, Reason: textOf(record.Get("reason")), Voided: l.Voided != nil, Record: string(record),
	}
	if quantity, fits := amount.ParseMoney(facts.Amount); fits {
		r.Quantity, r.quantityText = parquetDecimal(quantity), quantity.String()
	}
	return r, err
}

func (r movementRow) cells() []spreadsheet.Cell {
	text := spreadsheet.Text
	return []spreadsheet.Cell{
		text(r.Account), text(r.Branch), text(r.LocalID), timeCell(r.OccurredAt), timeCell(r.ReceivedAt),
		text(r.ProductID), spreadsheet.Decimal(r.quantityText), text(r.Reason), spreadsheet.Bool(r.Voided), text(r.Record),
	}
}

var twoTo128 = new(big.Int).Lsh(big.NewInt(1), 128)

// parquetDecimal returns an amount's millionths in two's complement, high byte first.
func parquetDecimal(a amount.Amount) *[16]byte {
	var out [16]byte
	new(big.Int).Mod(a.Millionths(), twoTo128).FillBytes(out[:])
	return &out
}
