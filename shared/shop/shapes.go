package shop

import (
	"regexp"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

var (
	decimalText = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?|\.\d+)$`)
	reasons     = []string{"sale", "return", "purchase", "adjustment", "waste", "transfer"}

	// A pushed "voided" would list exactly as the owner's decision does.
	errVoidNotAllowed = apierr.Invalid("void_not_allowed", `a till cannot push reason "void" or a voided field; the owner voids a movement with stock-movements:void`)
)

// The fields of the two kinds.
var (
	saleShape = decode.Shape{
		{Name: "lines", Check: checkLines, Respell: decode.TextAsJSON},
		amountField("total"),
	}
	movementShape = decode.Shape{
		{Name: "voided", Check: checkVoided, Respell: respellVoided},
		{Name: "reason", Check: checkReason},
		{Name: "product_id", Check: checkProduct, Plain: rawjson.Value.IntegerAsText},
		amountField("quantity"),
	}
)

// DecodeSales decodes the body of sales:push: a list, or one bare sale.
func DecodeSales(body rawjson.Value) ([]decode.Record, error) {
	has := func(name string) bool { return !body.Get(name).Absent() }
	if decode.IsBareRecord(body) || !has("sales") && (has("total") || has("occurred_at")) {
		return saleShape.Records(body), nil
	}
	return saleShape.List("sales")(body)
}

// DecodeMovements decodes the body of stock-movements:push.
func DecodeMovements(body rawjson.Value) ([]decode.Record, error) {
	return movementShape.List("movements")(body)
}

func checkLines(lines rawjson.Value) *apierr.Error {
	if !lines.Absent() && !lines.IsArray() {
		return decode.Wrong("invalid_lines", "lines", lines, "an array")
	}
	return nil
}

func checkVoided(voided rawjson.Value) *apierr.Error {
	if !voided.Absent() && string(voided) != "false" {
		return errVoidNotAllowed
	}
	return nil
}

func respellVoided(value rawjson.Value) rawjson.Value {
	if voided, ok := value.Bool(); ok && !voided {
		return rawjson.Value("false")
	}
	return value
}

func checkReason(reason rawjson.Value) *apierr.Error {
	switch why := string(reason.Unquoted()); {
	case why == "void":
		return errVoidNotAllowed
	case !slices.Contains(reasons, why):
		return decode.Wrong("invalid_reason", "reason", reason, "one of "+strings.Join(reasons, ", "))
	}
	return nil
}

func checkProduct(product rawjson.Value) *apierr.Error {
	if _, ok := decode.Key(product); !ok {
		return decode.Wrong("invalid_product_id", "product_id", product, decode.KeyRule)
	}
	return nil
}

func amountField(name string) decode.Field {
	return decode.Field{Name: name, Plain: decimalAsNumber, Check: func(v rawjson.Value) *apierr.Error {
		if v.IsNumber() || decimalText.Match(v.Unquoted()) {
			return nil
		}
		return decode.Wrong("invalid_"+name, name, v, `a number or a decimal string such as "1234.50", with no comma or symbol`)
	}}
}

// decimalAsNumber turns a decimal string such as "+.50" or "007" into a JSON number.
func decimalAsNumber(v rawjson.Value) rawjson.Value {
	if !decimalText.Match(v.Unquoted()) {
		return v
	}
	text := string(v.Unquoted())
	digits := strings.TrimLeft(text, "+-0")
	if digits == "" || digits[0] == '.' {
		digits = "0" + digits
	}
	if text[0] == '-' {
		digits = "-" + digits
	}
	return rawjson.Value(digits)
}
