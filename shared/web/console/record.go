package console

import (
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

// recordPage shows one record.
type recordPage struct {
	recordRow
	kindView
	Back    string
	Sent    string // Leads to all that its sender sent.
	Excerpt excerpt
	Related *tab // Leads to records of another kind that belong to it.
	// Lines has the first of a receipt's LineCount lines.
	Lines     []receiptLine
	LineCount int

	VoidedAt moment
	VoidLink string // Leads to the confirmation, if the visitor may void the record.
	// Confirm is set on the page that asks for that confirmation.
	Confirm *voidForm
	// Problem says why a void was not made.
	Problem string
}

// branch reads the branch. Naming the empty one is how a token that has a branch sees records that have none.
func (v *visit) branch() records.Branch {
	if v.params.Has("branch") {
		return records.Branch{Account: v.who.Account, Name: v.params.Get("branch")} // admit has checked it.
	}
	return records.Branch{Account: v.who.Account, Name: v.who.Branch}
}

// record reads the record that the address names.
func (v *visit) record() (kindView, listedRecord, error) {
	view, err := v.kind()
	if err != nil {
		return view, listedRecord{}, err
	}
	r, err := v.shop().Get(v.ctx(), v.branch(), view.Kind, v.params.Get("id"))
	if id := v.typed("id"); err != nil && id != v.params.Get("id") { // An id may have spaces round it, but a pasted one seldom means them.
		r, err = v.shop().Get(v.ctx(), v.branch(), view.Kind, id)
	}
	return view, listedRecord{r, v.branch().Name}, err
}

// recordLink leads to one of a record's pages, whose path follows that of its list.
func (v *visit) recordLink(view kindView, r listedRecord, path, back string) string {
	return v.branchLink(r.Branch, view.list+path, "kind", string(view.Kind), "id", r.LocalID, "back", back)
}

// describeRecord prepares a record's page. list is the address of the list that the visitor came from, or "".
func (v *visit) describeRecord(view kindView, r listedRecord, list string) (recordPage, error) {
	rows, err := v.recordRows(view, r)
	page := recordPage{
		recordRow: rows[0], kindView: view, Back: v.branchLink(r.Branch, view.list, "kind", string(view.Kind)),
		Excerpt: excerptOf(r.JSON, v.recordLink(view, r, "/record.json", list)),
	}
	page.Href = v.recordLink(view, r, "/record", list)
	page.Fields = slices.DeleteFunc(page.Fields, func(f recordField) bool { return f.ListOnly || r.JSON == nil })
	if r.Sender != "" {
		page.Sent = v.sentLink(v.who.Account, r.Sender)
	}
	if list != "" {
		page.Back = v.relative(list)
	}
	if r.Void != nil {
		page.VoidedAt = v.moment(r.Void.At)
	} else if r.JSON != nil && v.who.Manages() {
		page.VoidLink = v.recordLink(view, r, "/void", list)
	}
	if err == nil && view.addDetails != nil {
		err = view.addDetails(&page)
	}
	return page, err
}

func (v *visit) showRecord(status int, page recordPage) {
	render(v, status, "record", capitalize(page.Noun)+" "+page.LocalID, page)
}

func (v *visit) readRecordPage() (recordPage, error) {
	view, r, err := v.record()
	if err != nil {
		return recordPage{}, err
	}
	return v.describeRecord(view, r, v.back(""))
}

func (v *visit) recordPage() error {
	page, err := v.readRecordPage()
	if err == nil {
		v.showRecord(http.StatusOK, page)
	}
	return err
}

func (v *visit) wholeRecord() error {
	_, r, err := v.record()
	if err != nil {
		return err
	}
	if r.JSON == nil {
		return apierr.NotFound("record %q was erased", r.LocalID)
	}
	v.send(http.StatusOK, "application/json", r.JSON)
	return nil
}
