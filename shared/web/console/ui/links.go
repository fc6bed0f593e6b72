package ui

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// An address, such as /run?id=a, starts at the console's own root. A link is an
// address made relative to the present request. Pages and redirects hold only
// links, so the console works behind a proxy that serves it under any path.

// Address builds a path and its query from names and values, leaving out empty values.
func Address(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	if query.Has("back") && len(query.Encode()) > maxQueryBytes-len("&branch=") {
		query.Set("back", "/") // Long names within long names: the way back is given up, so that the link works.
	}
	return AddressWith(path, query)
}

// AddressWith joins a path and its query.
func AddressWith(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// root is the link to the console's root: "./", "../" and so on.
func (v *Visit) root() string {
	depth := strings.Count(v.R.URL.EscapedPath(), "/") - 1
	if depth < 1 {
		return "./"
	}
	return strings.Repeat("../", depth)
}

// Relative turns an address into a link.
func (v *Visit) Relative(address string) string { return v.root() + strings.TrimPrefix(address, "/") }

// Link leads to a page of the account that is being looked at. It always names
// the account, so that it shows the same thing to whomever it is sent.
func (v *Visit) Link(path string, pairs ...string) string {
	return v.LinkTo(v.Who.Account, path, pairs...)
}

// LinkTo is Link for any account.
func (v *Visit) LinkTo(account, path string, pairs ...string) string {
	return v.Relative(Address(path, append(pairs, "account", account)...))
}

// Action is the link that a form posts to. It names the present page as "back",
// which is where Back and an expired session return to.
func (v *Visit) Action(path string, pairs ...string) string {
	return v.Link(path, append(pairs, "back", v.Here())...)
}

// Query is a copy of the request's parameters that names the account, and lacks the one-time notice.
func (v *Visit) Query() url.Values {
	query := url.Values{}
	maps.Copy(query, v.Params)
	query.Del(UnsavedParam)
	if v.Who.Account != "" {
		query.Set("account", v.Who.Account)
	}
	return query
}

// Here is the address of the page that the visitor is on. For a posted form, that is the form's page.
func (v *Visit) Here() string {
	if v.R.Method == http.MethodPost {
		return v.Back("/")
	}
	return AddressWith(v.R.URL.Path, v.Query())
}

// Relink links to this page with one parameter changed, back on the first page of its list.
func (v *Visit) Relink(name, value string) string {
	query := v.Query()
	query.Del("cursor")
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return v.Relative(AddressWith(v.R.URL.Path, query))
}

// Back is the address in the parameter "back", or fallback if that is no page of the console.
func (v *Visit) Back(fallback string) string { return v.OwnAddress(v.Params.Get("back"), fallback) }

// OwnAddress returns an address if it is one of the console's pages, and otherwise fallback.
func (c *Console) OwnAddress(address, fallback string) string {
	if path, query, ok := c.OwnPage(address); ok {
		return AddressWith(path, query)
	}
	return fallback
}

// OwnPage splits an address, and reports whether it is one of the console's pages.
func (c *Console) OwnPage(address string) (path string, query url.Values, ok bool) {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, err := url.ParseQuery(rawQuery)
	for _, pattern := range c.Patterns {
		if err == nil && strings.TrimSuffix(pattern, "{$}") == "GET "+path {
			return path, query, true
		}
	}
	return "", nil, false
}

// Redirect sends the browser to a link. It sets the header itself, because
// http.Redirect would make the link absolute.
func (v *Visit) Redirect(link string) {
	v.W.Header().Set("Location", link)
	v.W.WriteHeader(http.StatusSeeOther)
}
