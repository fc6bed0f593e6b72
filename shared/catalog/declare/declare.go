// Package declare changes the catalog: it adds and changes kinds of record, and adds, changes and deletes meters.
package declare

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/decision"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Limits of the catalog. Those on meters keep all that one row adds to them within a transaction.
const (
	maxKinds      = 100
	maxMeters     = 32
	maxListMeters = 8 // Of one source, with `each`.
)

// The formats in which declarations are kept outside the table. Kinds are repeated first, since meters name them.
var (
	Kinds  = decision.Format[Kind]{Noun: "a kind", Prefix: "decisions/kinds/", Version: 1, InSeries: true}
	Meters = decision.Format[Meter]{Noun: "a meter", Prefix: "decisions/meters/", Version: 1, InSeries: true}
)

// Kind is a declaration of a kind of record.
type Kind struct {
	Called string          `json:"name"`
	Schema json.RawMessage `json:"schema,omitempty"`
	At     int64           `json:"at"` // In milliseconds.
}

// Name implements decision.Decision.
func (k Kind) Name() string { return Kinds.NameInSeries(k.Called, k.At) }

// Replaces implements decision.Decision. Each has a name of its own.
func (Kind) Replaces(Kind) bool { return false }

// Meter is a declaration of a meter. One with no definition is its deletion.
type Meter struct {
	Called     string          `json:"name"`
	Definition json.RawMessage `json:"meter,omitempty"`
	At         int64           `json:"at"` // In milliseconds.
}

// Name implements decision.Decision.
func (m Meter) Name() string { return Meters.NameInSeries(m.Called, m.At) }

// Replaces implements decision.Decision. Each has a name of its own.
func (Meter) Replaces(Meter) bool { return false }

// CheckName refuses a name that no declared kind or meter may have.
func CheckName(name string) error {
	if !wire.ValidName(name) {
		return apierr.BadRequest("the name %.100q must be a lower-case letter, and then up to %d of a-z, 0-9 and -", name, wire.MaxNameChars-1)
	}
	if name == meter.Events || name == meter.Runs || slices.Contains(meter.BuiltInNames, name) {
		return apierr.BadRequest("the name %s is reserved; choose another", name)
	}
	return nil
}

// Editor changes a deployment's catalog.
type Editor struct{ deps.Deps }

// PutKind declares a kind, or changes its schema. An absent schema is none.
func (e Editor) PutKind(ctx context.Context, name string, text rawjson.Value) error {
	kind := Kind{Called: name}
	if !text.Absent() {
		kind.Schema = json.RawMessage(text)
	}
	return e.applyKind(ctx, kind, func() error {
		_, err := Kinds.Append(ctx, e.Archive, e.Now(), func(at int64) Kind { return Kind{name, kind.Schema, at} })
		return err
	})
}

// RepeatKind makes a kept declaration again, after a restore.
func (e Editor) RepeatKind(ctx context.Context, kind Kind) error {
	return repeat(ctx, e.Archive, Kinds, kind, e.applyKind)
}

func (e Editor) applyKind(ctx context.Context, kind Kind, keep func() error) (err error) {
	if err := CheckName(kind.Called); err != nil {
		return err
	}
	var s *schema.Schema
	if kind.Schema != nil {
		if s, err = schema.Compile(rawjson.Value(kind.Schema)); err != nil {
			return apierr.BadRequest("kind %s: %v", kind.Called, err)
		}
	}
	return e.edit(ctx, keep, func(c *catalog.Catalog) (bool, error) {
		if c.HasKind(kind.Called) && c.Kinds[kind.Called] == catalog.HashOf(s) {
			return false, nil
		}
		c.Kinds[kind.Called] = catalog.HashOf(s)
		if err := checkLimits(c); err != nil {
			return false, err
		}
		// A meter that now reads a string differently is a changed meter.
		for _, m := range c.MetersOf(kind.Called, 0, c.Version) {
			e.putMeter(c, m.Name, m.Definition, s)
		}
		return true, e.Catalog().PutSchema(ctx, s)
	})
}

// PutMeter declares a meter, or changes it.
func (e Editor) PutMeter(ctx context.Context, name string, definition rawjson.Value) error {
	m := Meter{Called: name, Definition: json.RawMessage(definition)}
	return e.applyMeter(ctx, m, func() error {
		_, err := Meters.Append(ctx, e.Archive, e.Now(), func(at int64) Meter { return Meter{name, m.Definition, at} })
		return err
	})
}

// DeleteMeter deletes a meter. The janitor then removes its figures.
func (e Editor) DeleteMeter(ctx context.Context, name string) error {
	c, err := e.Catalog().Current(ctx)
	if err != nil {
		return err
	}
	if c.Meter(name) == nil {
		return NoSuchMeter(name)
	}
	return e.PutMeter(ctx, name, nil)
}

// NoSuchMeter is the refusal for a meter that is not declared.
func NoSuchMeter(name string) error {
	if slices.Contains(meter.BuiltInNames, name) {
		return apierr.NotFound("%s is built in; read it with GET /v1/%[1]s", name)
	}
	return apierr.NotFound("there is no meter %.100q; GET /v1/meters lists them", name)
}

// RepeatMeter makes a kept declaration again, after a restore.
func (e Editor) RepeatMeter(ctx context.Context, m Meter) error {
	return repeat(ctx, e.Archive, Meters, m, e.applyMeter)
}

// repeat applies a kept declaration, unless an admin has made a later one by the time that the catalog is read.
func repeat[T decision.Decision[T]](ctx context.Context, archive store.Archive, format decision.Format[T], kept T, apply func(context.Context, T, func() error) error) error {
	err := apply(ctx, kept, func() error {
		_, err := format.ReadIfStanding(ctx, archive, kept.Name())
		return err
	})
	if errors.Is(err, store.ErrNoObject) {
		return nil
	}
	return err
}

func (e Editor) applyMeter(ctx context.Context, m Meter, keep func() error) error {
	if err := CheckName(m.Called); err != nil {
		return err
	}
	if m.Definition == nil {
		return e.edit(ctx, keep, func(c *catalog.Catalog) (bool, error) { return e.retire(c, m.Called), nil })
	}
	d, err := meter.Parse(rawjson.Value(m.Definition))
	if err != nil {
		return apierr.BadRequest("meter %s: %v", m.Called, err)
	}
	return e.edit(ctx, keep, func(c *catalog.Catalog) (bool, error) {
		if err := CheckSource(d.Source, c.KindNames()); err != nil {
			return false, apierr.BadRequest("meter %s: %v", m.Called, err)
		}
		s, err := e.Catalog().Schema(ctx, c, d.Source)
		if err != nil || !e.putMeter(c, m.Called, d, s) {
			return false, err
		}
		return true, checkLimits(c)
	})
}

// CheckSource refuses a meter's source that is not known.
func CheckSource(source string, kinds []string) error {
	if source != meter.Events && source != meter.Runs && !slices.Contains(kinds, source) {
		return fmt.Errorf("source %s is not event, run or one of the kinds %s", source, kinds)
	}
	return nil
}

// CheckLimits refuses a catalog that would be too large.
func CheckLimits(kinds int, meters []meter.Definition) error {
	if kinds > maxKinds {
		return apierr.BadRequest("that makes %d kinds of record; the limit is %d", kinds, maxKinds)
	}
	if len(meters) > maxMeters {
		return apierr.BadRequest("that makes %d meters; the limit is %d, so delete one first", len(meters), maxMeters)
	}
	withLists := map[string]int{}
	for _, d := range meters {
		if d.Each == "" {
			continue
		}
		if withLists[d.Source]++; withLists[d.Source] > maxListMeters {
			return apierr.BadRequest("each may be used by %d meters of %s, so delete one first", maxListMeters, d.Source)
		}
	}
	return nil
}

func checkLimits(c *catalog.Catalog) error {
	definitions := make([]meter.Definition, len(c.Meters))
	for i, m := range c.Meters {
		definitions[i] = m.Definition
	}
	return CheckLimits(len(c.KindNames()), definitions)
}

// putMeter puts a meter in an edited catalog, with a new id. It returns false if the same is there already.
func (e Editor) putMeter(c *catalog.Catalog, name string, d meter.Definition, s *schema.Schema) bool {
	types := map[meter.Path]meter.Type{}
	for _, path := range d.Paths() {
		// A value that is read as a number anyway is read the same with any schema.
		isCompared := slices.Contains(d.By, path) || d.Where[path] != nil || !d.IsNumeric()
		if s != nil && isCompared && s.TypeAt(path) != 0 {
			types[path] = s.TypeAt(path)
		}
	}
	if held := c.Meter(name); held != nil && bytes.Equal(held.JSON(), d.JSON()) && maps.Equal(held.Types, types) {
		return false
	}
	e.retire(c, name)
	c.Meters = append(c.Meters, meter.New(tally.MeterID(c.Advance(e.Now())), name, d, types)) //nolint:gosec // It grows by one for each change.
	return true
}

// retire takes a meter out of an edited catalog. It returns false if there is none of that name.
func (e Editor) retire(c *catalog.Catalog, name string) bool {
	held := c.Meter(name)
	if held == nil {
		return false
	}
	c.Meters, c.Retired = slices.DeleteFunc(c.Meters, func(m *meter.Meter) bool { return m == held }), append(c.Retired, held.ID)
	c.Advance(e.Now())
	return true
}

// edit saves what change does to a copy of the catalog, if it returns true. keep is called
// first, even if nothing changes: an earlier try may have kept a declaration that never took effect.
func (e Editor) edit(ctx context.Context, keep func() error, change func(*catalog.Catalog) (bool, error)) error {
	return e.RetryIfStale(ctx, func() error {
		current, err := e.Catalog().Current(ctx)
		if err != nil {
			return err
		}
		edited := current.Edit()
		changed, err := change(edited)
		if err == nil {
			err = keep()
		}
		if err != nil || !changed {
			return err
		}
		return e.Catalog().Save(ctx, edited)
	})
}
