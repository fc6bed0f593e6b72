package syncpage_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

type item struct {
	Key                          int
	Title, Gist, Problem, Advice string
}

// list follows a list to its end.
func (s *shop) list(path string) (all []item) {
	s.Helper()
	for cursor := 0; ; {
		var page struct {
			Items []item
			Next  int
		}
		s.check(json.Unmarshal(call(s.page, "GET", fmt.Sprint(path, "&cursor=", cursor), "").Body.Bytes(), &page))
		if len(page.Items) > 20 {
			s.Fatalf("%s gave %d items at once", path, len(page.Items))
		}
		if all, cursor = append(all, page.Items...), page.Next; cursor == 0 {
			return all
		}
	}
}

func TestEveryListIsPagedWithoutLossOrRepeat(t *testing.T) {
	s := newShop(t)
	s.strand(41)
	s.record("long", 20)
	for i := range 20 {
		s.record(fmt.Sprint("short-", i), 0)
	}
	for path, want := range map[string]int{"/rows.json?state=stuck": 41, "/rows.json?state=pending": 61, "/trace.json?run=long": 41, "/runs.json?": 21} {
		items := s.list(path)
		if n := len(items); n != want || len(slices.CompactFunc(items, func(a, b item) bool { return a.Key == b.Key })) != want {
			t.Errorf("%s has %d items, want %d different ones", path, n, want)
		}
	}
}

func TestStuckRowsAreExplainedInPlainWords(t *testing.T) {
	s := newShop(t)
	s.add(outbox.Sale, sale("late", "03/01/2026"))
	s.add(outbox.Sale, `{"local_id":"comma","occurred_at":"`+goodTime+`","total":"12,50"}`)
	s.add(outbox.StockMovement, `{"local_id":"undo","occurred_at":"`+goodTime+`","product_id":9007199254740995,"quantity":-6,"reason":"void"}`)
	s.sync()
	s.stopServer()
	s.add(outbox.Sale, sale("offline", goodTime))
	for range 5 {
		s.sync()
	}
	want := []item{
		{1, "Sale late", "Total 12.50 · 03/01/2026", "The server cannot read the date and time.", "Correct it and send it again."},
		{2, "Sale comma", "Total 12,50", "The server cannot read the total.", "Correct it and send it again."},
		{3, "Stock movement undo", "Product 9007199254740995 · quantity -6 · void", "A till cannot void a stock movement.", "Ask the owner to void it, and discard this one."},
		{4, "Sale offline", "Total 12.50", "The server could not be reached.", "Check the connection. It is safe on this device, which keeps trying by itself."},
	}
	if got := s.list("/rows.json?state=stuck"); !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestABadRequestIsNamedAndChangesNothing(t *testing.T) {
	s := newShop(t)
	s.strand(2)
	for _, c := range []struct {
		path, body string
		status     int
		says       string
	}{
		{"/act.json", `{"do":"discard","key":1,"why":"  "}`, 409, "needs a reason"},
		{"/act.json", `{"do":"mark-sent","key":1}`, 409, "needs a reason"},
		{"/act.json", `{"do":"amend","key":1,"why":"x","body":"{\"local_id\":"}`, 400, "unreadable"},
		{"/act.json", `{"do":"amend","key":1,"why":"x","body":"{\"local_id\":\"R-2\"}"}`, 409, "already queued"},
		{"/act.json", `{"do":"retry","key":99}`, 404, "row 99"},
		{"/act.json", `{"do":"erase"}`, 400, `no action "erase"`},
		{"/act.json", `{"do":`, 400, "read the action"},
		{"/act.json", `{"why":"` + strings.Repeat("x", 8<<20), 413, "too large"},
		{"/rows.json?state=lost", "", 400, `"lost"`},
		{"/trace.json?run=r&cursor=-1", "", 400, `cursor "-1"`},
	} {
		method := http.MethodPost
		if c.body == "" {
			method = http.MethodGet
		}
		if reply := call(s.page, method, c.path, c.body); reply.Code != c.status || !strings.Contains(reply.Body.String(), c.says) {
			t.Errorf("%s %.80s: %d %s", c.path, c.body, reply.Code, reply.Body)
		}
	}
	s.wantCounts(outbox.Counts{Stuck: 2})
}

func TestHugeAndDeepRowsMakeSmallReplies(t *testing.T) {
	s := newShop(t)
	s.add(outbox.Sale, sale(strings.Repeat("ก", 1000), strings.Repeat("ก", 400_000)))
	s.add(outbox.Sale, `{"local_id":"deep","lines":`+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)+`}`)
	for _, c := range []struct {
		path, says string
		maxBytes   int
	}{
		{"/rows.json?state=pending", "กก…", 4 << 10},
		{"/row.json?key=1", `"whole":false`, 1100 << 10},
		{"/row.json?key=2", `"whole":true`, 12 << 10},
	} {
		reply := call(s.page, "GET", c.path, "").Body
		if s.wantText(reply.String(), c.says); reply.Len() > c.maxBytes {
			t.Errorf("%s gave %d bytes", c.path, reply.Len())
		}
	}
}

// One refresh of the open dialog, on its first page and on its last.
func BenchmarkRefresh(b *testing.B) {
	for _, stuck := range []int{100, 100_000} {
		s := newShop(b)
		s.strand(stuck)
		s.wantCounts(outbox.Counts{Stuck: stuck})
		for _, cursor := range []int{0, stuck - 20} {
			b.Run(fmt.Sprintf("stuck=%d/after=%d", stuck, cursor), func(b *testing.B) {
				for b.Loop() {
					call(s.page, "GET", "/status.json", "")
					if reply := call(s.page, "GET", fmt.Sprint("/rows.json?state=stuck&cursor=", cursor), ""); reply.Code != http.StatusOK {
						b.Fatal(reply.Body)
					}
				}
			})
		}
	}
}
