package devices

import (
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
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
	States         []ui.Tab
	State          string
	Branch         string
	Branches       []string
	Total          int // Of the account, whatever the filters.
	Devices        []deviceCard
	Unreadable     []string
	Truncated      bool
	Live           bool
	Pager          ui.Pager
}

func (v Visit) DevicesPage() error {
	if v.Who.SeesAll() && v.Who.Account == "" {
		return v.StuckDevicesPage()
	}
	fleet, err := v.Devices().Fleet(v.Ctx(), v.Who.Account)
	if err != nil {
		return err
	}
	if len(fleet.Devices) == 0 {
		if err := v.RefuseUnknown(v.Who.Account); err != nil {
			return err
		}
	}
	page := devicesPage{
		Branch: v.Params.Get("branch"), Branches: ui.FirstOf(branchesOf(fleet.Devices), maxSuggestedBranches), Total: len(fleet.Devices),
		Unreadable: ui.FirstOf(fleet.Unreadable, ui.RowsPerPage), Truncated: fleet.Truncated, Live: len(fleet.Devices) <= maxLiveDevices,
	}
	if v.Who.SeesAll() {
		page.OtherList = v.Link("/devices/stuck")
	}
	blocks, err := v.blockRows(nil)
	if err != nil {
		return err
	}
	page.Blocks, page.BlockCount = v.Link("/blocks"), len(blocks)
	page.AccountBlocked = slices.ContainsFunc(blocks, func(b blockRow) bool { return b.Subject == "" })
	if v.Who.Manages() {
		page.Add = v.Link("/devices/add")
	}
	listed := slices.DeleteFunc(slices.Clone(fleet.Devices), func(d devices.Device) bool { return page.Branch != "" && d.Branch != page.Branch })
	if page.State, page.States, err = v.Choose("state", stateChoices(listed)...); err != nil {
		return err
	}
	listed = slices.DeleteFunc(listed, func(d devices.Device) bool { return page.State != "" && string(d.State) != page.State })
	if listed, page.Pager, err = ui.PageOf(v.Visit, listed, ui.RowsPerPage); err != nil {
		return err
	}
	page.Devices = v.deviceCards(listed)
	for i := range page.Devices {
		page.Devices[i].addAccess(fleet.Devices, blocks)
	}
	ui.Render(v.Visit, templates, http.StatusOK, "devices", "Devices", page)
	return nil
}

func (v Visit) StuckDevicesPage() error {
	list, err := v.Devices().ListStuck(v.Ctx(), v.PageRequest())
	if err != nil {
		return err
	}
	page := devicesPage{AllAccounts: true, Devices: v.deviceCards(list.Devices), Unreadable: list.Unreadable, Live: true, Pager: v.Pager(list.NextCursor)}
	if v.Who.Account != "" {
		page.OtherList = v.Link("/devices")
	}
	ui.Render(v.Visit, templates, http.StatusOK, "devices", "Stuck devices", page)
	return nil
}

func (v Visit) ForgetDevice() error {
	deviceID := v.Params.Get("id")
	if err := v.Devices().Forget(v.Ctx(), v.Who.Account, deviceID); err != nil {
		return err
	}
	v.Log.InfoContext(v.Ctx(), "device forgotten", "account", v.Who.Account, "deviceId", deviceID, "by", v.Who.Name())
	v.Redirect(v.Relative(v.Back("/devices")))
	return nil
}

// stateChoices labels each state with the number of devices that are in it.
func stateChoices(listed []devices.Device) []ui.Choice {
	counts := map[devices.State]int{}
	for _, d := range listed {
		counts[d.State]++
	}
	choices := []ui.Choice{{Value: "", Label: "All " + ui.Count(len(listed))}}
	for _, state := range []devices.State{devices.Stuck, devices.Silent, devices.OK} {
		choices = append(choices, ui.Choice{Value: string(state), Label: stateBadges[state].Label + " " + ui.Count(counts[state])})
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
