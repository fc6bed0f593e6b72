package apiclient

import (
	"context"
	"encoding/json"

	"github.com/counterfoil/counterfoil/shared/meter"
)

// Kinds returns each kind of record with its schema, which is null if it has none.
func (c *Client) Kinds(ctx context.Context) (map[string]json.RawMessage, error) {
	page, err := c.Page(ctx, List{Path: "/v1/kinds", Field: "kinds"}, "")
	if err != nil {
		return nil, err
	}
	listed, err := Decode[struct {
		Name   string
		Schema json.RawMessage
	}](page)
	kinds := map[string]json.RawMessage{}
	for _, kind := range listed {
		kinds[kind.Name] = kind.Schema
	}
	return kinds, err
}

// Meters returns each declared meter's definition.
func (c *Client) Meters(ctx context.Context) (map[string]meter.Definition, error) {
	page, err := c.Page(ctx, List{Path: "/v1/meters", Field: "meters"}, "")
	if err != nil {
		return nil, err
	}
	listed, err := Decode[struct {
		Name string
		meter.Definition
	}](page)
	meters := map[string]meter.Definition{}
	for _, m := range listed {
		meters[m.Name] = m.Definition
	}
	return meters, err
}
