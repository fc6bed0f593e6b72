package console

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	rowsPerPage = 50
	monthLayout = "2006-01"
)

// typed reads a parameter that a person may have typed or pasted.
func (v *visit) typed(name string) string { return strings.TrimSpace(v.params.Get(name)) }

func (v *visit) page() paging.Request {
	return paging.Request{Limit: rowsPerPage, Cursor: v.params.Get("cursor")}
}

// period reads two dates as days in the viewer's zone. An empty date leaves that end open.
func (v *visit) period(from, to string) (period.Period, error) {
	return period.Parse(from, to, v.zone.String())
}

// eachPage calls read for every page of a list. read returns the next page's cursor.
func eachPage(read func(paging.Request) (next string, err error)) (err error) {
	req := paging.Request{Limit: paging.MaxLimit}
	for {
		if req.Cursor, err = read(req); err != nil || req.Cursor == "" {
			return err
		}
	}
}

// seq reads an event's number. An absent one is -1.
func (v *visit) seq(name string) (int, error) {
	text := v.typed(name)
	if text == "" {
		return -1, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > wire.MaxSeq {
		return 0, apierr.BadRequest("%.40q is not an event's number, which is from 0 to %d", text, wire.MaxSeq)
	}
	return n, nil
}

func (v *visit) run() (store.Run, error) {
	run := store.Run{Account: v.who.Account, ID: v.typed("id")}
	if !wire.ValidRunID(run.ID) {
		return run, apierr.NotFound("there is no run %.200q: an id is 1 to 128 letters, digits, dots, colons, hyphens and underscores", run.ID)
	}
	return run, nil
}

// choice is one value of a parameter that has few.
type choice struct{ value, label string }

// choose reads such a parameter, whose default is the first choice, and links to the others.
func (v *visit) choose(name string, choices ...choice) (string, []tab, error) {
	value, known := v.params.Get(name), false
	if value == "" {
		value = choices[0].value
	}
	tabs, values := make([]tab, len(choices)), make([]string, len(choices))
	for i, c := range choices {
		tabs[i], values[i] = tab{c.label, v.relink(name, c.value), c.value == value}, c.value
		known = known || c.value == value
	}
	if !known {
		return "", nil, apierr.BadRequest("%s %.40q is not one of: %s", name, value, strings.Trim(strings.Join(values, ", "), ", "))
	}
	return value, tabs, nil
}

// pageOf cuts the page that the address asks for out of a whole list. Its cursor is the number of rows to skip.
func pageOf[Row any](v *visit, rows []Row, size int) ([]Row, pager, error) {
	skip, err := strconv.Atoi(cmp.Or(v.params.Get("cursor"), "0"))
	if err != nil || skip < 0 {
		return nil, pager{}, paging.ErrCursor
	}
	if rows = rows[min(skip, len(rows)):]; len(rows) <= size {
		return rows, v.pager(""), nil
	}
	return rows[:size], v.pager(strconv.Itoa(skip + size)), nil
}
