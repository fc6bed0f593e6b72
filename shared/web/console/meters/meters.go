package meters

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

const (
	metersPath = "/meters"
	meterPath  = "/meter"
)

// metersPage lists the declared meters, and then the built-in ones.
type metersPage struct{ Declared, BuiltIn []listedMeter }

type listedMeter struct {
	Name, Words, Href string
	Partial           bool
}

func (v Visit) MetersPage() error {
	c, err := v.Catalog().Current(v.Ctx())
	if err != nil {
		return err
	}
	page := metersPage{BuiltIn: []listedMeter{
		{Name: "Usage", Words: "Runs, events and steps by month.", Href: v.Link("/usage")},
		{Name: "Takings", Words: "The sum of receipts by day, branch and currency.", Href: v.Link(ui.TakingsPath)},
		{Name: "Stock", Words: "The sum of movements by branch and product.", Href: v.Link(ui.StockPath)},
	}}
	for _, m := range c.Meters {
		page.Declared = append(page.Declared, listedMeter{m.Name, meterInWords(m.Definition), v.Link(meterPath, "name", m.Name), c.IsPartial(m.ID)})
	}
	slices.SortFunc(page.Declared, func(a, b listedMeter) int { return cmp.Compare(a.Name, b.Name) })
	ui.Render(v.Visit, templates, http.StatusOK, "meters", "Meters", page)
	return nil
}

var aggregateNames = map[meter.Aggregate]string{
	meter.Count: "Count", meter.Sum: "Sum", meter.Avg: "Average", meter.Min: "Minimum", meter.Max: "Maximum",
	meter.Unique: "Distinct values", meter.Latest: "Latest value", meter.Percentiles: "Median",
}

// meterInWords says what a meter works out, such as "Sum of payload.tokens over events, by payload.model."
func meterInWords(d meter.Definition) string {
	rows := d.Source + " records"
	if d.Source == meter.Events || d.Source == meter.Runs {
		rows = d.Source + "s"
	}
	if d.Each != "" {
		rows = fmt.Sprintf("the %s of %s", d.Each, rows)
	}
	words := fmt.Sprintf("%s of %s", aggregateNames[d.Aggregate], rows)
	if value := string(d.Value); value != "" {
		if d.Times != "" {
			value += " × " + string(d.Times)
		}
		words = fmt.Sprintf("%s of %s over %s", aggregateNames[d.Aggregate], value, rows)
	}
	joint := " where"
	for _, path := range slices.Sorted(maps.Keys(d.Where)) {
		words, joint = fmt.Sprintf("%s%s %s is %s", words, joint, path, conditionInWords(rawjson.Value(d.Where[path]))), " and"
	}
	if len(d.By) > 0 {
		words += ", by " + joinPaths(d.By, ", ")
	}
	if d.Time == meter.Received {
		words += ", dated by arrival"
	}
	if d.Aggregate == meter.Percentiles {
		words += ". Percentiles are within 1%"
	}
	return words + "."
}

func conditionInWords(wanted rawjson.Value) string {
	values := []rawjson.Value{wanted}
	if wanted.IsArray() {
		values = slices.Collect(wanted.Elements())
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = cmp.Or(ui.TextOf(value), string(value))
	}
	return ui.Cut(ui.MaxCellChars, strings.Join(words, " or "))
}

func joinPaths(paths []meter.Path, separator string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = string(path)
	}
	return strings.Join(names, separator)
}
