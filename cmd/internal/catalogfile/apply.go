package catalogfile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/catalog/declare"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// Action is what applying does to one kind or meter.
type Action string

// The actions.
const (
	Add    Action = "add"
	Change Action = "change"
	Keep   Action = "keep"
)

// Step is what applying does with one declaration.
type Step struct {
	Action Action       `json:"action"`
	What   string       `json:"what"` // "kind" or "meter".
	Name   string       `json:"name"`
	By     []meter.Path `json:"by,omitempty"` // A meter's.

	body []byte
}

func actionFor(isHeld bool, held, wanted []byte) Action {
	switch {
	case !isHeld:
		return Add
	case rawjson.Equal(held, wanted):
		return Keep
	}
	return Change
}

// Plan checks the file against what the service has, and returns a step for each declaration. It changes nothing.
func (f *File) Plan(ctx context.Context, client *apiclient.Client) (steps []Step, err error) {
	kinds, err := client.Kinds(ctx)
	if err != nil {
		return nil, err
	}
	meters, err := client.Meters(ctx)
	if err != nil {
		return nil, err
	}
	for _, k := range f.kinds {
		held, isHeld := kinds[k.name]
		wanted := []byte(cmp.Or(string(k.schema), "null"))
		kinds[k.name] = wanted
		steps = append(steps, Step{Action: actionFor(isHeld, held, wanted), What: "kind", Name: k.name, body: fmt.Appendf(nil, `{"schema":%s}`, wanted)})
	}
	for _, m := range f.meters {
		if err := declare.CheckSource(m.Source, slices.Sorted(maps.Keys(kinds))); err != nil {
			return nil, fmt.Errorf("line %d: meter %s: %w", m.line, m.name, err)
		}
		held, isHeld := meters[m.name]
		meters[m.name] = m.Definition
		steps = append(steps, Step{Action: actionFor(isHeld, held.JSON(), m.JSON()), What: "meter", Name: m.name, By: m.By, body: m.JSON()})
	}
	return steps, declare.CheckLimits(len(kinds), slices.Collect(maps.Values(meters)))
}

// Apply makes the steps that change something, in order. Each may be made again.
func Apply(ctx context.Context, client *apiclient.Client, steps []Step) error {
	for _, step := range steps {
		if step.Action == Keep {
			continue
		}
		if _, err := client.Do(ctx, apiclient.Request{Method: http.MethodPut, Path: "/v1/" + step.What + "s/" + step.Name, Body: step.body}); err != nil {
			return fmt.Errorf("%s %s %s: %w; what is listed before it is done, and applying again does the rest", step.Action, step.What, step.Name, err)
		}
	}
	return nil
}
