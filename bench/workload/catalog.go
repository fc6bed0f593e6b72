package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// Declaration is a route of the catalog, and the body that is put there.
type Declaration struct{ Path, Body string }

// FiveMeters is what a team with the generated runs might declare. Two of them have ten groups each.
var FiveMeters = []Declaration{
	{"/v1/meters/amounts", `{"source":"event","where":{"type":["NodeStarted","NodeFinished"]},"aggregate":"sum","value":"payload.output.amount","by":["type","payload.nodeType"]}`},
	{"/v1/meters/steps", `{"source":"event","where":{"type":["NodeStarted","NodeFinished"]},"aggregate":"count","by":["type","payload.nodeType"],"time":"received"}`},
	{"/v1/meters/step-time", `{"source":"event","where":{"type":"NodeFinished"},"aggregate":"avg","value":"payload.output.ms"}`},
	{"/v1/meters/failures", `{"source":"event","where":{"type":"NodeFailed"},"aggregate":"count"}`},
	{"/v1/meters/run-time", `{"source":"run","aggregate":"percentiles","value":"seconds"}`},
}

// MonthDays is the length of AMonth.
const MonthDays = 30

// AMonth returns 50-event runs that are spread over MonthDays, in order of their start.
func AMonth(events int) Workload {
	source := NewSource(1)
	source.Spread = MonthDays * 24 * time.Hour
	runs := slices.Collect(slices.Chunk(source.Runs(events/50, 50), 50))
	slices.SortFunc(runs, func(a, b []wire.Event) int { return strings.Compare(a[0].OccurredAt, b[0].OccurredAt) })
	return Workload{Events: slices.Concat(runs...), PerRequest: wire.MaxEntries}
}

// MonthByDay reads the first of FiveMeters for AMonth, and gives MonthByDayRows.
var MonthByDay = "/v1/meters/amounts/rows?window=day&from=" + Began.Format(time.DateOnly) + "&to=" + Began.AddDate(0, 0, MonthDays-1).Format(time.DateOnly)

// MonthByDayRows is ten groups on each day.
const MonthByDayRows = 10 * MonthDays

const formFields = 20

// FormKind declares a kind whose schema has 20 fields, and a rule or two for each.
func FormKind(name string) Declaration {
	rules := []string{`{"type":"string","maxLength":80}`, `{"type":"number","minimum":0}`, `{"type":"boolean"}`, `{"enum":["low","high"]}`}
	var fields, required []string
	for i := range formFields {
		fields, required = append(fields, fmt.Sprintf(`"field%d":%s`, i, rules[i%len(rules)])), append(required, fmt.Sprintf(`"field%d"`, i))
	}
	return Declaration{"/v1/kinds/" + name, fmt.Sprintf(`{"schema":{"type":"object","required":[%s],"properties":{%s}}}`, strings.Join(required, ","), strings.Join(fields, ","))}
}

// Forms returns n records that pass FormKind's schema.
func (s *Shop) Forms(n int) [][]byte {
	forms := make([][]byte, n)
	for i := range forms {
		forms[i] = fmt.Appendf(nil, `{"local_id":"f-%07d","occurred_at":%q`, i, s.at(i))
		for field := range formFields {
			values := []string{`"Product ` + s.product() + `"`, fmt.Sprintf("%d.%02d", s.dice.IntN(500), s.dice.IntN(100)), "true", `"high"`}
			forms[i] = fmt.Appendf(forms[i], `,"field%d":%s`, field, values[field%len(values)])
		}
		forms[i] = append(forms[i], '}')
	}
	return forms
}
