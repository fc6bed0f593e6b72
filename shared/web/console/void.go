package console

import (
	"fmt"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/records"
)

// voidPage asks for a reason and a confirmation, under the record's facts.
func (v *visit) voidPage() error {
	page, err := v.readRecordPage()
	if err != nil {
		return err
	}
	if page.VoidLink != "" {
		page.Confirm = v.voidForm(page)
	}
	v.showRecord(http.StatusOK, page)
	return nil
}

type voidForm struct{ Action, Note string }

func (v *visit) voidForm(page recordPage) *voidForm {
	return &voidForm{Action: v.recordLink(page.kindView, page.listedRecord, "/void", v.here()), Note: v.note()}
}

// listBehindForm is the address of the list that the confirmation page leads back to, or "".
func (v *visit) listBehindForm() string {
	_, query, _ := v.ownPage(v.params.Get("back"))
	return v.ownAddress(query.Get("back"), "")
}

func (v *visit) void() error {
	view, r, err := v.record()
	if err != nil {
		return err
	}
	mine := records.Void{By: v.who.Name(), Note: v.note()}
	if mine.Note != "" {
		if r.Record, _, err = v.shop().VoidRecord(v.ctx(), v.branch(), view.Kind, r.LocalID, mine); err != nil {
			return err
		}
	}
	page, err := v.describeRecord(view, r, v.listBehindForm())
	switch {
	case err != nil:
		return err
	case r.JSON == nil:
		page.Problem = "Nothing was voided, because this record cannot be read or was erased."
		v.showRecord(http.StatusConflict, page)
	case r.Void == nil:
		page.Problem, page.Confirm = "Nothing was voided. Give a reason that is more than spaces.", v.voidForm(page)
		v.showRecord(http.StatusBadRequest, page)
	case r.Void.By != mine.By || r.Void.Note != mine.Note:
		page.Problem = fmt.Sprintf("This %s had already been voided, and that void stands. Your reason was not recorded: %s", page.Noun, mine.Note)
		v.showRecord(http.StatusConflict, page)
	default: // The void is this one, or the same one from a form that was sent twice.
		v.redirect(page.Href)
	}
	return nil
}
