package console

import (
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// everyBranch is the value of the parameter "branch" that stands for all of
// them. The empty value is taken: it names the branch of tokens that have none.
const everyBranch = "*"

// The paths of the lists. Receipts and movements are under tillsPath, and the declared kinds under recordsPath.
const (
	takingsPath = "/tills/takings"
	stockPath   = "/tills/stock"
	tillsPath   = "/tills"
	recordsPath = "/records"
)

// branchFrame is what the pages of records and their figures share: tabs, dates and the choice of a branch.
type branchFrame struct {
	Tabs     []tab
	Branch   string // Or everyBranch.
	Branches []string
	From, To string
}

// All reports whether the page shows every branch.
func (f branchFrame) All() bool { return f.Branch == everyBranch }

// Several reports whether the page's rows have to name their branch.
func (f branchFrame) Several() bool { return f.All() && len(f.Branches) > 1 }

// shown lists the branches that the page shows.
func (f branchFrame) shown() []string {
	if f.All() {
		return f.Branches
	}
	return []string{f.Branch}
}

// branchFile describes a download of a page with this frame.
func (v *visit) branchFile(frame branchFrame, subject, when string) *download {
	var branch string
	if !frame.All() {
		branch = frame.Branch
	}
	return &download{nameParts: []string{v.who.Account, branch, subject, when}, tooLarge: "choose fewer days, or one branch"}
}

// tillsFrame is the frame of takings or stock, with the tills that say whether those are complete.
func (v *visit) tillsFrame() (branchFrame, devices.Tills, error) {
	tills, err := v.devices().Tills(v.ctx(), v.who.Account)
	if err != nil {
		return branchFrame{}, tills, err
	}
	frame, err := v.branchFrame(tills.Branches()...)
	return frame, tills, err
}

func (v *visit) shop() shop.Store { return shop.New(v.Deps) }

func (v *visit) scope(f branchFrame) records.Scope {
	if f.All() {
		return records.Scope{Account: v.who.Account}
	}
	return records.Scope{Account: v.who.Account, Branch: &f.Branch}
}

func (v *visit) today() string { return v.Now().In(v.zone).Format(time.DateOnly) }

// branchFrame shows every branch unless the address names one.
// more are branches that have a till, and perhaps no records.
func (v *visit) branchFrame(more ...string) (branchFrame, error) {
	names, err := v.shop().Branches(v.ctx(), v.who.Account)
	frame := branchFrame{Branch: everyBranch, Branches: append(names, more...), From: v.typed("from"), To: v.typed("to")}
	if v.params.Has("branch") {
		frame.Branch = v.params.Get("branch")
	}
	if !frame.All() {
		frame.Branches = append(frame.Branches, frame.Branch)
	}
	frame.Branches = slices.Compact(slices.Sorted(slices.Values(frame.Branches)))
	return frame, err
}

// branchLink is v.link for a page of one branch. It names even the branch whose name is empty.
func (v *visit) branchLink(branch, path string, pairs ...string) string {
	link := v.link(path, append(pairs, "branch", branch)...)
	if branch == "" {
		link += "&branch="
	}
	return link
}

// shopTabs links to the four lists, keeping the frame's branch and dates.
func (v *visit) shopTabs(f branchFrame, current string) []tab {
	entry := func(label, path string, kind records.Kind) tab {
		return tab{label, v.branchLink(f.Branch, path, "kind", string(kind), "from", f.From, "to", f.To), label == current}
	}
	return []tab{
		entry("Takings", takingsPath, ""), entry("Receipts", tillsPath, shop.Sale),
		entry("Stock", stockPath, ""), entry("Movements", tillsPath, shop.Movement),
	}
}
