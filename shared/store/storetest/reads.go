package storetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/store"
)

func getKeepsOrder(t table) {
	var keys []store.Key
	var want []store.Item
	for i := 230; i > 0; i-- { // More than DynamoDB reads in one batch.
		it := item(fmt.Sprint(i), fmt.Sprint("body ", i))
		keys = append(keys, it.Key)
		if i%7 == 0 {
			t.put(it)
			want = append(want, it)
		}
	}
	get := func(keys ...store.Key) []store.Item {
		got, err := t.db.Get(t.Context(), keys...)
		must(t.T, err)
		return got
	}
	t.same(get(keys...), want)
	t.same(get(want[0].Key), want[:1])
	t.same(get(key("absent")), nil)
	t.same(get(), nil)
}

func bodiesComeBack(t table) {
	want := []store.Item{
		item("0", ""),
		item("00", "\x00\xff\xc3\x28 not text"),
		item("1.0", strings.Repeat("x", store.MaxBodyBytes)),
		item(`a 'b' "c" %_\ ?#`, "quotes"),
		item("ร้าน🧾", "Thai"),
	}
	t.put(want...)
	t.holds(want...)
}

func noSharedMemory(t table) {
	it := item("a", "first")
	t.put(it)
	copy(it.Body, "later")
	got, err := t.db.Get(t.Context(), it.Key)
	must(t.T, err)
	copy(got[0].Body, "again")
	it.Body = []byte("first")
	t.holds(it)
}

func ranges(t table) {
	// U+FF5E is below U+1F9FE in UTF-8, and above it in UTF-16.
	all := []string{"10", "9", "A", "a", "a|b", "a|c", "a}b", "b", "é", "～", "🧾"}
	for _, sort := range slices.Backward(all) {
		it := item(sort, "")
		it.Index = store.Key{Partition: "i", Sort: sort}
		t.put(it)
	}
	t.put(store.Item{Key: store.Key{Partition: "p2", Sort: "a"}, Index: store.Key{Partition: "i2", Sort: "a"}, Rev: "r"})
	for _, c := range []struct {
		r    store.Range
		want []string
	}{
		{store.Range{}, all},
		{store.Range{From: "A", To: "a|b"}, all[2:5]},
		{store.Range{From: "b"}, all[7:]},
		{store.Range{To: "9"}, all[:2]},
		{store.Range{From: "a", To: "a"}, all[3:4]},
		{store.Range{From: "b", To: "a"}, nil},
		{store.Range{From: "c", To: "d"}, nil},
		{store.Under("p", "a"), all[4:6]},
		{store.Under("p", "a").After("a|b"), all[5:6]},
		{store.Range{To: "b"}.After("b"), nil},
	} {
		c.r.Partition = "p"
		direct := slices.Concat(t.pages(c.r)...)
		c.r.Partition = "i"
		for _, got := range [][]store.Item{direct, t.indexed(c.r)} {
			if !slices.EqualFunc(got, c.want, func(it store.Item, sort string) bool { return it.Key == key(sort) }) {
				t.Errorf("from %q to %q: got %q, want %q", c.r.From, c.r.To, keysOf(got), c.want)
			}
		}
	}
	t.same(slices.Concat(t.pages(store.Range{Partition: "none"})...), nil)
}

func pagesEndAtLimit(t table) {
	var want, wantKeys []store.Item
	for i := range 6 {
		it := item(fmt.Sprint(i), "body")
		it.Index = store.Key{Partition: "i", Sort: it.Key.Sort}
		want, wantKeys = append(want, it), append(wantKeys, store.Item{Key: it.Key, Index: it.Index})
	}
	t.put(want...)
	for limit := 1; limit <= 7; limit++ {
		pages := t.pages(store.Range{Partition: "p", Limit: limit})
		t.same(pages[0], want[:min(limit, 6)])
		t.same(slices.Concat(pages...), want)

		first, err := t.db.QueryIndex(t.Context(), store.Range{Partition: "i", Limit: limit})
		must(t.T, err)
		t.same(first.Items, wantKeys[:min(limit, 6)])
		t.same(t.indexed(store.Range{Partition: "i", Limit: limit}), wantKeys)
	}
}

func nextFollowsTheOrderRead(t table) {
	it := item("by key", "body")
	it.Index, it.Rev = store.Key{Partition: "i", Sort: "by index"}, "" // Damage has left it no revision.
	t.put(it)
	items, err := t.db.Query(t.Context(), store.Range{Partition: "p", Limit: 1})
	must(t.T, err)
	entries, err := t.db.QueryIndex(t.Context(), store.Range{Partition: "i", Limit: 1})
	must(t.T, err)
	items.More, entries.More = true, true // A back end may know that nothing follows.
	if items.Next() != "by key" || entries.Next() != "by index" {
		t.Errorf("the table goes on after %q, and the index after %q", items.Next(), entries.Next())
	}
	if items.More = false; items.Next() != "" {
		t.Errorf("the last page goes on after %q", items.Next())
	}
}

func pagesEndAtSize(t table) {
	const bodyBytes = 300 << 10
	var want []store.Item
	for i := range 9 {
		want = append(want, item(fmt.Sprint(i), strings.Repeat(fmt.Sprint(i), bodyBytes)))
	}
	t.put(want...)
	pages := t.pages(store.Range{Partition: "p", Limit: 100})
	for _, page := range pages {
		if (len(page)-1)*bodyBytes >= store.PageBytes {
			t.Errorf("a page went on past its size, to %d items", len(page))
		}
	}
	t.same(slices.Concat(pages...), want)

	got, err := t.db.Get(t.Context(), keysOf(want)...)
	must(t.T, err)
	t.same(got, want)
}

func indexFollows(t table) {
	at := func(it store.Item, sort string) store.Item {
		it.Index = store.Key{Partition: "i", Sort: sort}
		return it
	}
	entry := func(sort, place string) store.Item { return at(store.Item{Key: key(sort)}, place) }
	expect := func(want ...store.Item) {
		t.Helper()
		t.same(t.indexed(store.Range{Partition: "i"}), want)
	}

	t.put(at(item("a", "body"), "2"), at(item("b", "body"), "1"), item("c", "left out"))
	expect(entry("b", "1"), entry("a", "2"))
	t.put(at(item("b", "moved"), "3"))
	expect(entry("a", "2"), entry("b", "3"))
	t.put(item("a", "left"))
	expect(entry("b", "3"))
	must(t.T, t.db.Delete(t.Context(), key("b"), store.Any))
	expect()
	for _, place := range []string{"4", "5"} {
		must(t.T, t.db.Transact(t.Context(), store.Tx{Puts: []store.Put{{Item: at(item("n", "body"), place), If: store.Any}}}))
	}
	expect(entry("n", "5"))
	must(t.T, t.db.Transact(t.Context(), store.Tx{Deletes: []store.Key{key("n")}}))
	expect()
}

func (t table) fillPartitions() (keys []store.Key) {
	for i := range 20 {
		it := item(fmt.Sprint(i), "body")
		it.Key.Partition = fmt.Sprint("p", i%6)
		t.put(it)
		keys = append(keys, it.Key)
	}
	return keys
}

func (t table) scan(limit int, visit func(store.Item)) []store.Key {
	return keysOf(slices.Concat(t.follow(func(last store.Item) (store.Page, error) {
		page, err := t.db.Scan(t.Context(), last.Key, limit)
		if limit > 0 && len(page.Items) > limit {
			t.Errorf("a scan of %d gave %d", limit, len(page.Items))
		}
		for _, it := range page.Items {
			visit(it)
		}
		return page, err
	})...))
}

func scanListsAll(t table) {
	ignore := func(store.Item) {}
	if got := t.scan(5, ignore); len(got) != 0 {
		t.Fatalf("an empty table lists %q", got)
	}
	want := t.fillPartitions()
	order := t.scan(1000, ignore)
	if len(order) != len(want) || slices.ContainsFunc(want, func(k store.Key) bool { return !slices.Contains(order, k) }) {
		t.Fatalf("got %q, want %q in some order", order, want)
	}
	for _, limit := range []int{1, 3, 20} {
		if got := t.scan(limit, ignore); !slices.Equal(got, order) {
			t.Errorf("%d at a time: got %q, want %q", limit, got, order)
		}
	}
}

func scanAfterDeleted(t table) {
	want := t.fillPartitions()
	got := t.scan(3, func(it store.Item) { must(t.T, t.db.Delete(t.Context(), it.Key, store.Any)) })
	if left := t.scan(3, func(store.Item) {}); len(got) != len(want) || len(left) != 0 {
		t.Fatalf("saw %d of %d keys, and left %q", len(got), len(want), left)
	}
}

func marksAreHeld(t table) {
	history := func(marks ...string) store.History {
		answer, err := t.db.History(t.Context(), marks)
		must(t.T, err)
		return answer
	}
	empty := history()
	t.put(item("a", "1"))
	written := history(empty.Mark)
	if !empty.Held || !written.Held || !history(empty.Mark, written.Mark).Held {
		t.Errorf("the table does not hold its own marks %q and %q", empty.Mark, written.Mark)
	}
	for _, foreign := range []string{"none", ".0", written.Mark + "0"} {
		if history(written.Mark, foreign).Held {
			t.Errorf("the table holds the mark %q", foreign)
		}
	}
}
