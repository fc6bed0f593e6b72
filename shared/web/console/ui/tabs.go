package ui

import "github.com/counterfoil/counterfoil/shared/request/auth"

// Section is one entry of the navigation. Routes name theirs, and its label is its name.
type Section struct {
	Name, Path string
	ShownTo    auth.Permission
}

// Tab is one of a row of links, of which one is the present page.
type Tab struct {
	Label, Href string
	Current     bool
}

func (v *Visit) nav() (tabs []Tab) {
	for _, s := range v.Sections {
		if s.ShownTo.Granted(v.Who) {
			tabs = append(tabs, Tab{Capitalize(s.Name), v.Link(s.Path), v.Section == s.Name})
		}
	}
	return tabs
}

// AccountSection returns the section of a name, if its pages show one account, and otherwise the first.
func (v *Visit) AccountSection(name string) Section {
	for _, s := range v.Sections {
		if s.Name == name && s.ShownTo.Granted(auth.Principal{Role: auth.Owner}) {
			return s
		}
	}
	return v.Sections[0]
}

// Pager links to the neighbours of a page of a list.
type Pager struct{ First, Next string }

func (v *Visit) Pager(nextCursor string) (p Pager) {
	if v.Params.Get("cursor") != "" {
		p.First = v.Relink("cursor", "")
	}
	if nextCursor != "" {
		p.Next = v.Relink("cursor", nextCursor)
	}
	return p
}
