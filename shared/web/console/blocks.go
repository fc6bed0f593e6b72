package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

// wholeParam says that a block is of the whole account. A sub that is merely missing never means that.
const wholeParam = "whole"

// blockRow is one block as pages show it.
type blockRow struct {
	access.Block
	When    moment
	Devices []devices.Device // Some of those that report with its sub.
	Sent    string
	// LiftAction and FormKey are set for those who may lift it.
	LiftAction, FormKey string
}

// blockRows reads the blocks of the account that is being looked at.
func (v *visit) blockRows(fleet []devices.Device) ([]blockRow, error) {
	list, err := v.access.List(v.ctx(), v.who.Account)
	rows := make([]blockRow, len(list.Blocks))
	for i, b := range list.Blocks {
		rows[i] = blockRow{Block: b, When: v.moment(b.Time)}
		target := []string{wholeParam, "1"}
		if b.Subject != "" {
			target = []string{"sub", b.Subject}
			rows[i].Devices, rows[i].Sent = firstOf(sharing(fleet, b.Subject), rowsPerPage), v.sentLink(v.who.Account, b.Subject)
		}
		adminsStands := slices.ContainsFunc(list.Blocks, func(other access.Block) bool { return other.Subject == b.Subject && other.ByAdmin })
		if v.who.Administers() || v.who.Manages() && !adminsStands {
			rows[i].LiftAction, rows[i].FormKey = v.action("/blocks/lift", target...), v.formKey()
		}
	}
	return rows, err
}

// sharing returns the devices that last reported with a sub.
func sharing(fleet []devices.Device, sub string) []devices.Device {
	return slices.DeleteFunc(slices.Clone(fleet), func(d devices.Device) bool { return d.Subject != sub })
}

// accountBlockLink leads to the form that blocks a whole account, for those who may.
func (v *visit) accountBlockLink(account, back string) string {
	if !v.who.Administers() {
		return ""
	}
	return v.linkTo(account, "/blocks/add", wholeParam, "1", "back", back)
}

type blocksPage struct {
	Blocks             []blockRow
	Back, BlockAccount string
	Pager              pager
}

func (v *visit) blocksPage() error {
	fleet, err := v.devices().Fleet(v.ctx(), v.who.Account)
	if err != nil {
		return err
	}
	rows, err := v.blockRows(fleet.Devices)
	if err != nil {
		return err
	}
	page := blocksPage{Back: v.link("/devices")}
	if !slices.ContainsFunc(rows, func(b blockRow) bool { return b.Subject == "" }) {
		page.BlockAccount = v.accountBlockLink(v.who.Account, v.here())
	}
	slices.Reverse(rows)
	if page.Blocks, page.Pager, err = pageOf(v, rows, rowsPerPage); err == nil {
		render(v, http.StatusOK, "blocks", "Blocks", page)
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
func (v *visit) blockTarget() (string, error) {
	sub := v.params.Get("sub")
	switch whole := v.params.Has(wholeParam); {
	case whole == (sub != ""):
		return "", apierr.BadRequest("name either a sub or the whole account")
	case whole && !v.who.Administers():
		return "", apierr.Forbidden("only an admin blocks a whole account, or lifts that block")
	}
	return access.Subject(sub), nil
}

func (v *visit) showBlockForm(status int, reason, problem string) error {
	sub, err := v.blockTarget()
	if err != nil {
		return err
	}
	fleet, err := v.devices().Fleet(v.ctx(), v.who.Account)
	if err != nil {
		return err
	}
	stopped := fleet.Devices
	if sub != "" {
		stopped = sharing(stopped, sub)
	}
	back := v.back(address("/blocks", "account", v.who.Account))
	render(v, status, "block", "Block", blockPage{
		Subject: sub, Devices: firstOf(stopped, rowsPerPage), DeviceCount: len(stopped), Reason: reason, Problem: problem,
		Action: v.link("/blocks/add", "sub", sub, wholeParam, v.params.Get(wholeParam), "back", back), Back: v.relative(back),
	})
	return nil
}

func (v *visit) blockPage() error {
	if typed := v.typed("typed"); typed != "" { // A sub that a link names keeps its spaces, and a pasted one does not.
		v.params.Set("sub", typed)
		v.params.Del("typed")
	}
	return v.showBlockForm(http.StatusOK, "", "")
}

func (v *visit) block() error {
	sub, err := v.blockTarget()
	if err != nil {
		return err
	}
	err = v.access.Block(v.ctx(), v.who, sub, v.note())
	if refusal, refused := errors.AsType[*apierr.Error](err); refused {
		return v.showBlockForm(refusal.Status, v.note(), sentence(refusal.Message))
	} else if err != nil {
		return err
	}
	v.redirect(v.link("/blocks"))
	return nil
}

func (v *visit) liftBlock() error {
	sub, err := v.blockTarget()
	if err == nil {
		err = v.access.Lift(v.ctx(), v.who, sub)
	}
	if err == nil {
		v.redirect(v.relative(v.back(address("/blocks", "account", v.who.Account))))
	}
	return err
}
