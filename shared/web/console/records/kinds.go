package records

import (
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

const (
	// maxListedFields is how many of a record's fields its list has room for.
	maxListedFields = 6
	// maxShownFields bounds the facts on a record's page, which also has the whole record.
	maxShownFields = 60
)

// kindView is all that the record pages need to know of one kind of record.
type kindView struct {
	Kind         records.Kind
	Noun, Plural string
	// CountsIn says what a void takes a record out of.
	CountsIn string
	// list is the path of its list, under which its other pages are.
	list string

	// describe fills in the Fields and the Badge of some records.
	describe func(rows []recordRow) error
	// addDetails, if set, adds to the page of one record.
	addDetails func(*recordPage) error

	// idHeading and headings name the columns of its file that depend on the kind, and cells fills the latter.
	idHeading string
	headings  []string
	cells     func(records.Record) []spreadsheet.Cell
}

// recordField is one thing that a record says: a cell of its list, and a fact on its page.
type recordField struct {
	Title string
	// Class places its cell on a narrow screen. See ui/assets/tills.css.
	Class string
	// It has one of these three, or none if the record lacks it.
	Text   string
	Figure ui.Figure
	When   ui.Moment

	Aside string // Follows the value: a currency, or a product's id.
	Href  string
	// ListOnly leaves it off the record's own page, which says the same in another place.
	ListOnly bool
}

// viewOf returns a kind's view, or refuses a kind that is not declared.
func (v Visit) viewOf(name string) (kindView, error) {
	kind, err := v.Shop().KnownKind(v.Ctx(), name)
	switch {
	case err != nil:
		return kindView{}, err
	case kind == shop.Sale:
		v.Section = "tills"
		return v.receiptView(), nil
	case kind == shop.Movement:
		v.Section = "tills"
		return v.movementView(), nil
	}
	v.Section = "records"
	return v.declaredView(kind)
}

// kind reads the kind that the address names, which is sale by default.
func (v Visit) kind() (kindView, error) {
	if name := v.Typed("kind"); name != "" {
		return v.viewOf(name)
	}
	return v.viewOf(string(shop.Sale))
}

// declaredField is a simple member at the top of a record.
type declaredField struct {
	name, title string
	isNumber    bool
}

// declaredView takes its fields from the kind's schema or, if that names none, from the records themselves.
func (v Visit) declaredView(kind records.Kind) (kindView, error) {
	fields, err := v.schemaFields(kind)
	view := kindView{
		Kind: kind, Noun: "record", Plural: string(kind) + " records", CountsIn: "any meter", list: ui.RecordsPath, idHeading: "local_id",
		describe: func(rows []recordRow) error {
			shown := fields
			if len(shown) == 0 {
				shown = fieldsIn(rows)
			}
			for i := range rows {
				for _, f := range ui.FirstOf(shown, maxShownFields) {
					rows[i].Fields = append(rows[i].Fields, f.read(rows[i].JSON))
				}
			}
			return nil
		},
		cells: func(r records.Record) (cells []spreadsheet.Cell) {
			for _, f := range fields {
				cells = append(cells, cellOf(r.JSON.Get(f.name), f.isNumber))
			}
			return append(cells, spreadsheet.Text(string(r.JSON)))
		},
	}
	for _, f := range fields {
		view.headings = append(view.headings, f.name)
	}
	view.headings = append(view.headings, "record")
	return view, err
}

func (v Visit) schemaFields(kind records.Kind) (fields []declaredField, err error) {
	c, err := v.Catalog().Current(v.Ctx())
	if err != nil {
		return nil, err
	}
	s, err := v.Catalog().Schema(v.Ctx(), c, string(kind))
	for _, f := range s.Fields() {
		if f.Title == f.Name {
			f.Title = titleOf(f.Name)
		}
		fields = append(fields, declaredField{f.Name, f.Title, f.Type == schema.Number || f.Type == schema.Integer})
	}
	return fields, err
}

func titleOf(name string) string { return ui.Capitalize(strings.ReplaceAll(name, "_", " ")) }

// fieldsIn lists the simple members of some records, in the order in which they are met.
func fieldsIn(rows []recordRow) (fields []declaredField) {
	for _, row := range rows {
		for key, value := range row.JSON.Members() {
			name := string(key.Unquoted())
			isSimple := !value.IsObject() && !value.IsArray() && name != "local_id" && name != "occurred_at"
			if isSimple && len(fields) < maxShownFields && !slices.ContainsFunc(fields, func(f declaredField) bool { return f.name == name }) {
				fields = append(fields, declaredField{name: name, title: titleOf(name)})
			}
		}
	}
	return fields
}

func (f declaredField) read(record rawjson.Value) recordField {
	value, shown := record.Get(f.name), recordField{Title: ui.Cut(ui.MaxUnreadChars, f.title), Class: "labelled detail"}
	if f.isNumber {
		shown.Class += " number"
	}
	shown.Text = ui.ShortTextOf(value)
	return shown
}

// cellOf is a value in a file. A number keeps its minus sign, also where it was sent as text.
func cellOf(value rawjson.Value, asNumber bool) spreadsheet.Cell {
	if number := schema.Read(value, schema.Number); number != nil && (asNumber || value.IsNumber()) {
		return spreadsheet.Decimal(string(number))
	}
	return spreadsheet.Text(ui.TextOf(value))
}
