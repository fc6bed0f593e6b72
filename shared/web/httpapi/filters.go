package httpapi

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

// filters names the query parameters that a route reads, apart from commonParams.
type filters []string

// commonParams may be sent to any route, since clients often add them to every request.
var commonParams = []string{"account", "branch", "limit", "cursor", "partial"}

// knownFilters returns every parameter that some route takes.
func knownFilters(routes []route) filters {
	known := slices.Clone(commonParams)
	for _, r := range routes {
		known = append(known, r.takes...)
	}
	return known
}

// checkFilters refuses a parameter that the route would ignore in whole or in
// part, because its answer would pass for a filtered one. Another route's may be
// sent empty, as a form does. A name that starts with "_" is a cache buster's.
func (r route) checkFilters(params url.Values, known filters) error {
	_, path := r.methodAndPath()
	for _, name := range slices.Sorted(maps.Keys(params)) {
		values := slices.Compact(slices.Clone(params[name]))
		taken := slices.Contains(r.takes, name) || slices.Contains(commonParams, name)
		leftEmpty := slices.Contains(known, name) && slices.Equal(values, []string{""})
		switch {
		case strings.HasPrefix(name, "_"):
		case !taken && !leftEmpty:
			return apierr.BadRequest("%s does not take %.100s; %s", path, name, r.takes.describe())
		case len(values) > 1:
			return apierr.BadRequest("%s is given %d values, and takes one; make a request for each", name, len(values))
		}
	}
	return nil
}

func (f filters) describe() string {
	common := strings.Join(commonParams, ", ")
	if len(f) == 0 {
		return "it takes no filters, and only " + common
	}
	return "it takes " + strings.Join(f, ", ") + ", and also " + common
}

func (r route) methodAndPath() (method, path string) {
	method, path, _ = strings.Cut(r.pattern, " ")
	return method, path
}
