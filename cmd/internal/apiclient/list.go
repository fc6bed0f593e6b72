package apiclient

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/request/paging"
)

// List is a paged route.
type List struct {
	Path  string
	Field string // The reply's member that holds the items.
	Query url.Values
}

// Page is one reply of a List. Items are as the service spelled them, so a
// newer service's fields pass through.
type Page struct {
	Items      []json.RawMessage
	NextCursor string
	Final      *bool    // Of a meter, and of the usage of all accounts.
	Overflow   bool     // Of a meter.
	Damaged    []string // Of runs: those whose summaries cannot be read. Of an export: what was left out.
	Percent    int      // Of an export of events: about how much has been read.
	Partial    bool     // Of figures: the service is still counting what it held before.
	Voided     []string // Of records: the local ids of those that the owner voided.
}

// Page reads the page at a cursor, or the first.
func (c *Client) Page(ctx context.Context, list List, cursor string) (Page, error) {
	query := url.Values{"cursor": {cursor}}
	maps.Copy(query, list.Query)
	body, err := c.Get(ctx, list.Path, query)
	if err != nil {
		return Page{}, err
	}
	var page Page
	var members map[string]json.RawMessage
	// A captive portal answers 200 too, which must not read as an empty list.
	if json.Unmarshal(body, &members) != nil || json.Unmarshal(members[list.Field], &page.Items) != nil {
		return Page{}, fmt.Errorf("GET %s: the reply has no list of %s, so this is not Counterfoil: %.200q", list.Path, list.Field, body)
	}
	_ = json.Unmarshal(members["nextCursor"], &page.NextCursor) // Each may be absent.
	_ = json.Unmarshal(members["damaged"], &page.Damaged)
	_ = json.Unmarshal(members["percent"], &page.Percent)
	_ = json.Unmarshal(members["final"], &page.Final)
	_ = json.Unmarshal(members["overflow"], &page.Overflow)
	_ = json.Unmarshal(members["partial"], &page.Partial)
	_ = json.Unmarshal(members["voided"], &page.Voided)
	return page, nil
}

// Pages yields a list's pages from a cursor on, and ends after an error.
func (c *Client) Pages(ctx context.Context, list List, cursor string) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		for {
			page, err := c.Page(ctx, list, cursor)
			if !yield(page, err) || page.NextCursor == "" {
				return
			}
			cursor = page.NextCursor
		}
	}
}

// Collect joins pages until the list ends, or until it has limit items if that
// is not 0. NextCursor is then that of the last page.
func (c *Client) Collect(ctx context.Context, list List, cursor string, limit int) (Page, error) {
	all := Page{Items: []json.RawMessage{}}
	query := url.Values{}
	maps.Copy(query, list.Query)
	list.Query = query
	for {
		size := paging.MaxLimit
		if limit > 0 {
			size = min(size, limit-len(all.Items))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := c.Page(ctx, list, cursor)
		if err != nil {
			return Page{}, err
		}
		cursor = page.NextCursor
		if all.Final == nil || *all.Final {
			all.Final = page.Final
		}
		all = Page{
			Items: append(all.Items, page.Items...), NextCursor: cursor, Final: all.Final, Partial: all.Partial || page.Partial,
			Overflow: all.Overflow || page.Overflow,
			Damaged:  append(all.Damaged, page.Damaged...), Voided: append(all.Voided, page.Voided...),
		}
		if cursor == "" || limit > 0 && len(all.Items) >= limit {
			return all, nil
		}
	}
}

// Decode reads each item as a T.
func Decode[T any](page Page) ([]T, error) {
	items := make([]T, len(page.Items))
	for i, raw := range page.Items {
		if err := json.Unmarshal(raw, &items[i]); err != nil {
			return nil, fmt.Errorf("read item %d of the reply: %w", i, err)
		}
	}
	return items, nil
}

// RunPath is the route of one run.
func RunPath(id string) string { return "/v1/runs/" + url.PathEscape(id) }

// Reply spells a page as its route does, on one line.
func (p Page) Reply(list List) []byte {
	reply := fmt.Appendf(nil, "{%q:[", list.Field)
	for i, item := range p.Items {
		if i > 0 {
			reply = append(reply, ',')
		}
		reply = append(reply, item...)
	}
	reply = append(reply, ']')
	if p.Final != nil {
		reply = fmt.Appendf(reply, `,"final":%t`, *p.Final)
	}
	if p.Overflow {
		reply = append(reply, `,"overflow":true`...)
	}
	if p.Partial {
		reply = append(reply, `,"partial":true`...)
	}
	if p.NextCursor != "" {
		cursor, _ := json.Marshal(p.NextCursor) // A string always encodes.
		reply = fmt.Appendf(reply, `,"nextCursor":%s`, cursor)
	}
	if len(p.Damaged) > 0 {
		damaged, _ := json.Marshal(p.Damaged)
		reply = fmt.Appendf(reply, `,"damaged":%s`, damaged)
	}
	return append(reply, "}\n"...)
}
