package syncpage

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/outbox"
)

// pageRows bounds every list, so that a refresh costs the same however many
// rows are stuck.
const pageRows = 20

// listing is one page of a list. Next is the cursor of the page after, if any.
type listing[T any] struct {
	Items []T        `json:"items"`
	Next  outbox.Key `json:"next,omitempty"`
	More  bool       `json:"more,omitempty"` // Items were left out that no later page has.
}

func (p page) rows(r *http.Request) (list listing[rowView], err error) {
	after, err := number(r, "cursor")
	if err != nil {
		return list, err
	}
	state := outbox.State(r.FormValue("state"))
	switch state {
	case outbox.Pending, outbox.Stuck, outbox.Sent, outbox.Discarded:
	default:
		return list, fmt.Errorf("%w: no row has the state %q", errBadRequest, state)
	}
	rows, err := p.box.List(r.Context(), outbox.Filter{State: state, After: after, Limit: pageRows + 1})
	if len(rows) > pageRows {
		rows, list.Next = rows[:pageRows], rows[pageRows-1].Key
	}
	list.Items = p.viewRows(rows)
	return list, err
}

func (p page) runs(r *http.Request) (list listing[outbox.Run], err error) {
	before, err := number(r, "cursor")
	if err != nil {
		return list, err
	}
	list.Items, err = p.box.Runs(r.Context(), before, pageRows+1)
	if len(list.Items) > pageRows {
		list.Items, list.Next = list.Items[:pageRows], list.Items[pageRows-1].Key
	}
	return list, err
}

func (p page) run(r *http.Request) (outbox.Run, error) {
	return p.box.Run(r.Context(), r.FormValue("run"))
}

func (p page) trace(r *http.Request) (listing[rowView], error) {
	return p.pageByOffset(r, func(offset, limit int) ([]outbox.Row, error) {
		return p.box.Trace(r.Context(), r.FormValue("run"), offset, limit)
	})
}

func (p page) decided(r *http.Request) (listing[rowView], error) {
	return p.pageByOffset(r, func(offset, limit int) ([]outbox.Row, error) { return p.box.Decided(r.Context(), offset, limit) })
}

// pageByOffset answers with one page of a list whose cursor counts the rows before it.
func (p page) pageByOffset(r *http.Request, load func(offset, limit int) ([]outbox.Row, error)) (list listing[rowView], err error) {
	offset, err := number(r, "cursor")
	if err != nil {
		return list, err
	}
	rows, err := load(int(offset), pageRows+1)
	if len(rows) > pageRows {
		rows, list.Next = rows[:pageRows], offset+pageRows
	}
	list.Items = p.viewRows(rows)
	return list, err
}

// search has one page. If more rows match, the person types more of the id.
func (p page) search(r *http.Request) (list listing[rowView], err error) {
	rows, err := p.box.Search(r.Context(), strings.TrimSpace(r.FormValue("id")), pageRows+1)
	list.Items, list.More = p.viewRows(rows[:min(len(rows), pageRows)]), len(rows) > pageRows
	return list, err
}

func (p page) row(r *http.Request) (rowDetail, error) {
	key, err := number(r, "key")
	if err != nil {
		return rowDetail{}, err
	}
	row, err := p.box.Get(r.Context(), key)
	if err != nil {
		return rowDetail{}, err
	}
	history, err := p.box.History(r.Context(), key)
	return p.viewDetail(row, history), err
}

func number(r *http.Request, name string) (outbox.Key, error) {
	n, err := strconv.ParseUint(cmp.Or(r.FormValue(name), "0"), 10, 53) // What JavaScript holds exactly.
	if err != nil {
		return 0, fmt.Errorf("%w: %s %q is not a whole number", errBadRequest, name, r.FormValue(name))
	}
	return outbox.Key(n), nil
}
