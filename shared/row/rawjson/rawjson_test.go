package rawjson

import (
	"strings"
	"testing"
)

func TestEqualComparesValuesWithoutLoss(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`{"a":1,"b":[2,3]}`, "{ \"b\": [2, 3],\r\n \"a\": 1 }", true},
		{`"a=<é😀/"`, `"a\u003d\u003C\u00e9\ud83d\ude00\/"`, true},
		{`{"\u0061":1}`, `{"a":1}`, true},
		{`[12.50,100,0,0.001]`, `[1.25e1,1E+2,-0.0,1e-3]`, true},
		{`1e99999999999999999999`, `10e99999999999999999998`, true},
		{`1e99999999999999999999`, `1e99999999999999999998`, false},
		{`[1e` + strings.Repeat("9", 200) + `,1]`, `[1e` + strings.Repeat("9", 200) + `,1.0]`, true},
		{`1e` + strings.Repeat("9", 200), `1e` + strings.Repeat("9", 199) + `8`, false},
		{`9007199254740995`, `9007199254740996`, false},
		{`1`, `-1`, false},
		{`"\ud800"`, `"\ud801"`, false},
		{`"\ud800"`, `"\ufffd"`, false},
		{`{"a":1,"a":2}`, `{"a":2}`, false},
		{`{"a":1,"a":2}`, `{"a":2,"a":1}`, false},
		{`[1,2]`, `[2,1]`, false},
		{`["a","b"]`, `["a\",\"b"]`, false},
		{`[[1],2]`, `[[1,2]]`, false},
		{`1`, `"1"`, false},
		{`{"a":null}`, `{}`, false},
		{``, `{}`, false},
	} {
		if got := Equal([]byte(c.a), []byte(c.b)); got != c.equal {
			t.Errorf("Equal(%s, %s) = %v", c.a, c.b, got)
		}
	}
}

func TestWholeReadsEverySpelling(t *testing.T) {
	for text, want := range map[string]int64{"1": 1, "1.0": 1, "1.7723322E12": 1772332200000, "-20e-1": -2, "0e999": 0} {
		if got, ok := Value(text).Whole(); !ok || got != want {
			t.Errorf("%s gave %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"1.5", "1e30", "1e999999999999", "9223372036854775808", "1.0000000000000000001", `"1"`, "true", ""} {
		if got, ok := Value(text).Whole(); ok {
			t.Errorf("%s gave %d", text, got)
		}
	}
}

func TestOneDeepPartLeavesItsNeighboursReadable(t *testing.T) {
	deep := strings.Repeat(`{"k]":[`, 20_000) + strings.Repeat("]}", 20_000)
	list, err := Compact([]byte(`["before",` + deep + `,"after"]`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for element := range list.Elements() {
		if element.DeeperThan(100) {
			element = Value("deep")
		}
		got = append(got, string(element))
	}
	if strings.Join(got, " ") != `"before" deep "after"` {
		t.Errorf("got %q", got)
	}
}
