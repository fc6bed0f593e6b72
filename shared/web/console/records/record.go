package records

import (
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// recordPage shows one record.
type recordPage struct {
	recordRow
	kindView
	Back    string
	Sent    string // Leads to all that its sender sent.
	Excerpt ui.Excerpt
	Related *ui.Tab // Leads to records of another kind that belong to it.
	// Lines has the first of a receipt's LineCount lines.
	Lines     []receiptLine
	LineCount int

	VoidedAt ui.Moment
	VoidLink string // Leads to the confirmation, if the visitor may void the record.
	// Confirm is set on the page that asks for that confirmation.
	Confirm *voidForm
	// Problem says why a void was not made.
	Problem string
}

// branch reads the branch. Naming the empty one is how a token that has a branch sees records that have none.
func (v Visit) branch() records.Branch {
	if v.Params.Has("branch") {
		return records.Branch{Account: v.Who.Account, Name: v.Params.Get("branch")} // admit has checked it.
	}
	return records.Branch{Account: v.Who.Account, Name: v.Who.Branch}
}

// record reads the record that the address names.
func (v Visit) record() (kindView, listedRecord, error) {
	view, err := v.kind()
	if err != nil {
		return view, listedRecord{}, err
	}
	r, err := v.Shop().Get(v.Ctx(), v.branch(), view.Kind, v.Params.Get("id"))
	if id := v.Typed("id"); err != nil && id != v.Params.Get("id") { // An id may have spaces round it, but a pasted one seldom means them.
		r, err = v.Shop().Get(v.Ctx(), v.branch(), view.Kind, id)
	}
	return view, listedRecord{r, v.branch().Name}, err
}

// recordLink leads to one of a record's pages, whose path follows that of its list.
func (v Visit) recordLink(view kindView, r listedRecord, path, back string) string {
	return v.BranchLink(r.Branch, view.list+path, "kind", string(view.Kind), "id", r.LocalID, "back", back)
}

// describeRecord prepares a record's page. list is the address of the list that the visitor came from, or "".
func (v Visit) describeRecord(view kindView, r listedRecord, list string) (recordPage, error) {
	rows, err := v.recordRows(view, r)
	page := recordPage{
		recordRow: rows[0], kindView: view, Back: v.BranchLink(r.Branch, view.list, "kind", string(view.Kind)),
		Excerpt: ui.ExcerptOf(r.JSON, v.recordLink(view, r, "/record.json", list)),
	}
	page.Href = v.recordLink(view, r, "/record", list)
	page.Fields = slices.DeleteFunc(page.Fields, func(f recordField) bool { return f.ListOnly || r.JSON == nil })
	if r.Sender != "" {
		page.Sent = v.SentLink(v.Who.Account, r.Sender)
	}
	if list != "" {
		page.Back = v.Relative(list)
	}
	if r.Void != nil {
		page.VoidedAt = v.Moment(r.Void.At)
	} else if r.JSON != nil && v.Who.Manages() {
		page.VoidLink = v.recordLink(view, r, "/void", list)
	}
	if err == nil && view.addDetails != nil {
		err = view.addDetails(&page)
	}
	return page, err
}

func (v Visit) showRecord(status int, page recordPage) {
	ui.Render(v.Visit, templates, status, "record", ui.Capitalize(page.Noun)+" "+page.LocalID, page)
}

func (v Visit) readRecordPage() (recordPage, error) {
	view, r, err := v.record()
	if err != nil {
		return recordPage{}, err
	}
	return v.describeRecord(view, r, v.Back(""))
}

func (v Visit) RecordPage() error {
	page, err := v.readRecordPage()
	if err == nil {
		v.showRecord(http.StatusOK, page)
	}
	return err
}

func (v Visit) WholeRecord() error {
	_, r, err := v.record()
	if err != nil {
		return err
	}
	if r.JSON == nil {
		return apierr.NotFound("record %q was erased", r.LocalID)
	}
	v.Send(http.StatusOK, "application/json", r.JSON)
	return nil
}
