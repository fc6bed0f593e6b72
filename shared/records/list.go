package records

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
)

// maxRecordsExamined is how many records one page looks at before it is cut short.
const maxRecordsExamined = 2000

// Filter narrows a list of records, or adds to it. Empty fields narrow nothing.
type Filter struct {
	Since   time.Time      // Of arrival, included.
	Days    *period.Period // Of occurred_at.
	Shelf   string         // For a kind that has them: a movement's product.
	LocalID string
	Prefix  string // The start of the local id.
	Sender  string // The sub that sent it.

	Arrivals bool // Add received_at and received_by to each record's JSON.
}

// List is a page of records.
type List struct {
	Records    []Record
	Partial    bool // In a list by time: an upgrade may still be adding old records to it.
	NextCursor string
}

// order is one of the ways in which records are listed.
type order struct {
	name   string // Of its cursors.
	listed store.Range
	read   func(context.Context, store.Table, store.Range) iter.Seq2[[]store.Item, error]
	// find returns the key of the record that an item stands for, and the item's place in the list.
	find func(store.Item) (store.Key, string)
	// byTime is set if it goes by postings.
	byTime bool
}

// orderFor chooses the list that reads least. It goes by local id if the filter names
// one or its start, by occurred_at if it names days or a shelf, and otherwise by arrival.
func (s Store) orderFor(branch Branch, kind Kind, f Filter) order {
	rules := s.RulesOf(kind)
	switch {
	case f.LocalID != "" || f.Prefix != "":
		ids := store.Range{Partition: s.partition(branch, kind), From: store.Join(f.LocalID), To: store.Join(f.LocalID)}
		if f.LocalID == "" {
			ids.From, ids.To = store.Join(f.Prefix), store.Join(f.Prefix)+string(utf8.MaxRune)
		}
		return order{name: rules.Stored + "-by-id", listed: ids, read: store.Items, find: func(item store.Item) (store.Key, string) { return item.Key, item.Key.Sort }}
	case f.Shelf != "" || f.Days != nil && rules.Shelf == nil:
		postings := store.Range{Partition: s.postingPartition(branch, kind, f.Shelf)}
		if f.Days != nil { // A key is longer than its stamp, so the bare stamp sorts before every key that begins with it.
			postings.From, postings.To = timeStamp(f.Days.Start), timeStamp(f.Days.End)
		}
		return order{name: rules.Stored + "-by-time", listed: postings, read: store.Items, byTime: true, find: func(item store.Item) (store.Key, string) {
			id, _ := s.parsePostingKey(item.Key)
			return s.key(id), item.Key.Sort
		}}
	}
	arrivals := s.byArrival(branch, kind)
	arrivals.From += stamp(f.Since.UnixMicro())
	return order{name: rules.Stored, listed: arrivals, read: store.Entries, find: func(item store.Item) (store.Key, string) { return item.Key, item.Index.Sort }}
}

func (f Filter) check() error {
	if !f.Since.IsZero() && (f.Days != nil || f.Shelf != "") {
		return apierr.BadRequest("since selects by arrival, and cannot be combined with from, to or product_id")
	}
	for _, id := range []string{f.LocalID, f.Prefix, f.Shelf} {
		if id != "" && !ValidID(id) {
			return apierr.BadRequest("local_id, prefix and product_id are text of at most %d characters", decode.MaxKeyChars)
		}
	}
	return nil
}

// takes applies the whole filter. A damaged record passes on its time, so that it is not hidden.
func (f Filter) takes(rules Rules, r Record) bool {
	if !strings.HasPrefix(r.LocalID, f.Prefix) || r.Arrived.Before(f.Since) || f.Sender != "" && r.Sender != f.Sender && !r.Damaged {
		return false
	}
	if f.Days == nil && f.Shelf == "" || r.Damaged {
		return true
	}
	occurred, err := decode.OccurredAt(r.JSON) // An erased record has no time.
	return err == nil && (f.Days == nil || f.Days.Holds(time.UnixMilli(occurred))) && (f.Shelf == "" || rules.Shelf(r.JSON) == f.Shelf)
}

// List returns a page of a branch's records of one kind, voided ones too.
func (s Store) List(ctx context.Context, branch Branch, kind Kind, filter Filter, req paging.Request) (list List, err error) {
	by := s.orderFor(branch, kind, filter)
	page, err := paging.Start[Record](by.name, req)
	if err = cmp.Or(filter.check(), err); err != nil {
		return list, err
	}
	if by.byTime {
		c, err := s.Catalog().Recent(ctx, 0)
		if err != nil {
			return list, err
		}
		list.Partial = c.Upgrading
	}
	l := lister{Store: s, order: by, filter: filter, rules: s.RulesOf(kind), page: page}
	by.listed.Limit = page.Limit + 1
	for items, err := range by.read(ctx, s.Table, by.listed.After(page.After)) {
		for some := range slices.Chunk(items, recordsPerRead) {
			if err == nil && page.NextCursor == "" {
				err = l.add(ctx, some)
			}
		}
		if err != nil {
			return list, fmt.Errorf("list the records of branch %q: %w", branch.Name, err)
		}
		if page.NextCursor != "" {
			break
		}
	}
	list.Records, list.NextCursor = page.Items, page.NextCursor
	return list, nil
}

// lister fills one page.
type lister struct {
	Store
	order    order
	filter   Filter
	rules    Rules
	page     *paging.Page[Record]
	examined int
}

// add adds the records that some items of the list stand for, until the page is cut.
func (l *lister) add(ctx context.Context, listed []store.Item) error {
	var keys []store.Key
	positions := map[store.Key]string{}
	for _, item := range listed {
		if key, position := l.order.find(item); positions[key] == "" {
			keys, positions[key] = append(keys, key), position
		}
	}
	items, err := l.Table.Get(ctx, keys...)
	for _, item := range items {
		if item.Index == (store.Key{}) {
			continue // An awaited record is in no list.
		}
		r := l.open(ctx, item)
		r.showArrival = l.filter.Arrivals
		if l.filter.takes(l.rules, r) && !l.page.Add(r, positions[item.Key]) {
			break
		}
		if l.examined++; l.examined == maxRecordsExamined {
			l.page.CutAt(positions[item.Key])
			break
		}
	}
	return err
}
