package console

import (
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// everyBranch is the value of the parameter "branch" that stands for all of
// them. The empty value is taken: it names the branch of tokens that have none.
const everyBranch = "*"

// The paths of the Tills pages.
const (
	takingsPath = "/tills/takings"
	stockPath   = "/tills/stock"
	recordsPath = "/tills"
	recordPath  = "/tills/record"
)

// shopFrame is what all the lists under Tills have: their tabs, and the choice of a branch.
type shopFrame struct {
	Tabs     []tab
	Branch   string // Or everyBranch.
	Branches []string
	// OffersAll means that the page can show every branch at once.
	OffersAll bool
	From, To  string
}

// All reports whether the page shows every branch.
func (f shopFrame) All() bool { return f.OffersAll && f.Branch == everyBranch }

// Several reports whether the page's rows have to name their branch.
func (f shopFrame) Several() bool { return f.All() && len(f.Branches) > 1 }

// shown lists the branches that the page shows.
func (f shopFrame) shown() []string {
	if f.All() {
		return f.Branches
	}
	return []string{f.Branch}
}

// fileName names the page's branch in the name of a download.
func (f shopFrame) fileName() string {
	if f.All() {
		return ""
	}
	return f.Branch
}

func (v *visit) shop() shop.Store { return shop.New(v.Deps) }

func (v *visit) scope(f shopFrame) records.Scope {
	if f.All() {
		return records.Scope{Account: v.who.Account}
	}
	return records.Scope{Account: v.who.Account, Branch: &f.Branch}
}

func (v *visit) today() string { return v.Now().In(v.zone).Format(time.DateOnly) }

// everyBranchFrame is the frame of a page that shows every branch unless the address names one.
// more are branches that have a till, and perhaps no records.
func (v *visit) everyBranchFrame(more ...string) (shopFrame, error) {
	names, err := v.shop().Branches(v.ctx(), v.who.Account)
	frame := shopFrame{Branch: everyBranch, Branches: append(names, more...), OffersAll: true, From: v.typed("from"), To: v.typed("to")}
	if v.params.Has("branch") {
		frame.Branch = v.params.Get("branch")
	}
	if !frame.All() {
		frame.Branches = append(frame.Branches, frame.Branch)
	}
	frame.Branches = slices.Compact(slices.Sorted(slices.Values(frame.Branches)))
	return frame, err
}

// oneBranchFrame is the frame of a page that shows one branch: the one in the
// address, or else the token's, or else the first.
func (v *visit) oneBranchFrame() (shopFrame, error) {
	frame, err := v.everyBranchFrame()
	if frame.All() {
		frame.Branch = v.holder.Branch
		switch {
		case v.params.Has("branch") && slices.Contains(frame.Branches, everyBranch): // A branch really has that name.
			frame.Branch = everyBranch
		case len(frame.Branches) == 0:
			frame.Branches = []string{frame.Branch}
		case !slices.Contains(frame.Branches, frame.Branch):
			frame.Branch = frame.Branches[0]
		}
	}
	frame.OffersAll = false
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
func (v *visit) shopTabs(f shopFrame, current string) []tab {
	entry := func(label, path string, kind records.Kind) tab {
		return tab{label, v.branchLink(f.Branch, path, "kind", string(kind), "from", f.From, "to", f.To), label == current}
	}
	return []tab{
		entry("Takings", takingsPath, ""), entry("Receipts", recordsPath, shop.Sale),
		entry("Stock", stockPath, ""), entry("Movements", recordsPath, shop.Movement),
	}
}
