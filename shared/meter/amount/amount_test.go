package amount_test

import (
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

func parse(t *testing.T, text string) amount.Amount {
	t.Helper()
	a, ok := amount.ParseMoney(rawjson.Value(text))
	if !ok {
		t.Fatalf("%.50s was refused", text)
	}
	return a
}

func TestEverySpellingIsReadAndRoundedHalfToEven(t *testing.T) {
	for text, want := range map[string]string{
		`12.50`: "12.5", `"12.50"`: "12.5", `"+012.5"`: "12.5", `"-.5"`: "-0.5", `1.2e3`: "1200", `125E-2`: "1.25",
		`-0.00`: "0", `0e999999999999999999999`: "0", `1e-999999999999999999999`: "0", `-0.0000001`: "0",
		`0.0000005`: "0", `0.0000015`: "0.000002", `0.0000025`: "0.000002", `-0.0000035`: "-0.000004",
		`0.00000050`: "0", `0.00000005`: "0", `0.00000051`: "0.000001", `0.9999995`: "1",
		`999999999999999.999999`: "999999999999999.999999", `-999999999999999.9999999`: "-1000000000000000",
		"0.0000025" + strings.Repeat("0", 100_000) + "1": "0.000003",
	} {
		a := parse(t, text)
		if a.String() != want {
			t.Errorf("%.50s is %v, want %s", text, a, want)
		}
	}
}

func TestWhatIsTooLargeOrNoNumberIsRefused(t *testing.T) {
	for _, text := range []string{`1e15`, `"-1000000000000000"`, `0.1e16`, `1e999999999999999999999`, ``, `""`, `"1,5"`, `"e5"`, `"1."`, `"1e"`, `"-+1"`, `"1e+-2"`, `"1.2.3"`, `null`, `[1]`} {
		if a, ok := amount.ParseMoney(rawjson.Value(text)); ok {
			t.Errorf("%s was read as %v", text, a)
		}
	}
}

func TestMoneyHasAtLeastTwoDecimals(t *testing.T) {
	for text, want := range map[string]string{`5210.5`: "5210.50", `-120`: "-120.00", `-0.00`: "0.00", `0.125`: "0.125"} {
		if got := parse(t, text).Money(); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestProductsAreRoundedHalfToEven(t *testing.T) {
	for _, c := range [][3]string{{"6", "2.55", "15.3"}, {"-0.5", "0.000005", "-0.000002"}, {"0.5", "0.000003", "0.000002"}, {"0", "7", "0"}, {"1e-6", "1e-6", "0"}} {
		if got := parse(t, c[0]).Mul(parse(t, c[1])).Round(6).String(); got != c[2] {
			t.Errorf("%s × %s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAMetersValueHasTwelvePlacesAndIsUnderTenToThe24(t *testing.T) {
	for text, want := range map[string]string{
		`0.0000000000005`: "0", `"0.0000000000015"`: "0.000000000002", `9007199254740993`: "9007199254740993", `1e23`: "100000000000000000000000",
		`1e24`: "", `999999999999999999999999.9999999999999`: "", `-1e24`: "", `true`: "", `"NaN"`: "",
	} {
		if a, ok := amount.Parse(rawjson.Value(text)); ok != (want != "") || ok && a.String() != want {
			t.Errorf("%s is %v, %v; want %q", text, a, ok, want)
		}
	}
}

func TestACoarseValueIsWithinHalfAPercent(t *testing.T) {
	for n := int64(-3000); n < 300_000; n += 7 {
		a := amount.Whole(n).Div(13)
		off := a.Coarse().Add(a.Neg()).Mul(amount.Whole(200))
		if off.Mul(off).Cmp(a.Mul(a)) > 0 {
			t.Fatalf("%v became %v", a, a.Coarse())
		}
	}
}
