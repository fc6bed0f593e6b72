package meter_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

func count(t *testing.T, fields, record string) tally.Tally {
	t.Helper()
	d, err := meter.Parse(rawjson.Value(`{"source":"form",` + fields + `}`))
	if err != nil {
		t.Fatal(err)
	}
	counts := tally.Tally{}
	meter.New(11, "m", d, nil).Count(meter.Record{JSON: rawjson.Value(record)}, counts)
	return counts
}

func TestLongTextCountsTheSameHoweverItIsEscaped(t *testing.T) {
	for _, c := range [][3]string{
		{`"aggregate":"unique","value":"v"`, strings.Repeat("é", 400), strings.Repeat(`\u00e9`, 400)},
		{`"aggregate":"count","by":["v"]`, strings.Repeat("<", 400), strings.Repeat(`\u003c`, 400)},
		{`"aggregate":"count","where":{"v":"` + strings.Repeat("é", 400) + `"}`, strings.Repeat("é", 400), strings.Repeat(`\u00e9`, 400)},
	} {
		plain, escaped := count(t, c[0], `{"v":"`+c[1]+`"}`), count(t, c[0], `{"v":"`+c[2]+`"}`)
		if len(plain) == 0 || !slices.Equal(slices.Sorted(maps.Keys(plain)), slices.Sorted(maps.Keys(escaped))) {
			t.Errorf("with %.40s, the two spellings count differently", c[0])
		}
	}
}

func TestARowsOwnValueIsReadOnceForAllItsItems(t *testing.T) {
	const items = 1000
	for _, fields := range []string{`"aggregate":"sum","value":"v"`, `"aggregate":"unique","value":"v"`, `"aggregate":"count","by":["v"]`, `"aggregate":"count","where":{"v":1}`} {
		allocations := func(value string) float64 {
			record := `{"list":[0` + strings.Repeat(",0", items-1) + `],"v":` + value + `}`
			return testing.AllocsPerRun(1, func() { count(t, `"each":"list",`+fields, record) })
		}
		if short, long := allocations("1"), allocations("1."+strings.Repeat("0", 2000)); long > short+items/2 {
			t.Errorf("with %s, a long number takes %v allocations and a short one %v", fields, long, short)
		}
	}
}

func TestABranchIsGroupedByItsVeryText(t *testing.T) {
	const branch = `a "b" \n \u0041 <é>\`
	d, err := meter.Parse(rawjson.Value(`{"source":"form","aggregate":"count","by":["branch"]}`))
	counts := tally.Tally{}
	meter.New(11, "m", d, nil).Count(meter.Record{JSON: rawjson.Value(`{}`), Branch: branch}, counts)
	if group, _, _ := counts.Sorted()[0].Key.Split(); err != nil || group != tally.Text(branch) {
		t.Errorf("the group is %q (%v)", group, err)
	}
}
