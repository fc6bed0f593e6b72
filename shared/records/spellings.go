package records

import (
	"context"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/store"
)

// maxSpellings bounds the search among ids that differ only in letter case.
const maxSpellings = 16

// Spellings returns, sorted, the forms of a prefix in upper and lower case with which the local id of some
// record of a branch begins. It adds one letter at a time, and drops the forms that no id has.
func (s Store) Spellings(ctx context.Context, branch Branch, kind Kind, prefix string) ([]string, error) {
	if !ValidID(prefix) {
		return nil, nil
	}
	forms := []string{""}
	for i, typed := range prefix {
		cases := []rune{typed}
		for _, other := range []rune{unicode.ToUpper(typed), unicode.ToLower(typed)} {
			if other != typed {
				cases = append(cases, other)
			}
		}
		var longer []string
		for _, form := range forms {
			for _, letter := range cases {
				longer = append(longer, form+string(letter))
			}
		}
		forms = longer
		if isLast := i+utf8.RuneLen(typed) == len(prefix); len(cases) > 1 || isLast {
			var err error
			if forms, err = s.prefixesInUse(ctx, branch, kind, forms); err != nil {
				return nil, err
			}
		}
	}
	slices.Sort(forms)
	return forms, nil
}

// prefixesInUse returns the first maxSpellings of some prefixes with which a local id begins.
func (s Store) prefixesInUse(ctx context.Context, branch Branch, kind Kind, prefixes []string) (used []string, err error) {
	for _, prefix := range prefixes {
		ids := s.orderFor(branch, kind, Filter{Prefix: prefix}).listed
		ids.Limit = 1
		var page store.Page
		if page, err = s.Table.Query(ctx, ids); err != nil {
			return nil, fmt.Errorf("search the records of branch %q: %w", branch.Name, err)
		}
		if len(page.Items) > 0 && len(used) < maxSpellings {
			used = append(used, prefix)
		}
	}
	return used, nil
}
