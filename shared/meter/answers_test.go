package meter_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const tokensMeter = `{"source":"event","where":{"type":"NodeFinished"},"aggregate":"sum","value":"payload.tokens","by":["payload.model"],"time":"received"}`

func usedTokens(run string, seq int, model, tokens string) string {
	return st.Event(run, seq, wire.NodeFinished, fmt.Sprintf(`{"model":%s,"tokens":%s,"prompt":"secret"}`, model, tokens))
}

// meterIs compares a meter's rows, each spelled as its period, groups, count, skipped and value.
func meterIs(w *st.World, nameAndQuery string, want ...string) {
	w.Helper()
	name, query, _ := strings.Cut(nameAndQuery, "?")
	var got []string
	for _, page := range w.Pages("/v1/meters/" + name + "/rows?" + query) {
		for _, row := range st.Decode[struct {
			Rows []struct {
				Period         string
				Group          json.RawMessage
				Count, Skipped int
				Value          json.RawMessage
			}
		}](w, page).Rows {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %d %d %s", row.Period, row.Group, row.Count, row.Skipped, row.Value)))
		}
	}
	st.Same(w, nameAndQuery, strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestEveryAggregateIsExactAndTakesAVoid(t *testing.T) {
	w := st.New(t)
	w.Sell(st.Device, st.SaleAt("1", "2026-03-01T10:00:00Z", `0,"n":0.1`), st.SaleAt("2", "2026-03-02T10:00:00Z", `0,"n":"0.2"`), st.SaleAt("3", "2026-03-02T10:00:00Z", `0,"n":0.10`),
		st.SaleAt("4", "2026-03-03T10:00:00Z", `0,"n":9007199254740993`), st.SaleAt("5", "2026-03-03T11:00:00Z", `0,"n":-5`), st.Sale("6", `0,"n":{}`))
	want := map[string][2]string{
		"sum": {"9007199254740988.4", "0.4"}, "avg": {"1801439850948197.68", "0.133333333333"}, "min": {"-5", "0.1"}, "max": {"9007199254740993", "0.2"},
		"unique": {"4", "2"}, "latest": {"-5", "0.1"}, "percentiles": {"0.1", "0.1"},
	}
	for aggregate := range want {
		w.Declare("meters/"+aggregate, `{"source":"sale","aggregate":"`+aggregate+`","value":"n"}`)
	}
	w.Reads("/v1/meters/sum/rows", `{"rows":[],"final":false,"partial":true}`)
	w.Wait(time.Minute)
	for aggregate, values := range want {
		meterIs(w, aggregate, `{} 5 1 "`+values[0]+`"`)
	}
	w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"4"}`)
	w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"5"}`)
	for aggregate, values := range want {
		meterIs(w, aggregate, `{} 3 1 "`+values[1]+`"`)
	}
	meterIs(w, "sum?from=2026-03-10", `{} 0 1 null`)
	w.SoundTask("check")
}

func TestRowsAreByPeriodAndGroupInAnyZoneAndFromAnyHour(t *testing.T) {
	w := st.New(t)
	w.Declare("meters/m", `{"source":"sale","aggregate":"sum","value":"total","by":["till","branch"]}`)
	w.Sell(st.Device, st.SaleAt("1", "2026-03-28T02:59:00Z", `1,"till":7`), st.SaleAt("2", "2026-03-29T01:59:00Z", `2,"till":7.0,"branch":"mine"`), st.SaleAt("3", "2026-03-29T02:00:00Z", `4,"till":"7"`))
	w.Sell(st.SouthDevice, st.SaleAt("1", "2026-03-31T22:00:00Z", `8,"till":[7]`))
	meterIs(w, "m?limit=1", `{"branch":"south","till":null} 1 0 "8"`, `{"branch":"north","till":"7"} 3 0 "7"`)
	meterIs(w, "m?by=none&window=day&tz=Europe/Paris&dayStart=04:00&branch=north", `2026-03-27 {} 1 0 "1"`, `2026-03-28 {} 1 0 "2"`, `2026-03-29 {} 1 0 "4"`) // The clocks change.
	meterIs(w, "m?by=none&window=month&tz=Europe/Paris&limit=1", `2026-03 {} 3 0 "7"`, `2026-04 {} 1 0 "8"`)
	meterIs(w, "m?by=till&window=hour&tz=Asia/Kathmandu&from=2026-03-29&to=2026-03-29", `2026-03-29T07:00+05:45 {"till":"7"} 2 0 "6"`)
	w.Has(w.Expect(http.StatusOK, st.Auditor, "GET /v1/accounts/meters/m/rows?by=none", ""), `{"account":"acme","group":{},"count":4,"value":"15"}`)
	w.Expect(http.StatusForbidden, st.Owner, "GET /v1/accounts/meters/m/rows", "")
	for query, cause := range map[string]string{"by=cashier": "cashier", "window=week": "week", "dayStart=04:10": "quarter", "from=1/3/2026": "from"} {
		w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/meters/m/rows?"+query, ""), cause)
	}
}

func TestAMeterThatCannotWorkIsRefusedWithItsField(t *testing.T) {
	w := st.New(t)
	for _, c := range [][3]string{
		{`"event"`, `"shift"`, "time"}, {`"sum"`, `"total"`, "aggregate"}, {`"sum"`, `"count"`, "value"}, {`payload.tokens`, `tokens`, "value"}, {`"received"`, `"now"`, "time"},
		{`"payload.model"`, `"a","b","c","d","e"`, "by"}, {`"NodeFinished"`, `{"gt":1}`, "where"}, {`"by"`, `"group"`, "group"}, {`"time":"received"`, `"each":"type"`, "each"},
	} {
		w.Has(w.Expect(http.StatusBadRequest, st.Admin, "PUT /v1/meters/m", strings.Replace(tokensMeter, c[0], c[1], 1)), "meter m: "+c[2])
	}
	w.Has(w.Expect(http.StatusBadRequest, st.Admin, "PUT /v1/meters/m", `{"source":"shift","aggregate":"count"}`), "source shift")
	w.Reads("/v1/meters", `{"meters":[]}`)
}

func TestABillIsFinalAndOutlivesErasureExpiryAndARebuild(t *testing.T) {
	w := st.New(t)
	w.Retention.Keep = 10 * st.Day
	w.Store(usedTokens("a", 1, `"small"`, "10"))
	w.Wait(31 * st.Day) // It is archived.
	w.Declare("meters/tokens", tokensMeter)
	w.Store(usedTokens("b", 1, `"large"`, `"2.5"`), usedTokens("b", 2, `"small"`, "null"))
	w.Import(usedTokens("imported", 1, `"small"`, "1000"))
	const bill = "/v1/meters/tokens/rows?to=2026-04-10"
	w.Has(w.Get(bill), `"final":false`, `"partial":true`)
	w.Wait(time.Minute)
	w.Has(w.Get(bill), `"final":false`)
	w.Wait(2 * st.Day)
	const want = `{"rows":[{"group":{"payload.model":"large"},"count":1,"value":"2.5"},{"group":{"payload.model":"small"},"count":1,"skipped":1,"value":"10"}],"final":true}`
	w.Reads(bill, want)

	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/b", "")
	w.Wait(60 * st.Day)
	w.SoundTask("rebuild")
	w.Reads(bill, want)
	w.Lacks(w.StoredText(), "secret")
	w.SoundTask("check")

	w.Declare("meters/late", tokensMeter)
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.FinishErasures()
	for range 2 {
		meterIs(w, "tokens", `{"payload.model":null} 2 1 "12.5"`)
		meterIs(w, "late", `{"payload.model":null} 0 3 null`)
		w.Lacks(w.StoredText(), "small", "large")
		w.SoundTask("rebuild")
	}
}

func TestWhatANewMeterTookFromTheArchiveOutlivesAnotherTablesExpiry(t *testing.T) {
	w := st.New(t)
	w.Retention.Keep = 10 * st.Day
	w.Store(usedTokens("a", 1, `"small"`, "10"))
	w.Wait(31 * st.Day) // It is archived.
	w.Declare("meters/tokens", tokensMeter)
	w.Store(usedTokens("a", 2, `"small"`, "5")) // This wakes the run before the janitor's scan meets it.
	w.Must(w.MemArchive.Delete(w.Context(), w.Objects()[0]))
	w.Clock = w.Clock.Add(10 * st.Day)
	w.Task("")
	w.Wait(st.Day)
	w.SoundTask("check")
	w.SoundTask("rebuild")
	meterIs(w, "tokens", `{"payload.model":"small"} 2 0 "15"`)
}

func TestARunCountsAsItsSummaryNowStands(t *testing.T) {
	w := st.New(t)
	w.Declare("meters/m", `{"source":"run","aggregate":"max","value":"seconds","by":["workflowId","status"]}`)
	w.Store(st.Event("a", 1, wire.RunStarted, `{"workflowId":"restock"}`))
	meterIs(w, "m")
	w.Store(st.Event("a", 9, wire.RunFinished, `{"status":"failed"}`))
	meterIs(w, "m", `{"status":"failed","workflowId":"restock"} 1 0 "8"`)
	w.Store(st.EventAt("a", 10, wire.RunFinished, st.Began.Add(1500*time.Millisecond), `{}`))
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.SoundTask("rebuild")
	meterIs(w, "m", `{"status":"succeeded","workflowId":"restock"} 1 0 "0.5"`)
}

func TestAChangedMeterIsCountedAgainAndADeletedOneLeavesNothing(t *testing.T) {
	w := st.New(t)
	w.Declare("meters/m", `{"source":"event","aggregate":"count","by":["payload.model"]}`)
	w.Store(usedTokens("a", 1, `"small"`, "10"), usedTokens("a", 2, `"small"`, "1"))
	w.Declare("meters/m", tokensMeter)
	w.Wait(time.Minute)
	w.Declare("meters/m", tokensMeter)
	w.Lacks(w.Get("/v1/meters/m/rows"), "partial")
	meterIs(w, "m", `{"payload.model":"small"} 2 0 "11"`)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/meters/m", "")
	w.Expect(http.StatusNotFound, st.Admin, "GET /v1/meters/m/rows", "")
	w.Wait(time.Minute)
	w.Lacks(w.StoredText(), "small")
	w.UsageIs(0, 2, 2)
}

func TestNoRecordIsTooMuchForTheMeters(t *testing.T) {
	w := st.New(t)
	for i := range 8 {
		w.Declare(fmt.Sprint("meters/m", i), `{"source":"sale","each":"lines","aggregate":"`+[]string{"sum", "latest"}[i%2]+`","value":"lines.n","times":"lines.n","by":["lines.p","shop"]}`)
	}
	lines := []string{`{"n":1e999999999}`, `{"n":1e20}`, `7`, `{"n":1,"p":"` + strings.Repeat("long", 500) + `"}`}
	for i := range 10_000 {
		lines = append(lines, fmt.Sprintf(`{"n":2,"p":%d}`, i))
	}
	w.Sell(st.Device, st.Sale("1", `0,"shop":"`+strings.Repeat("s", 100)+`","lines":[`+strings.Join(lines, ",")+`]`))
	w.Wait(time.Minute)
	meterIs(w, "m0?by=none", `{} 10001 3 "40001"`)
	w.Has(strings.Join(w.Pages("/v1/meters/m0/rows?"), ""), `"overflow":true`)
	w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"1"}`)
	meterIs(w, "m0")
}

func TestAShopOfTwentyThousandProductsIsWithinTheLimits(t *testing.T) {
	w := st.New(t)
	w.Declare("meters/m", `{"source":"sale","each":"lines","aggregate":"sum","value":"lines.n","by":["lines.p"]}`)
	for i := range 20 {
		var lines []string
		for p := range 1000 {
			lines = append(lines, fmt.Sprintf(`{"n":1,"p":"product %d"}`, 1000*i+p))
		}
		w.Sell(st.Device, st.Sale(fmt.Sprint(i), `0,"lines":[`+strings.Join(lines, ",")+`]`))
	}
	w.Wait(time.Minute)
	all := strings.Join(w.Pages("/v1/meters/m/rows?"), "")
	st.Same(w, "the groups", strings.Count(all, `"count":1,`), 20_000)
	w.Lacks(all, "overflow")
}

func TestAnErasedRunsWorkflowGoesWithTheLastMeterThatReadsIt(t *testing.T) {
	const byWorkflow = `{"source":"run","aggregate":"count","by":["workflowId"]}`
	w := st.New(t)
	w.Declare("meters/first", byWorkflow)
	w.Declare("meters/second", byWorkflow)
	w.Store(st.Event("a", 1, wire.RunStarted, `{"workflowId":"dismissal"}`), st.Event("a", 2, wire.RunFinished, `{}`))
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/meters/first", "")
	w.Wait(time.Minute)
	w.SoundTask("rebuild")
	meterIs(w, "second", `{"workflowId":"dismissal"} 1 0 "1"`)

	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/meters/second", "")
	w.Wait(time.Minute)
	w.Lacks(w.StoredText(), "dismissal")
	w.SoundTask("check")
	w.Declare("meters/third", byWorkflow)
	w.Wait(time.Minute)
	for range 2 {
		meterIs(w, "third", `{"workflowId":null} 1 0 "1"`)
		w.SoundTask("rebuild")
	}
}

func TestARebuildWaitsRatherThanTakeADamagedRunOffABill(t *testing.T) {
	w := st.New(t)
	w.Declare("meters/tokens", tokensMeter)
	w.Store(usedTokens("a", 1, `"small"`, "10"))
	w.Wait(31 * st.Day)
	w.Must(w.MemArchive.Delete(w.Context(), w.Objects()[0]))
	_, err := service.Janitor(w.Config).Run(w.Context(), upkeep.Task{Task: "rebuild"})
	w.Has(fmt.Sprint(err), "put back or erased")
	meterIs(w, "tokens", `{"payload.model":"small"} 1 0 "10"`)

	w.Expect(http.StatusServiceUnavailable, st.Admin, "DELETE /v1/runs/a", "") // The rebuild's summary can move only once the payloads have gone.
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.SoundTask("rebuild")
	meterIs(w, "tokens", `{"payload.model":"small"} 1 0 "10"`)
}
