package decode

import (
	"regexp"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/rawjson"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// MaxKeyChars bounds a local_id and a product_id.
	MaxKeyChars = 128

	maxProducts         = 10_000 // Written one by one, within one request's deadline.
	maxProductNameChars = 1000

	keyRule = "a string of 1 to 128 characters, or an integer"
)

var (
	decimalText = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?|\.\d+)$`)
	reasons     = []string{"sale", "return", "purchase", "adjustment", "waste", "transfer"}
)

// Record is one entry of a till's upload.
type Record struct {
	SpelledID string // How the acknowledgment names it.
	LocalID   string
	Rejection *apierr.Error // If set, the rest is not to be used.
	ProductID string        // Of a stock movement.
	Raw       rawjson.Value // As it was sent, unless it had to be respelled.
}

// Sales decodes the body of sales:push: a list, or one bare sale.
func Sales(body rawjson.Value) (records []Record, err error) {
	raws := []rawjson.Value{body}
	if !isBareSale(body) {
		raws, err = list(body, "sales", wire.MaxEntries)
	}
	return decodeRecords(raws, checkSale, respellSale), err
}

func isBareSale(object rawjson.Value) bool {
	has := func(name string) bool { return !object.Get(name).Absent() }
	return has("local_id") || !has("sales") && (has("total") || has("occurred_at"))
}

// Movements decodes the body of stock-movements:push.
func Movements(body rawjson.Value) ([]Record, error) {
	raws, err := list(body, "movements", wire.MaxEntries)
	return decodeRecords(raws, checkMovement, respellMovement), err
}

func decodeRecords(raws []rawjson.Value, check func(*Record) *apierr.Error, respell func(rawjson.Value) rawjson.Value) []Record {
	records := make([]Record, len(raws))
	for i, raw := range raws {
		r := &records[i]
		r.Raw = raw
		if check(r) != nil { // Most entries are clean, and are read only once.
			r.Raw = respell(raw)
			r.Rejection = check(r)
		}
		r.SpelledID = r.LocalID
		// An outbox knows a row by the digits that it sent, such as 7.0.
		if id := raw.Get("local_id"); id.IsNumber() && r.LocalID != "" {
			r.SpelledID = string(id)
		}
	}
	return records
}

// read picks a record's fields, and checks the two that every record has.
func (r *Record) read(fields ...field) *apierr.Error {
	var localID, at rawjson.Value
	rejection := readEntry(r.Raw, append(fields, field{"local_id", &localID}, field{"occurred_at", &at})...)
	r.LocalID = spelledID(localID)
	if rejection != nil {
		return rejection
	}
	if _, ok := shortText(localID, MaxKeyChars); !ok {
		return wrong("invalid_id", "local_id", localID, keyRule)
	}
	_, rejection = instant("occurred_at", at)
	return rejection
}

func checkSale(r *Record) *apierr.Error {
	var total, lines rawjson.Value
	if rejection := r.read(field{"total", &total}, field{"lines", &lines}); rejection != nil {
		return rejection
	}
	if !lines.Absent() && !lines.IsArray() {
		return wrong("invalid_lines", "lines", lines, "an array")
	}
	return checkAmount("total", total)
}

func checkMovement(r *Record) *apierr.Error {
	var product, quantity, reason, voided rawjson.Value
	if rejection := r.read(field{"product_id", &product}, field{"quantity", &quantity},
		field{"reason", &reason}, field{"voided", &voided}); rejection != nil {
		return rejection
	}
	// A pushed "voided" would list exactly as the owner's decision does.
	why := string(reason.Unquoted())
	if why == "void" || !voided.Absent() && string(voided) != "false" {
		return apierr.Invalid("void_not_allowed", `a till cannot push reason "void" or a voided field; the owner voids a movement with stock-movements:void`)
	}
	if !slices.Contains(reasons, why) {
		return wrong("invalid_reason", "reason", reason, "one of "+strings.Join(reasons, ", "))
	}
	var ok bool
	if r.ProductID, ok = productID(product); !ok {
		return wrong("invalid_product_id", "product_id", product, keyRule)
	}
	return checkAmount("quantity", quantity)
}

func checkAmount(name string, v rawjson.Value) *apierr.Error {
	if v.IsNumber() || decimalText.Match(v.Unquoted()) {
		return nil
	}
	return wrong("invalid_"+name, name, v, `a number or a decimal string such as "1234.50", with no comma or symbol`)
}

// productID spells 85123, 85123.0 and "85123" alike.
func productID(v rawjson.Value) (string, bool) {
	return shortText(v.IntegerAsText(), MaxKeyChars)
}

// Product is one entry of PUT /v1/products.
type Product struct {
	ID, Name string
	Raw      rawjson.Value
}

// Products decodes the body of PUT /v1/products.
func Products(body rawjson.Value) ([]Product, error) {
	raws, err := list(body, "products", maxProducts)
	if err != nil {
		return nil, err
	}
	products := make([]Product, len(raws))
	for i, raw := range raws {
		var id, name rawjson.Value
		rejection := readEntry(raw, field{"product_id", &id}, field{"name", &name})
		key, keyOK := productID(id)
		text, textOK := shortText(name, maxProductNameChars)
		switch {
		case rejection != nil:
		case !keyOK:
			rejection = wrong("", "product_id", id, keyRule)
		case !textOK && !name.Absent() && string(name) != `""`:
			rejection = wrong("", "name", name, "a string of at most 1000 characters")
		}
		if rejection != nil {
			return nil, apierr.BadRequest("products[%d]: %v; nothing was changed", i, rejection)
		}
		products[i] = Product{key, text, raw}
	}
	return products, nil
}
