package shop

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

func TestTillRecordsAreJudgedOneByOne(t *testing.T) {
	const head = `{"local_id":"a","occurred_at":"2026-03-01T02:30:00Z",`
	for fields, code := range map[string]string{
		`"product_id":"85123A","quantity":-6,"reason":"sale"`:              "",
		`"product_id":7.0,"quantity":"0.250","reason":"waste"`:             "",
		`"product_id":7,"quantity":1,"reason":"void"`:                      "void_not_allowed",
		`"product_id":7,"quantity":1,"reason":"sale","voided":{"by":"me"}`: "void_not_allowed",
		`"product_id":7,"quantity":1,"reason":"theft"`:                     "invalid_reason",
		`"product_id":7.5,"quantity":1,"reason":"sale"`:                    "invalid_product_id",
		`"product_id":7,"quantity":"1,5","reason":"sale"`:                  "invalid_quantity",
		`"product_id":7,"reason":"sale"`:                                   "invalid_quantity",
	} {
		records, err := from(DecodeMovements, fmt.Appendf(nil, `{"movements":[%s%s}]}`, head, fields))
		if err != nil {
			t.Fatal(err)
		}
		if got := records[0].Rejection; (got == nil) != (code == "") || got != nil && got.Code != code {
			t.Errorf("%s gave %v, want %q", fields, got, code)
		}
	}
}

func TestAnExportedRecordIsStoredAsTheCleanOne(t *testing.T) {
	sales, err := from(DecodeSales, []byte(`{"local_id":7.0,"occurred_at":"1772332200000","total":"12.50","lines":"[{\"n\": 1}]","till":"3"}`))
	const sale = `{"local_id":"7","occurred_at":1772332200000,"total":"12.50","lines":[{"n":1}],"till":"3"}`
	if got := sales[0]; err != nil || got.Rejection != nil || string(got.Raw) != sale || got.LocalID != "7" || got.SpelledID != "7.0" {
		t.Errorf("the sale is %s, %+v, %v", got.Raw, got, err)
	}
	for voided, accepted := range map[string]bool{`0`: true, `"0"`: true, `"false"`: true, `1`: false, `"1"`: false, `"no"`: false} {
		movements, err := from(DecodeMovements, []byte(`{"movements":[{"local_id":8,"occurred_at":0,"product_id":1,"quantity":"-1","reason":"sale","voided":`+voided+`}]}`))
		if got := movements[0]; err != nil || got.SpelledID != "8" || (got.Rejection == nil) != accepted {
			t.Errorf("voided %s gave %+v, %v", voided, got, err)
		}
	}
}

func TestRecordsDifferInValueAndNotInSpelling(t *testing.T) {
	shape := slices.Concat(saleShape, movementShape)
	const held = `{"local_id":"7","occurred_at":"2026-03-01T02:30:00Z","total":0.50,"product_id":"10","paid":true,"code":"1.0","extra":{},"lines":[{"n":2}]}`
	for _, c := range [][3]string{
		{`0.50`, `"0.5"`, ""}, {`0.50`, `"+.500"`, ""}, {`0.50`, `5e-1,"note":null`, ""}, {`"10"`, `10.0`, ""}, {`"7"`, `7`, ""},
		{`"2026-03-01T02:30:00Z"`, `"1772332200000"`, ""}, {`02:30:00Z`, `09:30:00+07:00`, ""},
		{`true`, `1`, ""}, {`true`, `"1"`, ""}, {`{}`, `[]`, ""}, {`{}`, `"{}"`, ""}, {`"n":2`, `"n":"2"`, ""}, {`[{"n":2}]`, `"[{\"n\":2}]"`, ""},
		{`0.50`, `"-0.5"`, "total"}, {`"10"`, `"010"`, "product_id"}, {`"10"`, `"1e1"`, "product_id"}, {`"1.0"`, `"1"`, "code"},
		{`true`, `0`, "paid"}, {`true`, `2`, "paid"}, {`{}`, `null`, "extra"}, {`{}`, `0`, "extra"}, {`{}`, `"text"`, "extra"},
		{`:00Z`, `:01Z`, "occurred_at"}, {`"n":2`, `"m":2`, "lines"}, {`"n":2}`, `"n":2},{}`, "lines"}, {`0.50`, `1,"note":"x"`, "note total"},
	} {
		sent := rawjson.Value(strings.Replace(held, c[0], c[1], 1))
		for _, got := range [][]string{shape.DifferingFields(sent, rawjson.Value(held)), shape.DifferingFields(rawjson.Value(held), sent)} {
			if strings.Join(got, " ") != c[2] {
				t.Errorf("%s for %s differs in %q, want %q", c[1], c[0], got, c[2])
			}
		}
	}
}

func FuzzPush(f *testing.F) {
	f.Add([]byte(`{"sales":[{"local_id":"a","occurred_at":0,"total":"1.5","lines":[]}]}`))
	f.Add([]byte(`{"movements":[{"local_id":"a","occurred_at":0,"product_id":1,"quantity":1,"reason":"sale"}],"products":[{"product_id":"\n"}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		_, err1 := from(DecodeSales, body)
		_, err2 := from(DecodeMovements, body)
		_, err3 := from(DecodeProducts, body)
		for _, err := range []error{err1, err2, err3} {
			if _, refused := errors.AsType[*apierr.Error](err); err != nil && !refused {
				t.Fatalf("%v is not a refusal", err)
			}
		}
	})
}

func from[T any](decodeEntries func(rawjson.Value) ([]T, error), body []byte) ([]T, error) {
	entries, _, err := decode.Upload(body, decodeEntries)
	return entries, err
}
