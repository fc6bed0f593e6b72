package export

import (
	"math/big"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
)

// column is one column of a table whose rows are Rs, in both formats.
type column[R any] struct {
	name    string
	node    parquet.Node
	parquet func(*R) parquet.Value // The zero Value is null.
	csv     func(*R) spreadsheet.Cell
}

func textColumn[R any](name string, get func(*R) string) column[R] {
	return column[R]{
		name, parquet.Encoded(parquet.String(), &parquet.Plain),
		func(r *R) parquet.Value { return parquet.ByteArrayValue([]byte(get(r))) },
		func(r *R) spreadsheet.Cell { return spreadsheet.Text(get(r)) },
	}
}

// optionalText is null where the text is empty.
func optionalText[R any](name string, get func(*R) string) column[R] {
	return textColumn(name, get).onlyIf(func(r *R) bool { return get(r) != "" })
}

func intColumn[R any](name string, get func(*R) int64) column[R] {
	return column[R]{
		name, parquet.Int(64),
		func(r *R) parquet.Value { return parquet.Int64Value(get(r)) },
		func(r *R) spreadsheet.Cell { return spreadsheet.Int(get(r)) },
	}
}

// timeColumn takes milliseconds.
func timeColumn[R any](name string, get func(*R) int64) column[R] {
	c := intColumn(name, get)
	c.node, c.csv = parquet.Timestamp(parquet.Millisecond), func(r *R) spreadsheet.Cell { return spreadsheet.Text(event.FormatMillis(get(r))) }
	return c
}

func boolColumn[R any](name string, get func(*R) bool) column[R] {
	return column[R]{
		name, parquet.Leaf(parquet.BooleanType),
		func(r *R) parquet.Value { return parquet.BooleanValue(get(r)) },
		func(r *R) spreadsheet.Cell { return spreadsheet.Bool(get(r)) },
	}
}

var twoTo128 = new(big.Int).Lsh(big.NewInt(1), 128)

// decimalColumn is null where get returns false. CSV has at least minPlaces decimal places.
func decimalColumn[R any](name string, places, minPlaces int, get func(*R) (amount.Amount, bool)) column[R] {
	const digits, bytes = 38, 16
	return column[R]{
		name, parquet.Optional(parquet.Decimal(places, digits, parquet.FixedLenByteArrayType(bytes))),
		func(r *R) parquet.Value {
			a, ok := get(r)
			if !ok {
				return parquet.Value{}
			}
			// Two's complement, high byte first.
			return parquet.FixedLenByteArrayValue(new(big.Int).Mod(a.Scaled(places), twoTo128).FillBytes(make([]byte, bytes)))
		},
		func(r *R) spreadsheet.Cell {
			if a, ok := get(r); ok {
				return spreadsheet.Decimal(a.Format(minPlaces))
			}
			return spreadsheet.Text("")
		},
	}
}

// onlyIf returns the column with null in the rows for which has returns false.
func (c column[R]) onlyIf(has func(*R) bool) column[R] {
	return column[R]{
		c.name, parquet.Optional(c.node),
		func(r *R) parquet.Value {
			if has(r) {
				return c.parquet(r)
			}
			return parquet.Value{}
		},
		func(r *R) spreadsheet.Cell {
			if has(r) {
				return c.csv(r)
			}
			return spreadsheet.Text("")
		},
	}
}

// textOf returns a string or an integer as text, and "" for any other value.
// A lone surrogate is replaced, since one would make a reader refuse the whole file.
func textOf(value rawjson.Value) string {
	return strings.ToValidUTF8(string(value.IntegerAsText().Unquoted()), "\uFFFD")
}
