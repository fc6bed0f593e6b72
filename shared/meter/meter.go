package meter

import (
	"crypto/sha256"
	"slices"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// The built-in meters. Their code is with their subjects, and their ids are below any declared meter's.
const (
	UsageID   tally.MeterID = 1
	TakingsID tally.MeterID = 2
	StockID   tally.MeterID = 3
)

// BuiltInNames lists the names that no declared meter may have.
var BuiltInNames = []string{"usage", "takings", "stock"}

// maxRowBytes bounds what one row adds to one meter, by tally.Key.EntryBytes. It is
// about 3,000 groups. The items of a list that come after it count in tally.Overflow.
const maxRowBytes = 128 << 10

// Type is what a schema asks a value to be, where that changes how a string is read.
type Type byte

// The types. A string at any other path stays text.
const (
	Number Type = 1 + iota
	Boolean
)

// Meter is a Definition that is ready to count rows. What it adds for a row never
// changes, so the same can be taken away again when the row is voided.
type Meter struct {
	Definition
	ID   tally.MeterID
	Name string
	// Types has what the schema asked of some paths when the meter was declared.
	Types map[Path]Type

	// ReadsPayload is set if the source is events, and a path leads into the payload.
	ReadsPayload bool

	where        []condition
	by           []reader
	each         reader
	value, times reader
}

// reader finds one path's value.
type reader struct {
	names     []string
	inItem    bool // The names start at an item of the list, and not at the row.
	inPayload bool
	as        Type
}

type condition struct {
	reader
	accepts []tally.Group
}

// New prepares a definition that Parse has checked.
func New(id tally.MeterID, name string, d Definition, types map[Path]Type) *Meter {
	m := &Meter{Definition: d, ID: id, Name: name, Types: types, ReadsPayload: d.Source == Events && d.Reads(payload, true)}
	m.each, m.value, m.times = reader{names: d.Each.Names()}, m.reader(d.Value), m.reader(d.Times)
	for _, path := range d.By {
		m.by = append(m.by, m.reader(path))
	}
	for path, values := range d.Where {
		c := condition{reader: m.reader(path)}
		for _, value := range wanted(rawjson.Value(values)) {
			c.accepts = append(c.accepts, asGroup(value, c.as))
		}
		m.where = append(m.where, c)
	}
	return m
}

func (m *Meter) reader(path Path) reader {
	r := reader{names: path.Names(), inPayload: m.Source == Events && path.within(payload), as: m.Types[path]}
	if m.Each != "" && path.within(m.Each) {
		r.names, r.inItem = r.names[len(m.Each.Names()):], true
	}
	return r
}

// place is a row, and the item of its list that is being counted.
type place struct {
	row  Row
	item rawjson.Value
	n    int // The item's position.
	// What the row's own values came to, since each item would otherwise search and read a long row again.
	groups   map[*reader]tally.Group
	measures map[*reader]measured
}

func (p *place) get(r *reader) rawjson.Value {
	value, names := p.item, r.names
	if !r.inItem {
		value, names = p.row.field(names[0]), names[1:]
	}
	for _, name := range names {
		value = value.Get(name)
	}
	return value
}

// read returns what convert makes of a path's value. known remembers that for the row's own values, unless it is nil.
func read[T any](p *place, r *reader, known map[*reader]T, convert func(rawjson.Value, Type) T) T {
	result, isKnown := known[r]
	if !isKnown {
		if result = convert(p.get(r), r.as); known != nil && !r.inItem {
			known[r] = result
		}
	}
	return result
}

// Count adds to a tally what one row adds to the meter.
func (m *Meter) Count(row Row, into tally.Tally) {
	millis, dated := row.millis(m.Time)
	if !dated {
		return
	}
	span, p := tally.SpanAt(tally.Quarter, millis), &place{row: row}
	switch {
	case m.Each != "" && !row.lacksPayload():
		m.countItems(p, span, millis, into)
	case m.matches(p):
		m.add(into, span, m.group(p), m.measure(p, millis))
	}
}

func (m *Meter) countItems(p *place, span tally.Span, millis int64, into tally.Tally) {
	list := p.get(&m.each)
	p.groups, p.measures = map[*reader]tally.Group{}, map[*reader]measured{}
	own, room := tally.Tally{}, maxRowBytes
	for p.item = range list.Elements() {
		if p.n++; !m.matches(p) {
			continue
		}
		group, measured := m.group(p), m.measure(p, millis)
		keys := m.keys(span, group, measured)
		needed := 0
		for _, key := range keys {
			if _, has := own[key]; !has {
				needed += key.EntryBytes()
			}
		}
		if needed > room {
			group, measured.detail = tally.Overflow, ""
		} else {
			room -= needed
		}
		m.add(own, span, group, measured)
	}
	into.AddAll(own)
}

// matches takes a condition on a payload that is gone to hold, so that the event shows as skipped.
func (m *Meter) matches(p *place) bool {
	for i := range m.where {
		c := &m.where[i]
		if unknown := c.inPayload && p.row.lacksPayload(); !unknown && !slices.Contains(c.accepts, read(p, &c.reader, p.groups, asGroup)) {
			return false
		}
	}
	return true
}

func (m *Meter) group(p *place) (group tally.Group) {
	for i := range m.by {
		value := read(p, &m.by[i], p.groups, asGroup)
		if len(group)+len(value) > tally.MaxGroupBytes {
			return tally.Overflow
		}
		group += value
	}
	return group
}

// measured is the value of a row, or of an item.
type measured struct {
	usable bool
	sum    amount.Amount
	detail string // The end of its key in tally.Detail, if the aggregate needs one.
}

func (m *Meter) measure(p *place, millis int64) measured {
	if m.ReadsPayload && p.row.lacksPayload() {
		return measured{}
	}
	switch m.Aggregate {
	case Count:
		return measured{usable: true}
	case Unique:
		return read(p, &m.value, p.measures, asUnique)
	}
	number := read(p, &m.value, p.measures, asNumber)
	value, ok := number.sum, number.usable
	if ok && m.Times != "" {
		factor := read(p, &m.times, p.measures, asNumber)
		value, ok = value.Mul(factor.sum), factor.usable
	}
	if !ok || !value.InRange() {
		return measured{}
	}
	// The detail that answers Min, Max or Latest sorts first, so a read stops there.
	switch m.Aggregate {
	case Min:
		return measured{usable: true, detail: value.Sortable()}
	case Max:
		return measured{usable: true, detail: value.Neg().Sortable()}
	case Latest:
		return measured{usable: true, detail: latestFirst(p.row, millis, p.n) + value.Sortable()}
	case Percentiles:
		return measured{usable: true, detail: value.Coarse().Sortable()}
	default:
		return measured{usable: true, sum: value}
	}
}

// ValueIn returns the number in the detail of a key of Min, Max, Latest or Percentiles.
func (m *Meter) ValueIn(detail string) amount.Amount {
	if m.Aggregate == Latest {
		detail = cutLatestFirst(detail)
	}
	value, _, _ := amount.CutSortable(detail)
	if m.Aggregate == Max {
		return value.Neg()
	}
	return value
}

// keys returns the keys under which a value is counted. The first has its sum.
func (m *Meter) keys(span tally.Span, group tally.Group, v measured) []tally.Key {
	switch {
	case !v.usable:
		return []tally.Key{m.ID.Key(span, group, tally.Skipped, "")}
	case v.detail == "":
		return []tally.Key{m.ID.Key(span, group, tally.Total, "")}
	}
	return []tally.Key{m.ID.Key(span, group, tally.Total, ""), m.ID.Key(span, group, tally.Detail, v.detail)}
}

func (m *Meter) add(into tally.Tally, span tally.Span, group tally.Group, v measured) {
	for _, key := range m.keys(span, group, v) {
		into.Add(key, tally.Count{Rows: 1, Sum: v.sum})
	}
}

func asNumber(v rawjson.Value, _ Type) measured {
	number, ok := amount.Parse(v)
	return measured{usable: ok, sum: number}
}

func asUnique(v rawjson.Value, as Type) measured {
	text, ok := asText(v, as)
	hash := sha256.Sum256([]byte(text)) // The text itself would outlive an erasure.
	return measured{usable: ok, detail: string(hash[:12])}
}

func asGroup(v rawjson.Value, as Type) tally.Group {
	if text, ok := asText(v, as); ok {
		return tally.Text(text)
	}
	return tally.Null
}

// asText returns the text by which values are compared. A missing value, an object and a list have none.
func asText(v rawjson.Value, as Type) (string, bool) {
	switch {
	case v.Absent() || v.IsObject() || v.IsArray():
		return "", false
	case v.IsNumber():
		return v.Shortest(), true
	case !v.IsString():
		return string(v), true
	}
	switch as {
	case Boolean:
		if truth, ok := v.Bool(); ok {
			return strconv.FormatBool(truth), true
		}
	case Number:
		if number, ok := amount.Parse(v); ok {
			return number.String(), true
		}
	}
	return string(v.Unquoted()), true
}
