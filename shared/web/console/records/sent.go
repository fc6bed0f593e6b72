package records

import (
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// maxListsSearched is how many lists, each of one branch and kind, one page looks through.
const maxListsSearched = 200

// sinceLayouts are how a browser's field, or a person, gives a time in the viewer's zone.
var sinceLayouts = []string{"2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateTime, time.DateOnly}

// sentPage lists all that one sub has sent, of every branch and kind.
type sentPage struct {
	Subject, Since string
	Back, Block    string
	Lists          []sentList
	CutShort       bool // The search stopped at its bound before the page was full.
	Pager          ui.Pager
}

type sentList struct {
	kindView
	Branch  string
	Records []recordRow
}

func (v Visit) SentPage() error {
	page := sentPage{Subject: access.Subject(v.Params.Get("sub")), Since: v.Typed("since"), Back: v.Link("/devices")}
	if page.Subject == "" {
		return apierr.BadRequest("the address names no sub")
	}
	if v.Who.Manages() {
		page.Block = v.Action("/blocks/add", "sub", page.Subject)
	}
	err := v.addSent(&page)
	v.Section = "devices" // Each kind's view has named its own.
	return ui.RenderFiltered(v.Visit, templates, "sent", "Sent by "+page.Subject, &page, err)
}

func (v Visit) since(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range sinceLayouts {
		if t, err := time.ParseInLocation(layout, text, v.Zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, apierr.BadRequest("%.40q is not a time such as 2026-03-01 09:30", text)
}

// addSent goes through the lists by branch and kind. Its cursor names a list, and the place in it.
func (v Visit) addSent(page *sentPage) error {
	since, err := v.since(page.Since)
	if err != nil {
		return err
	}
	branches, err := v.Shop().Branches(v.Ctx(), v.Who.Account)
	if err != nil {
		return err
	}
	c, err := v.Catalog().Current(v.Ctx())
	if err != nil {
		return err
	}
	var lists []string
	for _, branch := range branches {
		for _, kind := range c.KindNames() {
			lists = append(lists, store.Join(branch, kind))
		}
	}
	start, cursor, _ := strings.Cut(v.Params.Get("cursor"), "||")
	if start != "" {
		first := slices.Index(lists, start)
		if first < 0 {
			return paging.ErrCursor
		}
		lists = lists[first:]
	}
	room, next := ui.RowsPerPage, ""
	for i, list := range lists {
		if room == 0 || i == maxListsSearched {
			next = list
			break
		}
		names := store.Split(list)
		found, err := v.Shop().List(v.Ctx(), records.Branch{Account: v.Who.Account, Name: names[0]}, records.Kind(names[1]),
			records.Filter{Since: since, Sender: page.Subject}, paging.Request{Limit: room, Cursor: cursor})
		if err == nil {
			err = v.addSentList(page, names[0], names[1], found.Records)
		}
		if err != nil {
			return err
		}
		if room, cursor = room-len(found.Records), ""; found.NextCursor != "" {
			next = list + "||" + found.NextCursor
			break
		}
	}
	page.Pager, page.CutShort = v.Pager(next), next != "" && room > 0
	return nil
}

func (v Visit) addSentList(page *sentPage, branch, kind string, found []records.Record) error {
	if len(found) == 0 {
		return nil
	}
	view, err := v.viewOf(kind)
	if err != nil {
		return err
	}
	listed := make([]listedRecord, len(found))
	for i, r := range found {
		listed[i] = listedRecord{r, branch}
	}
	rows, err := v.recordRows(view, listed...)
	for i := range rows {
		rows[i].Href = v.recordLink(view, listed[i], "/record", v.Here())
		rows[i].Fields = ui.FirstOf(rows[i].Fields, maxListedFields)
	}
	page.Lists = append(page.Lists, sentList{view, branch, rows})
	return err
}
