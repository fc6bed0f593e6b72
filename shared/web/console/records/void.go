package records

import (
	"fmt"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/records"
)

// VoidPage asks for a reason and a confirmation, under the record's facts.
func (v Visit) VoidPage() error {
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

func (v Visit) voidForm(page recordPage) *voidForm {
	return &voidForm{Action: v.recordLink(page.kindView, page.listedRecord, "/void", v.Here()), Note: v.Note()}
}

// listBehindForm is the address of the list that the confirmation page leads back to, or "".
func (v Visit) listBehindForm() string {
	_, query, _ := v.OwnPage(v.Params.Get("back"))
	return v.OwnAddress(query.Get("back"), "")
}

func (v Visit) Void() error {
	view, r, err := v.record()
	if err != nil {
		return err
	}
	mine := records.Void{By: v.Who.Name(), Note: v.Note()}
	if mine.Note != "" {
		if r.Record, _, err = v.Shop().VoidRecord(v.Ctx(), v.branch(), view.Kind, r.LocalID, mine); err != nil {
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
		v.Redirect(page.Href)
	}
	return nil
}
