package records

import (
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// recordsPage lists the records of one kind.
type recordsPage struct {
	ui.BranchFrame
	kindView
	Heading, Action string
	Search          string
	Product         string      // Narrows a list of movements.
	Level           *stockLevel // Of Product, in one branch.
	Order           string      // In words.
	Records         []recordRow
	Partial         bool
	CutShort        bool   // The search stopped at its bound before the page was full.
	Today           string // Links to today's records, from a list of all of them.
	Pager           ui.Pager
}

// recordRow is a record as pages show it. An erased or damaged one has no JSON, and its fields are empty.
type recordRow struct {
	listedRecord
	Href               string
	Occurred, Received ui.Moment
	Fields             []recordField
	Badge              badge
}

type badge struct{ Label, Class string }

func unreadBadge(f ui.Figure) badge {
	if f.Unread {
		return badge{"Too large to add", "waiting"}
	}
	return badge{}
}

func (v Visit) recordRows(view kindView, listed ...listedRecord) ([]recordRow, error) {
	rows := make([]recordRow, len(listed))
	for i, r := range listed {
		rows[i] = recordRow{listedRecord: r, Received: v.Moment(r.Arrived)}
		if millis, err := decode.OccurredAt(r.JSON); err == nil {
			rows[i].Occurred = v.Moment(time.UnixMilli(millis))
		}
	}
	return rows, view.describe(rows)
}

func (v Visit) declaredKinds() ([]string, error) {
	c, err := v.Catalog().Current(v.Ctx())
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(c.KindNames(), func(name string) bool { return slices.Contains(catalog.BuiltInKinds, name) }), nil
}

// DeclaredRecordsPage is the start of the Records section. It opens the first declared kind, unless the address names one.
func (v Visit) DeclaredRecordsPage() error {
	if v.Typed("kind") == "" {
		kinds, err := v.declaredKinds()
		if err != nil {
			return err
		}
		if len(kinds) == 0 {
			ui.Render(v.Visit, templates, http.StatusOK, "nokinds", "Records", v.Link(ui.TillsPath))
			return nil
		}
		v.Params.Set("kind", kinds[0])
	}
	return v.RecordsPage()
}

// recordsForm reads what the page's form shows.
func (v Visit) recordsForm() (page recordsPage, err error) {
	if page.kindView, err = v.kind(); err != nil {
		return page, err
	}
	if page.Search = v.Typed("id"); page.Kind == shop.Movement {
		page.Product = v.Params.Get("product")
	}
	page.BranchFrame, err = v.BranchFrame()
	return page, err
}

// recordListOf selects a form's records. A search is of every day, since nobody knows the day of the record that they look for.
func (v Visit) recordListOf(form *recordsPage) (recordList, error) {
	list := recordList{kind: form.Kind, branches: form.Shown(), filter: records.Filter{Shelf: form.Product}, search: form.Search}
	days, err := v.Period(form.From, form.To)
	switch hasDates := form.From+form.To != ""; {
	case form.Search != "":
		form.Order = "Of every day, by id."
		return list, err
	case form.Product != "" || hasDates && form.Kind != shop.Movement:
		form.Order = "Earliest first, by the devices’ clocks."
	default:
		form.Order = "In order of arrival, earliest first."
	}
	if form.From+form.To != "" {
		list.filter.Days = &days
	}
	return list, err
}

func (v Visit) RecordsPage() error {
	page, err := v.recordsForm()
	if err != nil {
		return err
	}
	page.Heading, page.Action = ui.Capitalize(v.Section), v.Relative(page.list)
	if page.list == ui.TillsPath {
		page.Tabs = v.ShopTabs(page.BranchFrame, ui.Capitalize(page.Plural))
	} else if page.Tabs, err = v.kindTabs(page); err != nil {
		return err
	}
	return ui.RenderFiltered(v.Visit, templates, "records", ui.Capitalize(page.Plural), &page, v.addRecords(&page))
}

func (v Visit) kindTabs(page recordsPage) (tabs []ui.Tab, err error) {
	kinds, err := v.declaredKinds()
	for _, kind := range kinds {
		tabs = append(tabs, ui.Tab{Label: kind, Href: v.BranchLink(page.Branch, ui.RecordsPath, "kind", kind, "from", page.From, "to", page.To), Current: kind == string(page.Kind)})
	}
	return tabs, err
}

func (v Visit) addRecords(page *recordsPage) error {
	list, err := v.recordListOf(page)
	if err != nil {
		return err
	}
	found, err := v.readRecords(list, v.PageRequest())
	if err != nil {
		return err
	}
	page.Partial, page.Pager, page.CutShort = found.partial, v.Pager(found.nextCursor), found.nextCursor != "" && len(found.records) < ui.RowsPerPage
	if found.nextCursor != "" && page.From+page.To+page.Search == "" {
		page.Today = v.Relink("from", v.Today())
	}
	if page.Records, err = v.recordRows(page.kindView, found.records...); err != nil {
		return err
	}
	for i := range page.Records {
		row := &page.Records[i]
		row.Href = v.recordLink(page.kindView, row.listedRecord, "/record", v.Here())
		row.Fields = ui.FirstOf(row.Fields, maxListedFields)
	}
	if len(page.Records) == 0 {
		return v.RefuseUnknown(v.Who.Account)
	}
	for column := range page.Records[0].Fields {
		ui.AlignPoints(page.Records, func(r *recordRow) *ui.Figure { return &r.Fields[column].Figure })
	}
	if page.Product != "" && !page.Several() {
		page.Level, err = v.stockOf(page.BranchFrame, page.Product)
	}
	return err
}

func (v Visit) RecordsCSV() error {
	form, err := v.recordsForm()
	if err != nil {
		return err
	}
	return v.sendRecords(form)
}

// sendRecords sends a form's records as a file, voided ones too.
func (v Visit) sendRecords(form recordsPage) error {
	list, err := v.recordListOf(&form)
	if err != nil {
		return err
	}
	when := ui.PeriodName(form.From, form.To)
	if form.Search != "" {
		when = form.Search
	}
	file := v.BranchFile(form.BranchFrame, form.Plural+" "+form.Product, when)
	return v.SendCSV(file, func(w io.Writer) error {
		table := spreadsheet.NewWriter(w, slices.Concat(
			[]string{"branch", form.idHeading, "date", "time", "utc_offset"}, form.headings, []string{"voided", "voided_at", "voided_by", "void_reason"})...)
		return ui.EachPage(func(req paging.Request) (string, error) {
			found, err := v.readRecords(list, req)
			if err != nil {
				return "", err
			}
			file.Partial = file.Partial || found.partial
			for _, r := range found.records {
				table.Row(slices.Concat(v.placeCells(r), form.cells(r.Record), v.voidCells(r.Void))...)
				file.Partial = file.Partial || r.Damaged
			}
			return found.nextCursor, table.Flush()
		})
	})
}

// placeCells says which record a row of a file is, and when it occurred.
func (v Visit) placeCells(r listedRecord) []spreadsheet.Cell {
	var date, clock, offset string
	if millis, err := decode.OccurredAt(r.JSON); err == nil { // An erased or damaged record has only its id.
		at := time.UnixMilli(millis).In(v.Zone)
		date, clock, offset = at.Format(time.DateOnly), at.Format(time.TimeOnly), at.Format("UTC-07:00")
	}
	return []spreadsheet.Cell{spreadsheet.Text(r.Branch), spreadsheet.Text(r.LocalID), spreadsheet.Text(date), spreadsheet.Text(clock), spreadsheet.Text(offset)}
}

func (v Visit) voidCells(void *records.Void) []spreadsheet.Cell {
	if void == nil {
		return []spreadsheet.Cell{spreadsheet.Bool(false), "", "", ""}
	}
	var at string
	if !void.At.IsZero() {
		at = void.At.In(v.Zone).Format(time.RFC3339)
	}
	return []spreadsheet.Cell{spreadsheet.Bool(true), spreadsheet.Text(at), spreadsheet.Text(void.By), spreadsheet.Text(void.Note)}
}
