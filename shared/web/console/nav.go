package console

import "github.com/counterfoil/counterfoil/shared/request/auth"

// section is one entry of the navigation. Routes name theirs, and its label is its name.
type section struct {
	name, path string
	shownTo    auth.Permission
}

var sections = []section{
	{"runs", "/", auth.Read},
	{"usage", "/usage", auth.Read},
	{"meters", metersPath, auth.Read},
	{"tills", takingsPath, auth.Read},
	{"records", recordsPath, auth.Read},
	{"devices", "/devices", auth.Read},
	{"review", "/review", auth.Audit},
	{"accounts", "/accounts", auth.Audit},
	{"webhooks", "/webhooks", auth.Audit},
}

// tab is one of a row of links, of which one is the present page.
type tab struct {
	Label, Href string
	Current     bool
}

func (v *visit) nav() (tabs []tab) {
	for _, s := range sections {
		if s.shownTo.Granted(v.who) {
			tabs = append(tabs, tab{capitalize(s.name), v.link(s.path), v.section == s.name})
		}
	}
	return tabs
}

// accountSection returns the section of a name, if its pages show one account, and otherwise the first.
func accountSection(name string) section {
	for _, s := range sections {
		if s.name == name && s.shownTo.Granted(auth.Principal{Role: auth.Owner}) {
			return s
		}
	}
	return sections[0]
}

// pager links to the neighbours of a page of a list.
type pager struct{ First, Next string }

func (v *visit) pager(nextCursor string) (p pager) {
	if v.params.Get("cursor") != "" {
		p.First = v.relink("cursor", "")
	}
	if nextCursor != "" {
		p.Next = v.relink("cursor", nextCursor)
	}
	return p
}
