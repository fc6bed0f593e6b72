package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

// pairingPage asks what to call a new device, and then shows its code.
type pairingPage struct {
	Action, Back, Again string
	Name, Branch        string
	Branches            []string
	Off, Problem        string

	Code    *access.Code
	Expires moment
}

func (v *visit) pairingForm() (pairingPage, error) {
	again := address("/devices/add", "account", v.who.Account)
	page := pairingPage{Action: v.link("/devices/add", "back", again), Back: v.link("/devices"), Again: v.relative(again), Branch: v.who.Branch}
	if v.access.Signer == nil {
		page.Off = sentence(access.ErrPairingOff.Message)
	}
	branches, err := v.shop().Branches(v.ctx(), v.who.Account)
	page.Branches = firstOf(branches, maxSuggestedBranches)
	return page, err
}

func (v *visit) pairingPage() error {
	page, err := v.pairingForm()
	if err == nil {
		render(v, http.StatusOK, "pairing", "Add a device", page)
	}
	return err
}

// makePairingCode answers with the code itself, since a redirect would put it in an address.
func (v *visit) makePairingCode() error {
	page, err := v.pairingForm()
	if err != nil {
		return err
	}
	page.Name, page.Branch = v.r.PostFormValue("name"), strings.TrimSpace(v.r.PostFormValue("branch"))
	maker := v.who
	maker.Branch = "" // An empty field means no branch, and not the token's own.
	var code access.Code
	if maker, err = maker.ActingFor("", page.Branch); err == nil {
		code, err = v.access.NewCode(v.ctx(), maker, page.Name)
	}
	status := http.StatusOK
	if refusal, refused := errors.AsType[*apierr.Error](err); refused {
		status, page.Problem = refusal.Status, sentence(refusal.Message)
	} else if err != nil {
		return err
	} else {
		page.Code, page.Expires = &code, v.momentOf(code.ExpiresAt)
	}
	render(v, status, "pairing", "Add a device", page)
	return nil
}
