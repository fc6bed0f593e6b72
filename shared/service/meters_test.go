package service_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const tokensMeter = `{"source":"event","where":{"type":"NodeFinished"},"aggregate":"sum","value":"payload.tokens","by":["payload.model"],"time":"received"}`

func usedTokens(run string, seq int, model, tokens string) string {
	return event(run, seq, wire.NodeFinished, fmt.Sprintf(`{"model":%s,"tokens":%s,"prompt":"secret"}`, model, tokens))
}

// meterIs compares a meter's rows, each spelled as its period, groups, count, skipped and value.
func (w *world) meterIs(nameAndQuery string, want ...string) {
	w.Helper()
	name, query, _ := strings.Cut(nameAndQuery, "?")
	var got []string
	for _, page := range w.pages("/v1/meters/" + name + "/rows?" + query) {
		for _, row := range decode[struct {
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
	same(w, nameAndQuery, strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestEveryAggregateIsExactAndTakesAVoid(t *testing.T) {
	w := newWorld(t)
	w.sell(device, saleAt("1", "2026-03-01T10:00:00Z", `0,"n":0.1`), saleAt("2", "2026-03-02T10:00:00Z", `0,"n":"0.2"`), saleAt("3", "2026-03-02T10:00:00Z", `0,"n":0.10`),
		saleAt("4", "2026-03-03T10:00:00Z", `0,"n":9007199254740993`), saleAt("5", "2026-03-03T11:00:00Z", `0,"n":-5`), sale("6", `0,"n":{}`))
	want := map[string][2]string{
		"sum": {"9007199254740988.4", "0.4"}, "avg": {"1801439850948197.68", "0.133333333333"}, "min": {"-5", "0.1"}, "max": {"9007199254740993", "0.2"},
		"unique": {"4", "2"}, "latest": {"-5", "0.1"}, "percentiles": {"0.1", "0.1"},
	}
	for aggregate := range want {
		w.declare("meters/"+aggregate, `{"source":"sale","aggregate":"`+aggregate+`","value":"n"}`)
	}
	w.reads("/v1/meters/sum/rows", `{"rows":[],"final":false,"partial":true}`)
	w.wait(time.Minute)
	for aggregate, values := range want {
		w.meterIs(aggregate, `{} 5 1 "`+values[0]+`"`)
	}
	w.expect(http.StatusOK, owner, voidSale, `{"local_id":"4"}`)
	w.expect(http.StatusOK, owner, voidSale, `{"local_id":"5"}`)
	for aggregate, values := range want {
		w.meterIs(aggregate, `{} 3 1 "`+values[1]+`"`)
	}
	w.meterIs("sum?from=2026-03-10", `{} 0 1 null`)
	w.soundTask("check")
}

func TestRowsAreByPeriodAndGroupInAnyZoneAndFromAnyHour(t *testing.T) {
	w := newWorld(t)
	w.declare("meters/m", `{"source":"sale","aggregate":"sum","value":"total","by":["till","branch"]}`)
	w.sell(device, saleAt("1", "2026-03-28T02:59:00Z", `1,"till":7`), saleAt("2", "2026-03-29T01:59:00Z", `2,"till":7.0,"branch":"mine"`), saleAt("3", "2026-03-29T02:00:00Z", `4,"till":"7"`))
	w.sell(southDevice, saleAt("1", "2026-03-31T22:00:00Z", `8,"till":[7]`))
	w.meterIs("m?limit=1", `{"branch":"south","till":null} 1 0 "8"`, `{"branch":"north","till":"7"} 3 0 "7"`)
	w.meterIs("m?by=none&window=day&tz=Europe/Paris&dayStart=04:00&branch=north", `2026-03-27 {} 1 0 "1"`, `2026-03-28 {} 1 0 "2"`, `2026-03-29 {} 1 0 "4"`) // The clocks change.
	w.meterIs("m?by=none&window=month&tz=Europe/Paris&limit=1", `2026-03 {} 3 0 "7"`, `2026-04 {} 1 0 "8"`)
	w.meterIs("m?by=till&window=hour&tz=Asia/Kathmandu&from=2026-03-29&to=2026-03-29", `2026-03-29T07:00+05:45 {"till":"7"} 2 0 "6"`)
	w.has(w.expect(http.StatusOK, auditor, "GET /v1/accounts/meters/m/rows?by=none", ""), `{"account":"acme","group":{},"count":4,"value":"15"}`)
	w.expect(http.StatusForbidden, owner, "GET /v1/accounts/meters/m/rows", "")
	for query, cause := range map[string]string{"by=cashier": "cashier", "window=week": "week", "dayStart=04:10": "quarter", "from=1/3/2026": "from"} {
		w.has(w.expect(http.StatusBadRequest, owner, "GET /v1/meters/m/rows?"+query, ""), cause)
	}
}

func TestAMeterThatCannotWorkIsRefusedWithItsField(t *testing.T) {
	w := newWorld(t)
	for _, c := range [][3]string{
		{`"event"`, `"shift"`, "time"}, {`"sum"`, `"total"`, "aggregate"}, {`"sum"`, `"count"`, "value"}, {`payload.tokens`, `tokens`, "value"}, {`"received"`, `"now"`, "time"},
		{`"payload.model"`, `"a","b","c","d","e"`, "by"}, {`"NodeFinished"`, `{"gt":1}`, "where"}, {`"by"`, `"group"`, "group"}, {`"time":"received"`, `"each":"type"`, "each"},
	} {
		w.has(w.expect(http.StatusBadRequest, admin, "PUT /v1/meters/m", strings.Replace(tokensMeter, c[0], c[1], 1)), "meter m: "+c[2])
	}
	w.has(w.expect(http.StatusBadRequest, admin, "PUT /v1/meters/m", `{"source":"shift","aggregate":"count"}`), "source shift")
	w.reads("/v1/meters", `{"meters":[]}`)
}

func TestABillIsFinalAndOutlivesErasureExpiryAndARebuild(t *testing.T) {
	w := newWorld(t)
	w.Retention.Keep = 10 * day
	w.store(usedTokens("a", 1, `"small"`, "10"))
	w.wait(31 * day) // It is archived.
	w.declare("meters/tokens", tokensMeter)
	w.store(usedTokens("b", 1, `"large"`, `"2.5"`), usedTokens("b", 2, `"small"`, "null"))
	w.load(usedTokens("imported", 1, `"small"`, "1000"))
	const bill = "/v1/meters/tokens/rows?to=2026-04-10"
	w.has(w.get(bill), `"final":false`, `"partial":true`)
	w.wait(time.Minute)
	w.has(w.get(bill), `"final":false`)
	w.wait(2 * day)
	const want = `{"rows":[{"group":{"payload.model":"large"},"count":1,"value":"2.5"},{"group":{"payload.model":"small"},"count":1,"skipped":1,"value":"10"}],"final":true}`
	w.reads(bill, want)

	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/b", "")
	w.wait(60 * day)
	w.soundTask("rebuild")
	w.reads(bill, want)
	w.lacks(w.storedText(), "secret")
	w.soundTask("check")

	w.declare("meters/late", tokensMeter)
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.finishErasures()
	for range 2 {
		w.meterIs("tokens", `{"payload.model":null} 2 1 "12.5"`)
		w.meterIs("late", `{"payload.model":null} 0 3 null`)
		w.lacks(w.storedText(), "small", "large")
		w.soundTask("rebuild")
	}
}

func TestARunCountsAsItsSummaryNowStands(t *testing.T) {
	w := newWorld(t)
	w.declare("meters/m", `{"source":"run","aggregate":"max","value":"seconds","by":["workflowId","status"]}`)
	w.store(event("a", 1, wire.RunStarted, `{"workflowId":"restock"}`))
	w.meterIs("m")
	w.store(event("a", 9, wire.RunFinished, `{"status":"failed"}`))
	w.meterIs("m", `{"status":"failed","workflowId":"restock"} 1 0 "8"`)
	w.store(eventAt("a", 10, wire.RunFinished, began.Add(1500*time.Millisecond), `{}`))
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	w.soundTask("rebuild")
	w.meterIs("m", `{"status":"succeeded","workflowId":"restock"} 1 0 "0.5"`)
}

func TestAChangedMeterIsCountedAgainAndADeletedOneLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.declare("meters/m", `{"source":"event","aggregate":"count","by":["payload.model"]}`)
	w.store(usedTokens("a", 1, `"small"`, "10"), usedTokens("a", 2, `"small"`, "1"))
	w.declare("meters/m", tokensMeter)
	w.wait(time.Minute)
	w.declare("meters/m", tokensMeter)
	w.lacks(w.get("/v1/meters/m/rows"), "partial")
	w.meterIs("m", `{"payload.model":"small"} 2 0 "11"`)
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	w.expect(http.StatusNoContent, admin, "DELETE /v1/meters/m", "")
	w.expect(http.StatusNotFound, admin, "GET /v1/meters/m/rows", "")
	w.wait(time.Minute)
	w.lacks(w.storedText(), "small")
	w.usageIs(0, 2, 2)
}

func TestNoRecordIsTooMuchForTheMeters(t *testing.T) {
	w := newWorld(t)
	for i := range 8 {
		w.declare(fmt.Sprint("meters/m", i), `{"source":"sale","each":"lines","aggregate":"`+[]string{"sum", "latest"}[i%2]+`","value":"lines.n","times":"lines.n","by":["lines.p","shop"]}`)
	}
	lines := []string{`{"n":1e999999999}`, `{"n":1e20}`, `7`, `{"n":1,"p":"` + strings.Repeat("long", 500) + `"}`}
	for i := range 10_000 {
		lines = append(lines, fmt.Sprintf(`{"n":2,"p":%d}`, i))
	}
	w.sell(device, sale("1", `0,"shop":"`+strings.Repeat("s", 100)+`","lines":[`+strings.Join(lines, ",")+`]`))
	w.wait(time.Minute)
	w.meterIs("m0?by=none", `{} 10001 3 "40001"`)
	w.has(strings.Join(w.pages("/v1/meters/m0/rows?"), ""), `"overflow":true`)
	w.expect(http.StatusOK, owner, voidSale, `{"local_id":"1"}`)
	w.meterIs("m0")
}

func TestAShopOfTwentyThousandProductsIsWithinTheLimits(t *testing.T) {
	w := newWorld(t)
	w.declare("meters/m", `{"source":"sale","each":"lines","aggregate":"sum","value":"lines.n","by":["lines.p"]}`)
	for i := range 20 {
		var lines []string
		for p := range 1000 {
			lines = append(lines, fmt.Sprintf(`{"n":1,"p":"product %d"}`, 1000*i+p))
		}
		w.sell(device, sale(fmt.Sprint(i), `0,"lines":[`+strings.Join(lines, ",")+`]`))
	}
	w.wait(time.Minute)
	all := strings.Join(w.pages("/v1/meters/m/rows?"), "")
	same(w, "the groups", strings.Count(all, `"count":1,`), 20_000)
	w.lacks(all, "overflow")
}

func TestAnErasedRunsWorkflowGoesWithTheLastMeterThatReadsIt(t *testing.T) {
	const byWorkflow = `{"source":"run","aggregate":"count","by":["workflowId"]}`
	w := newWorld(t)
	w.declare("meters/first", byWorkflow)
	w.declare("meters/second", byWorkflow)
	w.store(event("a", 1, wire.RunStarted, `{"workflowId":"dismissal"}`), event("a", 2, wire.RunFinished, `{}`))
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	w.expect(http.StatusNoContent, admin, "DELETE /v1/meters/first", "")
	w.wait(time.Minute)
	w.soundTask("rebuild")
	w.meterIs("second", `{"workflowId":"dismissal"} 1 0 "1"`)

	w.expect(http.StatusNoContent, admin, "DELETE /v1/meters/second", "")
	w.wait(time.Minute)
	w.lacks(w.storedText(), "dismissal")
	w.soundTask("check")
	w.declare("meters/third", byWorkflow)
	w.wait(time.Minute)
	for range 2 {
		w.meterIs("third", `{"workflowId":null} 1 0 "1"`)
		w.soundTask("rebuild")
	}
}

func TestARebuildWaitsRatherThanTakeADamagedRunOffABill(t *testing.T) {
	w := newWorld(t)
	w.declare("meters/tokens", tokensMeter)
	w.store(usedTokens("a", 1, `"small"`, "10"))
	w.wait(31 * day)
	w.must(w.archive.Delete(w.Context(), w.objects()[0]))
	_, err := service.Janitor(w.Config).Run(w.Context(), upkeep.Task{Task: "rebuild"})
	w.has(fmt.Sprint(err), "put back or erased")
	w.meterIs("tokens", `{"payload.model":"small"} 1 0 "10"`)

	w.expect(http.StatusServiceUnavailable, admin, "DELETE /v1/runs/a", "") // The rebuild's summary can move only once the payloads have gone.
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	w.soundTask("rebuild")
	w.meterIs("tokens", `{"payload.model":"small"} 1 0 "10"`)
}
