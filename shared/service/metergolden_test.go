package service_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const goldenMetersPath = "testdata/meters.v1.json"

var recordMeters = flag.Bool("record-meters", false, "write "+goldenMetersPath+"; a released format's sample must never change")

func (w *world) meterReads() []string {
	reads := []string{w.get("/v1/kinds"), w.get(listForms + "&from=2026-03-10&arrivals=true"), w.get("/v1/usage"), w.get("/v1/takings"), w.get("/v1/runs/a")}
	for _, name := range []string{"tokens", "runs", "min", "max", "unique", "latest", "percentiles"} {
		reads = append(reads, w.get("/v1/meters/"+name+"/rows?window=day"))
	}
	return reads
}

// recordGoldenMeters leaves a catalog, heads, deltas, pages, kept figures and their decisions.
func recordGoldenMeters(w *world) {
	w.declare("kinds/form", formSchema)
	w.declare("meters/tokens", tokensMeter)
	w.declare("meters/runs", `{"source":"run","aggregate":"count","by":["workflowId"]}`)
	for _, aggregate := range []string{"min", "max", "unique", "latest", "percentiles"} {
		w.declare("meters/"+aggregate, `{"source":"form","aggregate":"`+aggregate+`","value":"n","by":["passed"]}`)
	}
	w.store(event("a", 1, wire.RunStarted, `{"workflowId":"restock"}`), usedTokens("a", 2, `"small"`, "0.5"), event("a", 3, wire.RunFinished, `{}`))
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	w.sell(device, sale("1", `5,"currency":"€"`))
	for round := range 2 {
		var forms []string
		for i := range 30 {
			forms = append(forms, form(fmt.Sprint(round, "-", i), fmt.Sprintf(`"site":"a","passed":"%d","n":%d.5`, i%2, 1000*round-i)))
		}
		if w.fillIn(http.StatusOK, forms...); round == 0 {
			_, err := ledger.Folder{Deps: service.Janitor(w.Config).Deps, IsRetired: func(tally.MeterID) bool { return false }}.Fold(w.Context(), ledger.OfRecords(0, "acme", "north"))
			w.must(err)
			w.wait(time.Minute)
		}
	}
	w.expect(http.StatusOK, owner, "POST /v1/records:void?kind=form", `{"local_id":"0-11"}`)

	g := golden{Now: w.now, Items: w.items(""), Objects: map[string][]byte{}, Reads: w.meterReads()}
	names, err := w.archive.List(w.Context(), "", "", 0)
	w.must(err)
	for _, name := range names {
		g.Objects[name], _ = w.archive.Get(w.Context(), name)
	}
	text, err := json.MarshalIndent(g, "", " ")
	w.must(err)
	w.must(os.WriteFile(goldenMetersPath, append(text, '\n'), 0o644))
}

func TestTheSampleOfMetersStillReadsChecksAndRebuilds(t *testing.T) {
	if *recordMeters {
		recordGoldenMeters(newWorld(t))
	}
	w := newWorld(t)
	restore, g := w.backUpTable(), w.openSample(goldenMetersPath)
	var sorts []string
	for _, item := range w.items("ledger|records|") {
		sorts = append(sorts, item.Key.Sort[:1])
	}
	w.has(strings.Join(sorts, ""), "d", "h", "i", "p")
	same(w, "reads", w.meterReads(), g.Reads)
	w.soundTask("check")
	w.soundTask("rebuild")
	same(w, "reads after a rebuild", w.meterReads(), g.Reads)

	restore()
	w.soundTask("repeat-erasures")
	same(w, "the kinds in an empty table", w.get("/v1/kinds"), g.Reads[0])
	w.has(w.get("/v1/meters"), "percentiles")
}
