package service_test

import (
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

const goldenShopPath = "testdata/shop.v1.json"

// goldenShop is a shop's items while a rebuild is under way, and what it answers.
type goldenShop struct {
	Items []store.Item
	Reads map[string]string
}

func TestTheSampleOfAShopStillReadsChecksAndSubtracts(t *testing.T) {
	w := newWorld(t)
	text, err := os.ReadFile(goldenShopPath)
	w.must(err)
	g := decode[goldenShop](w, string(text))
	for _, item := range g.Items {
		w.overwrite(item)
	}
	readsAsRecorded := func() {
		for target, want := range g.Reads {
			w.reads(target, want)
		}
	}
	w.reads("/v1/takings", `{"days":[],"partial":true}`)
	w.wait(time.Minute)
	readsAsRecorded()
	same(w, "the records compared", w.task("check").Check.Records, 6)
	w.soundTask("check")
	same(w, "the old counters that are left", len(w.items("takings|"))+len(w.items("stock|")), 0)

	w.expect(http.StatusOK, owner, voidSale, `{"local_id":"1"}`)
	w.has(w.get("/v1/takings"), `"receipts":1,"total":"-1234567890123.50"`)
}
