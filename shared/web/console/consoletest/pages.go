package consoletest

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

// Link returns the address that the element with an id leads to, or "" if the page has none.
func Link(page, id string) string {
	match := regexp.MustCompile(`id="` + id + `"[^>]*? href="[./]*/(.*?)"`).FindStringSubmatch(page)
	if match == nil {
		return ""
	}
	return "/" + html.UnescapeString(match[1])
}

var tagPattern = regexp.MustCompile(`<[^>]*>`)

// TextOf is what a piece of a page says, with single spaces between its words.
func TextOf(markup string) string {
	cells := strings.NewReplacer("</td>", " ", "</dt>", " ", "</dd>", " ").Replace(markup)
	return strings.Join(strings.Fields(html.UnescapeString(tagPattern.ReplaceAllString(cells, ""))), " ")
}

// RowsOf returns the text of each row of a page's tables, and the address that it leads to.
func RowsOf(page string) (texts, addresses []string) {
	for _, row := range regexp.MustCompile(`(?s)<tr[^>]*>\s*<td.*?</tr>`).FindAllString(page, -1) {
		var address string
		if match := regexp.MustCompile(`href="[./]*/(.*?)"`).FindStringSubmatch(row); match != nil {
			address = "/" + html.UnescapeString(match[1])
		}
		texts, addresses = append(texts, TextOf(row)), append(addresses, address)
	}
	return texts, addresses
}

// HasRows checks the rows of a page's tables, and returns the addresses that they lead to.
func (s *Site) HasRows(page string, want ...string) []string {
	s.Helper()
	got, addresses := RowsOf(page)
	if !slices.Equal(got, want) {
		s.Fatalf("the rows are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return addresses
}
