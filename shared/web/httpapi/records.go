package httpapi

import (
	"cmp"
	"slices"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/shop"
)

var recordFilters = filters{"since", "arrivals", "from", "to", "tz", "local_id", "prefix", "received_by"}

func (f filters) and(more ...string) filters { return slices.Concat(f, more) }

func (c *call) shop() shop.Store { return shop.New(c.Deps) }
func (c *call) branch() records.Branch {
	return records.Branch{Account: c.who.Account, Name: c.who.Branch}
}

// branches is every branch unless ?branch= names one, whatever the token's own is.
func (c *call) branches() records.Scope {
	scope := records.Scope{Account: c.who.Account}
	if name := c.params.Get("branch"); name != "" {
		scope.Branch = &name
	}
	return scope
}

func (c *call) period() (period.Period, error) {
	return period.Parse(c.params.Get("from"), c.params.Get("to"), c.params.Get("tz"))
}

// kindHandler handles a route for one kind of record.
type kindHandler func(*call, records.Kind) (reply, error)

// of returns the handler of a built-in kind's own route.
func (h kindHandler) of(kind records.Kind) func(*call) (reply, error) {
	return func(c *call) (reply, error) { return h(c, kind) }
}

// ofAnyKind returns the handler of a route that takes ?kind=.
func ofAnyKind(h kindHandler) func(*call) (reply, error) {
	return func(c *call) (reply, error) {
		kind, err := c.shop().KnownKind(c.ctx(), c.params.Get("kind"))
		if err != nil {
			return reply{}, err
		}
		return h(c, kind)
	}
}

func pushRecords(c *call, kind records.Kind) (reply, error) {
	return c.push(kind, c.shop().RulesOf(kind).Shape.List("records"))
}

func (c *call) push(kind records.Kind, decodeRecords func(rawjson.Value) ([]decode.Record, error)) (reply, error) {
	entries, marks, err := decode.Upload(c.body, decodeRecords)
	if err != nil {
		return reply{}, err
	}
	return c.acknowledge(c.shop().Push(c.ctx(), c.branch(), kind, access.Subject(c.who.Subject), entries), marks)
}

// recordList is a page of records. Its route says under which name they are.
type recordList struct {
	Records   []records.Record `json:"records,omitzero"`
	Sales     []records.Record `json:"sales,omitzero"`
	Movements []records.Record `json:"movements,omitzero"`
	// Voided names the owner's voids, since a record may have a field of its own that is called "voided".
	Voided     []string `json:"voided,omitzero"`
	Partial    bool     `json:"partial,omitempty"`
	NextCursor string   `json:"nextCursor,omitempty"`
}

func (c *call) readRecords(kind records.Kind) (recordList, error) {
	page, pageErr := c.page()
	since, sinceErr := c.instant("since", 0)
	arrivals, arrivalsErr := c.wantsArrivals()
	days, daysErr := c.period()
	if err := cmp.Or(pageErr, sinceErr, arrivalsErr, daysErr); err != nil {
		return recordList{}, err
	}
	filter := records.Filter{Since: since, Shelf: c.params.Get("product_id"), LocalID: c.params.Get("local_id"), Prefix: c.params.Get("prefix"), Arrivals: arrivals}
	filter.Sender = access.Subject(c.params.Get("received_by"))
	if c.namesDays() {
		filter.Days = &days
	}
	list, err := c.shop().List(c.ctx(), c.branch(), kind, filter, page)
	listed := recordList{Records: list.Records, Partial: list.Partial, NextCursor: list.NextCursor}
	for _, r := range list.Records {
		if r.Void != nil {
			listed.Voided = append(listed.Voided, r.LocalID)
		}
	}
	return listed, err
}

func (c *call) namesDays() bool { return c.params.Get("from") != "" || c.params.Get("to") != "" }

func listRecords(c *call, kind records.Kind) (reply, error) {
	list, err := c.readRecords(kind)
	list.Voided = append([]string{}, list.Voided...)
	return ok(list), err
}

func voidRecord(c *call, kind records.Kind) (reply, error) {
	fields, err := c.textFields("local_id", "note")
	if err != nil {
		return reply{}, err
	}
	record, _, err := c.shop().VoidRecord(c.ctx(), c.branch(), kind, fields[0], records.Void{By: c.who.Name(), Note: fields[1]})
	return ok(record), err
}

func (c *call) listBranches() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	return okIf(c.shop().ListBranches(c.ctx(), c.who.Account, page))
}
