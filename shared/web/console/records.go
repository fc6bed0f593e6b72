package console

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
)

// recordsPage lists the records of one kind.
type recordsPage struct {
	branchFrame
	kindView
	Heading, Action string
	Search          string
	Product         string    // Narrows a list of movements.
	Level           *stockRow // Of Product, in one branch.
	Order           string    // In words.
	Records         []recordRow
	Partial         bool
	CutShort        bool   // The search stopped at its bound before the page was full.
	Today           string // Links to today's records, from a list of all of them.
	Pager           pager
}

// recordRow is a record as pages show it. An erased or damaged one has no JSON, and its fields are empty.
type recordRow struct {
	listedRecord
	Href               string
	Occurred, Received moment
	Fields             []recordField
	Badge              badge
}

type badge struct{ Label, Class string }

func unreadBadge(f figure) badge {
	if f.Unread {
		return badge{"Too large to add", "waiting"}
	}
	return badge{}
}

func (v *visit) recordRows(view kindView, listed ...listedRecord) ([]recordRow, error) {
	rows := make([]recordRow, len(listed))
	for i, r := range listed {
		rows[i] = recordRow{listedRecord: r, Received: v.moment(r.Arrived)}
		if millis, err := decode.OccurredAt(r.JSON); err == nil {
			rows[i].Occurred = v.moment(time.UnixMilli(millis))
		}
	}
	return rows, view.describe(rows)
}

func (v *visit) declaredKinds() ([]string, error) {
	c, err := v.Catalog().Current(v.ctx())
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(c.KindNames(), func(name string) bool { return slices.Contains(catalog.BuiltInKinds, name) }), nil
}

// declaredRecordsPage is the start of the Records section. It opens the first declared kind, unless the address names one.
func (v *visit) declaredRecordsPage() error {
	if v.typed("kind") == "" {
		kinds, err := v.declaredKinds()
		if err != nil {
			return err
		}
		if len(kinds) == 0 {
			render(v, http.StatusOK, "nokinds", "Records", v.link(tillsPath))
			return nil
		}
		v.params.Set("kind", kinds[0])
	}
	return v.recordsPage()
}

// recordsForm reads what the page's form shows.
func (v *visit) recordsForm() (page recordsPage, err error) {
	if page.kindView, err = v.kind(); err != nil {
		return page, err
	}
	if page.Search = v.typed("id"); page.Kind == shop.Movement {
		page.Product = v.params.Get("product")
	}
	page.branchFrame, err = v.branchFrame()
	return page, err
}

// recordListOf selects a form's records. A search is of every day, since nobody knows the day of the record that they look for.
func (v *visit) recordListOf(form *recordsPage) (recordList, error) {
	list := recordList{kind: form.Kind, branches: form.shown(), filter: records.Filter{Shelf: form.Product}, search: form.Search}
	days, err := v.period(form.From, form.To)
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

func (v *visit) recordsPage() error {
	page, err := v.recordsForm()
	if err != nil {
		return err
	}
	page.Heading, page.Action = capitalize(v.section), v.relative(page.list)
	if page.list == tillsPath {
		page.Tabs = v.shopTabs(page.branchFrame, capitalize(page.Plural))
	} else if page.Tabs, err = v.kindTabs(page); err != nil {
		return err
	}
	return renderFiltered(v, "records", capitalize(page.Plural), &page, v.addRecords(&page))
}

func (v *visit) kindTabs(page recordsPage) (tabs []tab, err error) {
	kinds, err := v.declaredKinds()
	for _, kind := range kinds {
		tabs = append(tabs, tab{kind, v.branchLink(page.Branch, recordsPath, "kind", kind, "from", page.From, "to", page.To), kind == string(page.Kind)})
	}
	return tabs, err
}

func (v *visit) addRecords(page *recordsPage) error {
	list, err := v.recordListOf(page)
	if err != nil {
		return err
	}
	found, err := v.readRecords(list, v.page())
	if err != nil {
		return err
	}
	page.Partial, page.Pager, page.CutShort = found.partial, v.pager(found.nextCursor), found.nextCursor != "" && len(found.records) < rowsPerPage
	if found.nextCursor != "" && page.From+page.To+page.Search == "" {
		page.Today = v.relink("from", v.today())
	}
	if page.Records, err = v.recordRows(page.kindView, found.records...); err != nil {
		return err
	}
	for i := range page.Records {
		row := &page.Records[i]
		row.Href = v.recordLink(page.kindView, row.listedRecord, "/record", v.here())
		row.Fields = row.Fields[:min(len(row.Fields), maxListedFields)]
	}
	if len(page.Records) == 0 {
		return v.refuseUnknown(v.who.Account)
	}
	for column := range page.Records[0].Fields {
		alignPoints(page.Records, func(r *recordRow) *figure { return &r.Fields[column].Figure })
	}
	if page.Product != "" && !page.Several() {
		page.Level, err = v.stockOf(page.branchFrame, page.Product)
	}
	return err
}

func (v *visit) recordsCSV() error {
	form, err := v.recordsForm()
	if err != nil {
		return err
	}
	return v.sendRecords(form)
}

// sendRecords sends a form's records as a file, voided ones too.
func (v *visit) sendRecords(form recordsPage) error {
	list, err := v.recordListOf(&form)
	if err != nil {
		return err
	}
	when := periodName(form.From, form.To)
	if form.Search != "" {
		when = form.Search
	}
	file := v.branchFile(form.branchFrame, form.Plural+" "+form.Product, when)
	return v.sendCSV(file, func(w io.Writer) error {
		table := spreadsheet.NewWriter(w, slices.Concat(
			[]string{"branch", form.idHeading, "date", "time", "utc_offset"}, form.headings, []string{"voided", "voided_at", "voided_by", "void_reason"})...)
		return eachPage(func(req paging.Request) (string, error) {
			found, err := v.readRecords(list, req)
			if err != nil {
				return "", err
			}
			file.partial = file.partial || found.partial
			for _, r := range found.records {
				table.Row(slices.Concat(v.placeCells(r), form.cells(r.Record), v.voidCells(r.Void))...)
				file.partial = file.partial || r.Damaged
			}
			return found.nextCursor, table.Flush()
		})
	})
}

// placeCells says which record a row of a file is, and when it occurred.
func (v *visit) placeCells(r listedRecord) []spreadsheet.Cell {
	var date, clock, offset string
	if millis, err := decode.OccurredAt(r.JSON); err == nil { // An erased or damaged record has only its id.
		at := time.UnixMilli(millis).In(v.zone)
		date, clock, offset = at.Format(time.DateOnly), at.Format(time.TimeOnly), at.Format("UTC-07:00")
	}
	return []spreadsheet.Cell{spreadsheet.Text(r.Branch), spreadsheet.Text(r.LocalID), spreadsheet.Text(date), spreadsheet.Text(clock), spreadsheet.Text(offset)}
}

func (v *visit) voidCells(void *records.Void) []spreadsheet.Cell {
	if void == nil {
		return []spreadsheet.Cell{spreadsheet.Bool(false), "", "", ""}
	}
	var at string
	if !void.At.IsZero() {
		at = void.At.In(v.zone).Format(time.RFC3339)
	}
	return []spreadsheet.Cell{spreadsheet.Bool(true), spreadsheet.Text(at), spreadsheet.Text(void.By), spreadsheet.Text(void.Note)}
}
