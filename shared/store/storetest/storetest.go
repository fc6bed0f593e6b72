// Package storetest is the one conformance suite that every back end passes.
package storetest

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/counterfoil/counterfoil/shared/store"
)

const racers = 12

// Table tests a store.Table. Each call of open returns a new, empty one. Its
// index must not lag, which holds for every back end that runs on one machine.
func Table(t *testing.T, open func(*testing.T) store.Table) {
	for _, c := range []struct {
		name string
		test func(table)
	}{
		{"GetKeepsTheOrderAskedAndSkipsTheAbsent", getKeepsOrder},
		{"BodiesAndOddKeysComeBackUnchanged", bodiesComeBack},
		{"CallersShareNoMemoryWithTheTable", noSharedMemory},
		{"RangesIncludeBothBoundsInByteOrder", ranges},
		{"PagesEndAtTheLimit", pagesEndAtLimit},
		{"PagesEndAtTheirSize", pagesEndAtSize},
		{"NextPageFollowsTheOrderThatWasRead", nextFollowsTheOrderRead},
		{"IndexFollowsEveryWrite", indexFollows},
		{"ScanListsEveryKeyOnce", scanListsAll},
		{"ScanGoesOnAfterADeletedKey", scanAfterDeleted},
		{"PutObeysItsCondition", putConditions},
		{"RepeatedPutIsSuccess", repeatedPut},
		{"DeleteObeysItsCondition", deleteConditions},
		{"CountsAddUp", countsAddUp},
		{"CounterIsReplacedOnlyIfNothingWasAdded", counterConditions},
		{"TransactionIsAllOrNothing", allOrNothing},
		{"RepeatedTransactionAddsNothing", repeatedTransaction},
		{"WritesOverALimitAreRefusedWhole", limits},
		{"CancelledCallsFail", cancelled},
		{"RacingPutsHaveOneWinner", racingPuts},
		{"RacingTransactionsCountOnce", racingTransactions},
		{"MarksAreHeldByTheTableThatGaveThem", marksAreHeld},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(table{t, open(t)}) })
	}
}

// table is a store.Table with the test that uses it.
type table struct {
	*testing.T
	db store.Table
}

func key(sort string) store.Key { return store.Key{Partition: "p", Sort: sort} }

func item(sort, body string) store.Item {
	return store.Item{Key: key(sort), Rev: store.NewRev(), Body: []byte(body)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func race(run func(racer int)) {
	var all sync.WaitGroup
	for racer := range racers {
		all.Go(func() { run(racer) })
	}
	all.Wait()
}

func (t table) put(items ...store.Item) {
	t.Helper()
	for _, item := range items {
		must(t.T, t.db.Put(t.Context(), store.Put{Item: item, If: store.Any}))
	}
}

func (t table) stale(what string, err error) {
	t.Helper()
	if !errors.Is(err, store.ErrStale) {
		t.Fatalf("%s: got %v, want ErrStale", what, err)
	}
}

func (t table) same(got, want []store.Item) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d items, want %d: %.40q", len(got), len(want), keysOf(got))
	}
	for i, a := range got {
		b := want[i]
		if a.Key != b.Key || a.Index != b.Index || a.Rev != b.Rev || !bytes.Equal(a.Body, b.Body) || !maps.Equal(a.Counts, b.Counts) {
			t.Fatalf("item %d is %q %q %q %.40q %v,\nwant %q %q %q %.40q %v",
				i, a.Key, a.Index, a.Rev, a.Body, a.Counts, b.Key, b.Index, b.Rev, b.Body, b.Counts)
		}
	}
}

// holds compares all of partition p.
func (t table) holds(want ...store.Item) {
	t.Helper()
	t.same(slices.Concat(t.pages(store.Range{Partition: "p"})...), want)
}

func (t table) pages(r store.Range) [][]store.Item {
	t.Helper()
	return t.follow(func(last store.Item) (store.Page, error) { return t.db.Query(t.Context(), r.After(last.Key.Sort)) })
}

func (t table) indexed(r store.Range) []store.Item {
	t.Helper()
	return slices.Concat(t.follow(func(last store.Item) (store.Page, error) {
		return t.db.QueryIndex(t.Context(), r.After(last.Index.Sort))
	})...)
}

// follow reads page after page, as a caller must.
func (t table) follow(next func(last store.Item) (store.Page, error)) (pages [][]store.Item) {
	t.Helper()
	var last store.Item
	for range 1000 {
		page, err := next(last)
		must(t.T, err)
		pages = append(pages, page.Items)
		if !page.More {
			return pages
		}
		if len(page.Items) == 0 {
			t.Fatal("an empty page has More set")
		}
		last = page.Items[len(page.Items)-1]
	}
	t.Fatal("the pages never end")
	return nil
}

func keysOf(items []store.Item) (keys []store.Key) {
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}
