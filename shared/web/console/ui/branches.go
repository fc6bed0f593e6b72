package ui

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/records"
)

// EveryBranch is the value of the parameter "branch" that stands for all of
// them. The empty value is taken: it names the branch of tokens that have none.
const EveryBranch = "*"

// BranchFrame is what the pages of records and their figures share: tabs, dates and the choice of a branch.
type BranchFrame struct {
	Tabs     []Tab
	Branch   string // Or EveryBranch.
	Branches []string
	From, To string
}

// All reports whether the page shows every branch.
func (f BranchFrame) All() bool { return f.Branch == EveryBranch }

// Several reports whether the page's rows have to name their branch.
func (f BranchFrame) Several() bool { return f.All() && len(f.Branches) > 1 }

// Shown lists the branches that the page shows.
func (f BranchFrame) Shown() []string {
	if f.All() {
		return f.Branches
	}
	return []string{f.Branch}
}

// BranchFile describes a download of a page with this frame.
func (v *Visit) BranchFile(frame BranchFrame, subject, when string) *Download {
	var branch string
	if !frame.All() {
		branch = frame.Branch
	}
	return &Download{NameParts: []string{v.Who.Account, branch, subject, when}, TooLarge: "choose fewer days, or one branch"}
}

func (v *Visit) Scope(f BranchFrame) records.Scope {
	if f.All() {
		return records.Scope{Account: v.Who.Account}
	}
	return records.Scope{Account: v.Who.Account, Branch: &f.Branch}
}

// BranchFrame shows every branch unless the address names one.
// more are branches that have a till, and perhaps no records.
func (v *Visit) BranchFrame(more ...string) (BranchFrame, error) {
	names, err := v.Shop().Branches(v.Ctx(), v.Who.Account)
	frame := BranchFrame{Branch: EveryBranch, Branches: append(names, more...), From: v.Typed("from"), To: v.Typed("to")}
	if v.Params.Has("branch") {
		frame.Branch = v.Params.Get("branch")
	}
	if !frame.All() {
		frame.Branches = append(frame.Branches, frame.Branch)
	}
	frame.Branches = slices.Compact(slices.Sorted(slices.Values(frame.Branches)))
	return frame, err
}

// BranchLink is Link for a page of one branch. It names even the branch whose name is empty.
func (v *Visit) BranchLink(branch, path string, pairs ...string) string {
	link := v.Link(path, append(pairs, "branch", branch)...)
	if branch == "" {
		link += "&branch="
	}
	return link
}
