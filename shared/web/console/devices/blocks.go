package devices

import (
	"errors"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// blockRow is one block as pages show it.
type blockRow struct {
	access.Block
	When    ui.Moment
	Devices []devices.Device // Some of those that report with its sub.
	Sent    string
	// LiftAction and FormKey are set for those who may lift it.
	LiftAction, FormKey string
}

// blockRows reads the blocks of the account that is being looked at.
func (v Visit) blockRows(fleet []devices.Device) ([]blockRow, error) {
	list, err := v.Access.List(v.Ctx(), v.Who.Account)
	rows := make([]blockRow, len(list.Blocks))
	for i, b := range list.Blocks {
		rows[i] = blockRow{Block: b, When: v.Moment(b.Time)}
		target := []string{ui.WholeParam, "1"}
		if b.Subject != "" {
			target = []string{"sub", b.Subject}
			rows[i].Devices, rows[i].Sent = ui.FirstOf(sharing(fleet, b.Subject), ui.RowsPerPage), v.SentLink(v.Who.Account, b.Subject)
		}
		adminsStands := slices.ContainsFunc(list.Blocks, func(other access.Block) bool { return other.Subject == b.Subject && other.ByAdmin })
		if v.Who.Administers() || v.Who.Manages() && !adminsStands {
			rows[i].LiftAction, rows[i].FormKey = v.Action("/blocks/lift", target...), v.FormKey()
		}
	}
	return rows, err
}

// sharing returns the devices that last reported with a sub.
func sharing(fleet []devices.Device, sub string) []devices.Device {
	return slices.DeleteFunc(slices.Clone(fleet), func(d devices.Device) bool { return d.Subject != sub })
}

type blocksPage struct {
	Blocks             []blockRow
	Back, BlockAccount string
	Pager              ui.Pager
}

func (v Visit) BlocksPage() error {
	fleet, err := v.Devices().Fleet(v.Ctx(), v.Who.Account)
	if err != nil {
		return err
	}
	rows, err := v.blockRows(fleet.Devices)
	if err != nil {
		return err
	}
	page := blocksPage{Back: v.Link("/devices")}
	if !slices.ContainsFunc(rows, func(b blockRow) bool { return b.Subject == "" }) {
		page.BlockAccount = v.AccountBlockLink(v.Who.Account, v.Here())
	}
	slices.Reverse(rows)
	if page.Blocks, page.Pager, err = ui.PageOf(v.Visit, rows, ui.RowsPerPage); err == nil {
		ui.Render(v.Visit, templates, http.StatusOK, "blocks", "Blocks", page)
	}
	return err
}

// blockPage asks why, and says whom a block would stop.
type blockPage struct {
	Subject         string // Empty for the whole account.
	Devices         []devices.Device
	DeviceCount     int
	Action, Back    string
	Reason, Problem string
}

// blockTarget reads the sub that the address names, which is empty for the whole account.
func (v Visit) blockTarget() (string, error) {
	sub := v.Params.Get("sub")
	switch whole := v.Params.Has(ui.WholeParam); {
	case whole == (sub != ""):
		return "", apierr.BadRequest("name either a sub or the whole account")
	case whole && !v.Who.Administers():
		return "", apierr.Forbidden("only an admin blocks a whole account, or lifts that block")
	}
	return access.Subject(sub), nil
}

func (v Visit) showBlockForm(status int, reason, problem string) error {
	sub, err := v.blockTarget()
	if err != nil {
		return err
	}
	fleet, err := v.Devices().Fleet(v.Ctx(), v.Who.Account)
	if err != nil {
		return err
	}
	stopped := fleet.Devices
	if sub != "" {
		stopped = sharing(stopped, sub)
	}
	back := v.Back(ui.Address("/blocks", "account", v.Who.Account))
	ui.Render(v.Visit, templates, status, "block", "Block", blockPage{
		Subject: sub, Devices: ui.FirstOf(stopped, ui.RowsPerPage), DeviceCount: len(stopped), Reason: reason, Problem: problem,
		Action: v.Link("/blocks/add", "sub", sub, ui.WholeParam, v.Params.Get(ui.WholeParam), "back", back), Back: v.Relative(back),
	})
	return nil
}

func (v Visit) BlockPage() error {
	if typed := v.Typed("typed"); typed != "" { // A sub that a link names keeps its spaces, and a pasted one does not.
		v.Params.Set("sub", typed)
		v.Params.Del("typed")
	}
	return v.showBlockForm(http.StatusOK, "", "")
}

func (v Visit) Block() error {
	sub, err := v.blockTarget()
	if err != nil {
		return err
	}
	err = v.Access.Block(v.Ctx(), v.Who, sub, v.Note())
	if refusal, refused := errors.AsType[*apierr.Error](err); refused {
		return v.showBlockForm(refusal.Status, v.Note(), ui.Sentence(refusal.Message))
	} else if err != nil {
		return err
	}
	v.Redirect(v.Link("/blocks"))
	return nil
}

func (v Visit) LiftBlock() error {
	sub, err := v.blockTarget()
	if err == nil {
		err = v.Access.Lift(v.Ctx(), v.Who, sub)
	}
	if err == nil {
		v.Redirect(v.Relative(v.Back(ui.Address("/blocks", "account", v.Who.Account))))
	}
	return err
}
