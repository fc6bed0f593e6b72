package ui

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
)

// RowsPerPage is the length of a page of most lists.
const RowsPerPage = 50

// Typed reads a parameter that a person may have typed or pasted.
func (v *Visit) Typed(name string) string { return strings.TrimSpace(v.Params.Get(name)) }

func (v *Visit) PageRequest() paging.Request {
	return paging.Request{Limit: RowsPerPage, Cursor: v.Params.Get("cursor")}
}

// Period reads two dates as days in the viewer's zone. An empty date leaves that end open.
func (v *Visit) Period(from, to string) (period.Period, error) {
	return period.Parse(from, to, v.Zone.String())
}

// EachPage calls read for every page of a list. read returns the next page's cursor.
func EachPage(read func(paging.Request) (next string, err error)) (err error) {
	req := paging.Request{Limit: paging.MaxLimit}
	for {
		if req.Cursor, err = read(req); err != nil || req.Cursor == "" {
			return err
		}
	}
}

// Choice is one value of a parameter that has few.
type Choice struct{ Value, Label string }

// Choose reads such a parameter, whose default is the first choice, and links to the others.
func (v *Visit) Choose(name string, choices ...Choice) (string, []Tab, error) {
	value, known := v.Params.Get(name), false
	if value == "" {
		value = choices[0].Value
	}
	tabs, values := make([]Tab, len(choices)), make([]string, len(choices))
	for i, c := range choices {
		tabs[i], values[i] = Tab{c.Label, v.Relink(name, c.Value), c.Value == value}, c.Value
		known = known || c.Value == value
	}
	if !known {
		return "", nil, apierr.BadRequest("%s %.40q is not one of: %s", name, value, strings.Trim(strings.Join(values, ", "), ", "))
	}
	return value, tabs, nil
}

// PageOf cuts the page that the address asks for out of a whole list. Its cursor is the number of rows to skip.
func PageOf[Row any](v *Visit, rows []Row, size int) ([]Row, Pager, error) {
	skip, err := strconv.Atoi(cmp.Or(v.Params.Get("cursor"), "0"))
	if err != nil || skip < 0 {
		return nil, Pager{}, paging.ErrCursor
	}
	if rows = rows[min(skip, len(rows)):]; len(rows) <= size {
		return rows, v.Pager(""), nil
	}
	return rows[:size], v.Pager(strconv.Itoa(skip + size)), nil
}

// FirstOf returns at most the first n items.
func FirstOf[T any](items []T, n int) []T { return items[:min(n, len(items))] }
