package devices

import (
	"errors"
	"net/http"
	"strings"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// pairingPage asks what to call a new device, and then shows its code.
type pairingPage struct {
	Action, Back, Again string
	Name, Branch        string
	Branches            []string
	Off, Problem        string

	Code    *access.Code
	Expires ui.Moment
}

func (v Visit) pairingForm() (pairingPage, error) {
	again := ui.Address("/devices/add", "account", v.Who.Account)
	page := pairingPage{Action: v.Link("/devices/add", "back", again), Back: v.Link("/devices"), Again: v.Relative(again), Branch: v.Who.Branch}
	if v.Access.Signer == nil {
		page.Off = ui.Sentence(access.ErrPairingOff.Message)
	}
	branches, err := v.Shop().Branches(v.Ctx(), v.Who.Account)
	page.Branches = ui.FirstOf(branches, maxSuggestedBranches)
	return page, err
}

func (v Visit) PairingPage() error {
	page, err := v.pairingForm()
	if err == nil {
		ui.Render(v.Visit, templates, http.StatusOK, "pairing", "Add a device", page)
	}
	return err
}

// MakePairingCode answers with the code itself, since a redirect would put it in an address.
func (v Visit) MakePairingCode() error {
	page, err := v.pairingForm()
	if err != nil {
		return err
	}
	page.Name, page.Branch = v.R.PostFormValue("name"), strings.TrimSpace(v.R.PostFormValue("branch"))
	maker := v.Who
	maker.Branch = "" // An empty field means no branch, and not the token's own.
	var code access.Code
	if maker, err = maker.ActingFor("", page.Branch); err == nil {
		code, err = v.Access.NewCode(v.Ctx(), maker, page.Name)
	}
	status := http.StatusOK
	if refusal, refused := errors.AsType[*apierr.Error](err); refused {
		status, page.Problem = refusal.Status, ui.Sentence(refusal.Message)
	} else if err != nil {
		return err
	} else {
		page.Code, page.Expires = &code, v.MomentOf(code.ExpiresAt)
	}
	ui.Render(v.Visit, templates, status, "pairing", "Add a device", page)
	return nil
}
