package service_test

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
)

const goldenPath = "testdata/unfinished.v1.json"

var record = flag.Bool("record", false, "write "+goldenPath+"; a released format's sample must never change")

// golden is a service that was stopped with work of every kind unfinished.
type golden struct {
	Now          time.Time
	Items        []store.Item
	Objects      map[string][]byte
	Reads, Later []string
}

func goldenWorld(t *testing.T) *world {
	w := newWorld(t)
	w.Retention, w.Rules.MaxSteps = retention.Periods{Hot: 30 * day, Keep: 60 * day}, 10
	return w
}

func (w *world) goldenReads() []string {
	return append(strings.Split(w.everything(), "\n"), w.get("/v1/review?state=all"), w.get("/v1/usage?basis=received"),
		w.get("/v1/runs/long/events?arrivals=true&limit=1"), w.get("/v1/runs?account=leaver"))
}

func recordGolden(w *world) {
	w.store(steps("expired", 1, 2)...)
	w.wait(50 * day)
	for _, e := range steps("long", 1, 17) { // Enough for a checkpoint.
		w.store(e)
	}
	w.expect(http.StatusOK, admin, "POST /v1/review:decide", `{"runId":"long","rule":"too_many_steps","decision":"confirmed","note":"a loop"}`)
	w.expect(http.StatusNoContent, owner, "PUT /v1/products", `{"products":[{"product_id":"42","name":"Mug"}]}`)
	w.wait(45 * day)
	w.upload(http.StatusOK, steps("lagging", 1, 2)...)
	w.expect(http.StatusOK, "device/leaver/", "POST /v1/runs/events:batchAppend", list("events", steps("left", 1, 2)...))
	w.failing("transact", 1000, false)
	w.now = w.now.Add(6 * time.Minute)
	w.task("")
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/leaver", "")
	w.intercept, w.woken = nil, nil
	w.must(service.Janitor(w.Config).StartRebuild(w.Context()))

	g := golden{Now: w.now, Items: w.items(""), Objects: map[string][]byte{}, Reads: w.goldenReads()}
	for _, name := range w.objects() {
		g.Objects[name], _ = w.archive.Get(w.Context(), name)
	}
	w.settle()
	g.Later = w.goldenReads()
	text, err := json.MarshalIndent(g, "", " ")
	w.must(err)
	w.must(os.WriteFile(goldenPath, append(text, '\n'), 0o644))
}

// openSample puts a sample's items and objects in the world, and sets its clock.
func (w *world) openSample(path string) golden {
	text, err := os.ReadFile(path)
	w.must(err)
	g := decode[golden](w, string(text))
	w.now = g.Now
	for _, item := range g.Items {
		if item.Counts == nil {
			w.overwrite(item)
		} else {
			w.must(w.table.Transact(w.Context(), store.Tx{Adds: []store.Add{{Key: item.Key, Counts: item.Counts}}}))
		}
	}
	for name, data := range g.Objects {
		w.must(w.archive.Put(w.Context(), name, data))
	}
	return g
}

func TestTheFirstReleasesUnfinishedWorkIsReadAndFinished(t *testing.T) {
	if *record {
		recordGolden(goldenWorld(t))
	}
	w := goldenWorld(t)
	g := w.openSample(goldenPath)
	for _, kind := range []string{"decision|", "product|", "lagging", "erasing", "dropping", "control"} {
		same(w, "whether the sample has "+kind, len(w.items(kind)) > 0, true)
	}

	same(w, "reads", w.goldenReads(), g.Reads)
	same(w, "duplicates", len(w.upload(http.StatusOK, steps("long", 1, 17)...).Duplicates), 17)
	w.has(w.expect(http.StatusUnprocessableEntity, device, pushMovements, list("movements", movement("m", "43", "sale"))), "unknown_product")
	w.settle()
	same(w, "reads once the janitor is done", w.goldenReads(), g.Later)
	same(w, "work still pending", len(w.items("lagging"))+len(w.items("erasing"))+len(w.items("dropping")), 0)
	same(w, "the generation in use", w.items("sum|")[0].Key.Sort, "1")
}
