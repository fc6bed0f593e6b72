package cost

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var realData = flag.String("real-data", "", "the folder of the real data sets and their expected.json")

const (
	// shopDays covers the receipts' own dates, over which the runs are spread too.
	shopDays = 17
	// lineGap is between the rows of one receipt, and eventGap between those of one run.
	lineGap, eventGap = 10 * time.Millisecond, time.Second
)

// realRow is the fields of a row that pace it, name it or are added up.
type realRow struct {
	RunID      string    `json:"runId"`
	ID         string    `json:"id"`
	LocalID    string    `json:"local_id"`
	OccurredAt time.Time `json:"occurred_at"`
	Total      json.Number
	Quantity   json.Number
}

// shopPace returns the three data sets in the order in which one device adds them.
func shopPace(t *testing.T) (rows []timedRow) {
	read := func(name string, add func(body []byte, fields realRow)) {
		file, err := os.Open(filepath.Join(*realData, name+".jsonl.gz"))
		process.Check(t, err)
		defer file.Close()
		text, err := gzip.NewReader(file)
		process.Check(t, err)
		lines := bufio.NewScanner(text)
		for lines.Buffer(nil, wire.MaxEntryBytes); lines.Scan(); {
			var fields realRow
			process.Check(t, json.Unmarshal(lines.Bytes(), &fields))
			add(bytes.Clone(lines.Bytes()), fields)
		}
		process.Check(t, lines.Err())
	}
	opened, lines := time.Date(2010, time.December, 1, 0, 0, 0, 0, time.UTC), map[time.Time]time.Duration{}
	for _, set := range []struct {
		name string
		kind outbox.Kind
	}{{"online-retail.sales", outbox.Sale}, {"online-retail.movements", outbox.StockMovement}} {
		read(set.name, func(body []byte, fields realRow) {
			lines[fields.OccurredAt] += lineGap
			rows = append(rows, timedRow{fields.OccurredAt.Sub(opened) + lines[fields.OccurredAt], set.kind, body})
		})
	}
	const runGap = shopDays * day / 10_000
	nextEvent := map[string]time.Duration{}
	read("traffic-fines.events", func(body []byte, fields realRow) {
		at := cmp.Or(nextEvent[fields.RunID], time.Duration(len(nextEvent))*runGap)
		nextEvent[fields.RunID] = at + eventGap
		rows = append(rows, timedRow{at, outbox.Event, body})
	})
	slices.SortStableFunc(rows, func(a, b timedRow) int { return cmp.Compare(a.at, b.at) })
	return rows
}

type link = func(upload) (*http.Response, error)

func replyWith(status int, body, retryAfter string) link {
	return func(upload) (*http.Response, error) {
		w := httptest.NewRecorder()
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return w.Result(), nil
	}
}

func noRoute(upload) (*http.Response, error) { return nil, errors.New("no route to host") }

func (d *billedDevice) timeOut(upload) (*http.Response, error) {
	d.now = d.now.Add(policy.Default().RequestTimeout)
	return nil, context.DeadlineExceeded
}

// fullDisk asks for every row again.
func fullDisk(u upload) (*http.Response, error) {
	var body struct{ Events, Sales, Movements []realRow }
	ids := []string{}
	err := json.Unmarshal(u.plain, &body)
	for _, row := range slices.Concat(body.Events, body.Sales, body.Movements) {
		ids = append(ids, row.ID+row.LocalID)
	}
	retry, _ := json.Marshal(ids) // Strings always encode.
	resp, _ := replyWith(503, `{"received":[],"accepted":[],"duplicates":[],"rejected":[],"gaps":[],"retry":`+string(retry)+`}`, "")(u)
	return resp, err
}

// trouble is a link, and how long it lasts.
type trouble struct {
	span time.Duration
	link link
}

// troubles returns, by day of the trial, the links that follow one another from 09:00.
func (d *billedDevice) troubles() map[int][]trouble {
	dice := rand.New(rand.NewPCG(2, 2))
	return map[int][]trouble{
		0: {{3 * time.Hour, replyWith(200, "<html>Sign in</html>", "")}},
		1: {{30 * time.Minute, fullDisk}, {time.Hour, d.deliver}, {time.Hour, d.timeOut}},
		2: {{2 * time.Hour, func(u upload) (*http.Response, error) { // The address ends in /v1.
			u.URL.Path = "/v1" + u.URL.Path
			return d.deliver(u)
		}}},
		4: {{2 * time.Hour, func(u upload) (*http.Response, error) {
			u.Header.Set("Authorization", "Bearer expired")
			return d.deliver(u)
		}}},
		5: {{time.Hour, replyWith(429, "", "120")}, {time.Hour, replyWith(502, "<html>", "")}},
		6: {{8 * time.Hour, noRoute}, {6 * time.Hour, func(u upload) (*http.Response, error) { // 1 KB a second.
			sending := time.Duration(len(u.sent)) * time.Millisecond
			if sending > policy.Default().RequestTimeout {
				return d.timeOut(u)
			}
			d.now = d.now.Add(sending)
			return d.deliver(u)
		}}},
		7: {{12 * time.Hour, func(u upload) (*http.Response, error) { // A third of the replies are lost.
			resp, err := d.deliver(u)
			if dice.IntN(3) == 0 {
				return noRoute(u)
			}
			return resp, err
		}}},
		8: {{2 * time.Hour, noRoute}, {6 * time.Hour, func(u upload) (*http.Response, error) { // A firewall dislikes some receipts.
			if bytes.Contains(u.plain, []byte("POSTAGE")) {
				return replyWith(403, "<html>Blocked</html>", "")(u)
			}
			return d.deliver(u)
		}}},
	}
}

func TestRealDataAtAShopsPaceArrivesWholeThroughEveryTrouble(t *testing.T) {
	if *realData == "" {
		t.Skip("the real data sets are not in the repository; give their folder with -real-data")
	}
	const backupDay, restoreDay = 12, 13
	rows := shopPace(t)
	total := len(rows)
	inBubble(t, func(t *testing.T) {
		d := newBilledDevice(t, policy.Default())
		troubles, restore := d.troubles(), func() {}
		for today := range shopDays + 1 {
			until := time.Duration(today)*day + 9*time.Hour
			rows = d.live(rows, until)
			for _, trouble := range troubles[today] {
				d.link, until = trouble.link, until+trouble.span
				rows = d.live(rows, until)
			}
			d.link = d.deliver
			switch today {
			case backupDay:
				restore = d.fake.BackUp()
			case restoreDay:
				restore()
			}
		}
		d.wantDrained()
		t.Logf("%d rows; requests: %v; modelled cost: $%.4f, or $%.2f a million rows", total, d.requests, d.bill.Dollars(), d.bill.Dollars()*1e6/float64(total))
		d.wantRealTotals()
	})
}

type realMonth struct {
	Month               string
	Runs, Events, Steps int
}

func (d *billedDevice) wantRealTotals() {
	var want struct {
		Fines  struct{ Months []realMonth } `json:"traffic-fines"`
		Retail struct {
			Sales, Movements int
			Total, Quantity  json.Number
		} `json:"online-retail"`
	}
	text, err := os.ReadFile(filepath.Join(*realData, "expected.json"))
	process.Check(d.t, errors.Join(err, json.Unmarshal(text, &want)))

	if months := readAll[realMonth](d, "/v1/usage", "months"); !slices.Equal(months, want.Fines.Months) {
		d.t.Errorf("usage is\n%v\nwant\n%v", months, want.Fines.Months)
	}
	wantSum := func(path, list string, count int, sum json.Number) {
		rows, rest := readAll[realRow](d, path, list), exact(d.t, sum)
		for _, row := range rows {
			rest.Sub(rest, exact(d.t, cmp.Or(row.Total, row.Quantity)))
		}
		if len(rows) != count || rest.Sign() != 0 {
			d.t.Errorf("%d %s, want %d; their sum is %s short of %s", len(rows), list, count, rest.FloatString(2), sum)
		}
	}
	wantSum("/v1/sales", "sales", want.Retail.Sales, want.Retail.Total)
	wantSum("/v1/stock-movements", "movements", want.Retail.Movements, want.Retail.Quantity)
}

func exact(t *testing.T, n json.Number) *big.Rat {
	value, ok := new(big.Rat).SetString(n.String())
	if !ok {
		t.Fatalf("%q is not a number", n)
	}
	return value
}

// readAll joins the pages of a list.
func readAll[T any](d *billedDevice, path, list string) (all []T) {
	for query := "?limit=1000"; ; {
		reply := httptest.NewRecorder()
		d.API.ServeHTTP(reply, device.Request(d.t.Context(), http.MethodGet, path+query, nil))
		var page map[string]json.RawMessage
		var items []T
		if err := errors.Join(json.Unmarshal(reply.Body.Bytes(), &page), json.Unmarshal(page[list], &items)); err != nil {
			d.t.Fatalf("GET %s: %v: %s", path, err, reply.Body)
		}
		all = append(all, items...)
		var cursor string
		if json.Unmarshal(page["nextCursor"], &cursor) != nil || cursor == "" {
			return all
		}
		query = "?limit=1000&cursor=" + url.QueryEscape(cursor)
	}
}
