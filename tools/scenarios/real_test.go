package scenarios

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// expected is what expected.json says of the real data sets.
type expected struct {
	Fines struct {
		Runs, Events int
		Months       []month
	} `json:"traffic-fines"`
	Retail struct {
		Sales, Movements int
		Total, Quantity  json.Number
	} `json:"online-retail"`
}

type month struct {
	Month               string
	Runs, Events, Steps int
}

// amounts are the summed fields of a record.
type amounts struct{ Total, Quantity json.Number }

// expectedShop is what expected-shop.json says of them.
type expectedShop struct {
	// Takings are by time zone, and then by date.
	Takings map[string]map[string]day
	Stock   map[string]stock
}

type day struct {
	Date           string
	Receipts       int
	Total, Refunds json.Number
}

type stock struct {
	ProductID string `json:"product_id"`
	Quantity  json.Number
	Movements int
}

func needRealData(t *testing.T) {
	if *realData == "" {
		t.Skip("the real data sets are not in the repository; give their folder with -real-data")
	}
}

func readExpected[T any](t *testing.T, name string) (want T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(*realData, name))
	must(t, errors.Join(err, json.Unmarshal(text, &want)))
	return want
}

func TestRealDataSurvivesBackupsRestoredInAnyOrder(t *testing.T) {
	needRealData(t)
	w := newWorld(t)
	w.device.flags = []string{"--retry-for", "10m"}
	u := startUpheaval(w, 120)
	u.deliver(saleKind, inflate(t, "online-retail.sales.jsonl"))
	u.deliver(movementKind, inflate(t, "online-retail.movements.jsonl"))
	u.deliver(eventKind, inflate(t, "traffic-fines.events.jsonl"))
	last := u.end()
	requests, _ := w.proxy.tally()
	t.Logf("%+v after %d requests", last, requests)
	w.service.holdsRealData()
}

func TestRealDataArrivesWholeThroughLostRepliesLoginPagesAndKills(t *testing.T) {
	needRealData(t)
	w, dice := newWorld(t), newDice()
	w.device.flags = []string{"--retry-for", "10m"}
	o := ordeal{
		world: w, dice: dice, killsEach: 4, killEvery: 8, killWithin: 3 * time.Second,
		network: dice.oneOf(loseReply, loseReply, loseReply, loginPage, honest, honest, honest, honest, honest),
	}
	o.deliver(eventKind, inflate(t, "traffic-fines.events.jsonl"), 20)
	o.deliver(saleKind, inflate(t, "online-retail.sales.jsonl"), 20)
	last := o.deliver(movementKind, inflate(t, "online-retail.movements.jsonl"), 20)
	requests, _ := w.proxy.tally()
	t.Logf("%+v after %d requests, %d runs and %d kills", last, requests, o.runs, o.kills)
	w.service.holdsRealData()
}

// holdsRealData fails the test unless the service's figures are the expected ones.
func (s *service) holdsRealData() {
	t, want := s.T, readExpected[expected](s.T, "expected.json")
	s.hasShopFigures(readExpected[expectedShop](t, "expected-shop.json"))
	checkSum(t, list[amounts](s, s.reader, saleKind.route, saleKind.list),
		func(a amounts) json.Number { return a.Total }, want.Retail.Sales, want.Retail.Total)
	checkSum(t, list[amounts](s, s.reader, movementKind.route, movementKind.list),
		func(a amounts) json.Number { return a.Quantity }, want.Retail.Movements, want.Retail.Quantity)
	// Usage is derived after the acknowledgment.
	for deadline, tick := time.Now().Add(patience), time.Tick(time.Second); ; <-tick {
		months := list[month](s, s.reader, "/v1/usage", "months")
		if slices.Equal(months, want.Fines.Months) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("usage is\n%v\nwant\n%v", months, want.Fines.Months)
		}
	}
	if runs := list[struct{}](s, s.reader, "/v1/runs", "runs"); len(runs) != want.Fines.Runs {
		t.Errorf("the service holds %d runs, want %d", len(runs), want.Fines.Runs)
	}
}

func (s *service) hasShopFigures(want expectedShop) {
	same := func(a, b json.Number) bool { return exact(s.T, a).Cmp(exact(s.T, b)) == 0 }
	for zone, wantDays := range want.Takings {
		days := list[day](s, s.reader, "/v1/takings?from=2010-11-01&to=2010-12-31&tz="+url.QueryEscape(zone), "days")
		for _, got := range days {
			if want := wantDays[got.Date]; got.Receipts != want.Receipts || !same(got.Total, want.Total) || !same(got.Refunds, want.Refunds) {
				s.Errorf("takings in %s are %+v, want %+v", zone, got, want)
			}
		}
		if len(days) != len(wantDays) {
			s.Errorf("%s has takings on %d days, want %d", zone, len(days), len(wantDays))
		}
	}
	products := list[stock](s, s.reader, "/v1/stock", "stock")
	for _, got := range products {
		if want := want.Stock[got.ProductID]; got.Movements != want.Movements || !same(got.Quantity, want.Quantity) {
			s.Errorf("stock is %+v, want %+v", got, want)
		}
	}
	if len(products) != len(want.Stock) {
		s.Errorf("%d products have stock, want %d", len(products), len(want.Stock))
	}
}

func exact(t *testing.T, n json.Number) *big.Rat {
	t.Helper()
	value, ok := new(big.Rat).SetString(n.String())
	if !ok {
		t.Fatalf("%q is not a number", n)
	}
	return value
}

func checkSum(t *testing.T, records []amounts, field func(amounts) json.Number, wantCount int, wantSum json.Number) {
	t.Helper()
	sum := new(big.Rat)
	for _, record := range records {
		sum.Add(sum, exact(t, field(record)))
	}
	if len(records) != wantCount || sum.Cmp(exact(t, wantSum)) != 0 {
		t.Errorf("%d records add up to %s, want %d and %s", len(records), sum.FloatString(2), wantCount, wantSum)
	}
}

// inflate unpacks a data set, since a client's program need not read gzip, and returns its path.
func inflate(t *testing.T, name string) string {
	t.Helper()
	packed, err := os.Open(filepath.Join(*realData, name+".gz"))
	must(t, err)
	defer packed.Close()
	inflated, err := gzip.NewReader(packed)
	must(t, err)
	text, err := io.ReadAll(inflated)
	path := filepath.Join(t.TempDir(), name)
	must(t, errors.Join(err, os.WriteFile(path, text, 0o600)))
	return path
}
