package console

import (
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/devices"
)

// maxLiveDevices is the most devices for which the page keeps itself up to
// date. Each update reads all of the account's devices.
const maxLiveDevices = 200

// maxSuggestedBranches bounds the page. Any other branch can still be typed.
const maxSuggestedBranches = 200

type devicesPage struct {
	// AllAccounts is set on the auditors' list of every account's stuck devices.
	AllAccounts bool
	// OtherList links an auditor from one account's list to that of all accounts, or back.
	OtherList string
	// Add and Blocks link to the pages for pairing and blocks.
	Add, Blocks    string
	BlockCount     int
	AccountBlocked bool
	States         []tab
	State          string
	Branch         string
	Branches       []string
	Total          int // Of the account, whatever the filters.
	Devices        []deviceCard
	Unreadable     []string
	Truncated      bool
	Live           bool
	Pager          pager
}

func (v *visit) devices() devices.Store { return devices.Store{Deps: v.Deps} }

func (v *visit) devicesPage() error {
	if v.who.SeesAll() && v.who.Account == "" {
		return v.stuckDevicesPage()
	}
	fleet, err := v.devices().Fleet(v.ctx(), v.who.Account)
	if err != nil {
		return err
	}
	if len(fleet.Devices) == 0 {
		if err := v.refuseUnknown(v.who.Account); err != nil {
			return err
		}
	}
	page := devicesPage{
		Branch: v.params.Get("branch"), Branches: firstOf(branchesOf(fleet.Devices), maxSuggestedBranches), Total: len(fleet.Devices),
		Unreadable: firstOf(fleet.Unreadable, rowsPerPage), Truncated: fleet.Truncated, Live: len(fleet.Devices) <= maxLiveDevices,
	}
	if v.who.SeesAll() {
		page.OtherList = v.link("/devices/stuck")
	}
	blocks, err := v.blockRows(nil)
	if err != nil {
		return err
	}
	page.Blocks, page.BlockCount = v.link("/blocks"), len(blocks)
	page.AccountBlocked = slices.ContainsFunc(blocks, func(b blockRow) bool { return b.Subject == "" })
	if v.who.Manages() {
		page.Add = v.link("/devices/add")
	}
	listed := slices.DeleteFunc(slices.Clone(fleet.Devices), func(d devices.Device) bool { return page.Branch != "" && d.Branch != page.Branch })
	if page.State, page.States, err = v.choose("state", stateChoices(listed)...); err != nil {
		return err
	}
	listed = slices.DeleteFunc(listed, func(d devices.Device) bool { return page.State != "" && string(d.State) != page.State })
	if listed, page.Pager, err = pageOf(v, listed, rowsPerPage); err != nil {
		return err
	}
	page.Devices = v.deviceCards(listed)
	for i := range page.Devices {
		page.Devices[i].addAccess(fleet.Devices, blocks)
	}
	render(v, http.StatusOK, "devices", "Devices", page)
	return nil
}

func (v *visit) stuckDevicesPage() error {
	list, err := v.devices().ListStuck(v.ctx(), v.page())
	if err != nil {
		return err
	}
	page := devicesPage{AllAccounts: true, Devices: v.deviceCards(list.Devices), Unreadable: list.Unreadable, Live: true, Pager: v.pager(list.NextCursor)}
	if v.who.Account != "" {
		page.OtherList = v.link("/devices")
	}
	render(v, http.StatusOK, "devices", "Stuck devices", page)
	return nil
}

func (v *visit) forgetDevice() error {
	deviceID := v.params.Get("id")
	if err := v.devices().Forget(v.ctx(), v.who.Account, deviceID); err != nil {
		return err
	}
	v.Log.InfoContext(v.ctx(), "device forgotten", "account", v.who.Account, "deviceId", deviceID, "by", v.who.Name())
	v.redirect(v.relative(v.back("/devices")))
	return nil
}

// stateChoices labels each state with the number of devices that are in it.
func stateChoices(listed []devices.Device) []choice {
	counts := map[devices.State]int{}
	for _, d := range listed {
		counts[d.State]++
	}
	choices := []choice{{"", "All " + count(len(listed))}}
	for _, state := range []devices.State{devices.Stuck, devices.Silent, devices.OK} {
		choices = append(choices, choice{string(state), stateBadges[state].Label + " " + count(counts[state])})
	}
	return choices
}

// branchesOf lists the named branches that have a device.
func branchesOf(all []devices.Device) []string {
	var branches []string
	for _, d := range all {
		if d.Branch != "" {
			branches = append(branches, d.Branch)
		}
	}
	slices.Sort(branches)
	return slices.Compact(branches)
}

func firstOf[T any](items []T, n int) []T { return items[:min(n, len(items))] }
