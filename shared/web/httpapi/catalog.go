package httpapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog/declare"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/report"
	"github.com/counterfoil/counterfoil/shared/meter/rows"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
)

var meterFilters = filters{"from", "to", "tz", "dayStart", "window", "by"}

func (c *call) editor() declare.Editor { return declare.Editor{Deps: c.Deps} }

// changedCatalog logs a change that an admin has made, and answers it.
func (c *call) changedCatalog(what string, err error) (reply, error) {
	if err == nil {
		c.Log.InfoContext(c.ctx(), what, "name", c.r.PathValue("name"), "by", c.who.Name())
	}
	return reply{status: http.StatusNoContent}, err
}

func (c *call) putKind() (reply, error) {
	body, err := decode.Object(c.body)
	if err != nil {
		return reply{}, err
	}
	for key := range body.Members() {
		if string(key.Unquoted()) != "schema" { // A bare schema would otherwise declare a kind with none.
			return reply{}, apierr.BadRequest(`a kind has no member %.100s; the body must be {"schema":{…}}, or {} for no schema`, []byte(key))
		}
	}
	return c.changedCatalog("kind declared", c.editor().PutKind(c.ctx(), c.r.PathValue("name"), body.Get("schema")))
}

type listedKind struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"` // Null if it has none.
}

func (c *call) listKinds() (reply, error) {
	current, err := c.Catalog().Current(c.ctx())
	if err != nil {
		return reply{}, err
	}
	names := current.KindNames()
	kinds := make([]listedKind, len(names))
	err = cmp.Or(c.Each(len(names), func(i int) error {
		schema, err := c.Catalog().Schema(c.ctx(), current, names[i])
		if kinds[i].Name = names[i]; schema != nil {
			kinds[i].Schema = json.RawMessage(schema.JSON)
		}
		return err
	})...)
	return ok(struct {
		Kinds []listedKind `json:"kinds"`
	}{kinds}), err
}

func (c *call) putMeter() (reply, error) {
	body, err := decode.Object(c.body)
	if err != nil {
		return reply{}, err
	}
	return c.changedCatalog("meter declared", c.editor().PutMeter(c.ctx(), c.r.PathValue("name"), body))
}

func (c *call) deleteMeter() (reply, error) {
	return c.changedCatalog("meter deleted", c.editor().DeleteMeter(c.ctx(), c.r.PathValue("name")))
}

type listedMeter struct {
	Name string `json:"name"`
	meter.Definition
	Partial bool `json:"partial,omitempty"`
}

func (c *call) listMeters() (reply, error) {
	current, err := c.Catalog().Current(c.ctx())
	if err != nil {
		return reply{}, err
	}
	meters := []listedMeter{}
	for _, m := range current.Meters {
		meters = append(meters, listedMeter{m.Name, m.Definition, current.IsPartial(m.ID)})
	}
	slices.SortFunc(meters, func(a, b listedMeter) int { return cmp.Compare(a.Name, b.Name) })
	return ok(struct {
		Meters []listedMeter `json:"meters"`
	}{meters}), nil
}

func (c *call) meterRows() (reply, error) { return c.readMeter(c.branches()) }

func (c *call) accountsMeterRows() (reply, error) {
	if c.params.Get("account") != "" || c.params.Get("branch") != "" {
		return reply{}, apierr.BadRequest("this route covers all accounts; for one account or branch, use GET /v1/meters/{name}/rows")
	}
	return c.readMeter(records.Scope{})
}

func (c *call) readMeter(scope records.Scope) (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	question := report.Question{
		From: c.params.Get("from"), To: c.params.Get("to"), Zone: c.params.Get("tz"),
		DayStart: c.params.Get("dayStart"), Window: c.params.Get("window"), By: c.params.Get("by"),
	}
	return okIf(rows.Read(c.ctx(), c.Deps, c.r.PathValue("name"), scope, question, page))
}
