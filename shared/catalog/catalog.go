// Package catalog holds the kinds of record and the meters that an admin has
// declared, and how far stored rows have been counted for those meters. Package
// declare changes it.
package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Version grows with each change to what must be counted. A meter's id, and a generation
// of the records' figures, is the Version that added it. A summary or a record notes the
// Version by which it was counted, so a scan adds it only to what is newer.
type Version int

// firstVersion is above the ids of the built-in meters.
const firstVersion Version = 10

// Covers reports whether what was counted by this version is counted in a meter.
func (v Version) Covers(id tally.MeterID) bool { return Version(id) <= v }

// BuiltInKinds lists the kinds of record that need no declaring.
var BuiltInKinds = []string{wire.KindSale, wire.KindMovement}

// Catalog is the whole of it. One that was read is shared, and must not be changed: see Edit.
type Catalog struct {
	Version   Version `cbor:"1,keyasint"`
	ChangedAt int64   `cbor:"2,keyasint,omitempty"` // When Version last grew, in milliseconds.
	// Counted is the Version for which every stored row is known to be counted.
	Counted Version `cbor:"3,keyasint,omitempty"`
	// Upgrading is set until the rows of a release that had no catalog are counted.
	Upgrading bool `cbor:"4,keyasint,omitempty"`

	// Generation names the records' figures that readers use. Building names
	// those that a rebuild is filling, or is 0. Writers post to both.
	Generation Version `cbor:"5,keyasint,omitempty"`
	Building   Version `cbor:"6,keyasint,omitempty"`

	// Kinds has the hash of each declared kind's schema, or "" for none.
	Kinds map[string]string `cbor:"7,keyasint,omitempty"`
	// Meters is in order of id.
	Meters []*meter.Meter `cbor:"-"`
	// Retired lists the meters that were changed or deleted, until their figures are gone.
	Retired []tally.MeterID `cbor:"9,keyasint,omitempty"`

	item store.Item // As it is stored. It has no revision if it is not.
}

type storedCatalog struct {
	Catalog
	Meters []storedMeter `cbor:"8,keyasint,omitempty"`
}

type storedMeter struct {
	ID         tally.MeterID             `cbor:"1,keyasint"`
	Name       string                    `cbor:"2,keyasint"`
	Definition []byte                    `cbor:"3,keyasint"` // As JSON.
	Types      map[meter.Path]meter.Type `cbor:"4,keyasint,omitempty"`
}

var (
	format = codec.Kind[storedCatalog]{Name: "catalog", Version: 1}
	key    = store.Key{Partition: "control", Sort: "catalog"}
	// olderJanitorKeys are what the janitors of releases with no catalog wrote at their first pass. This one stores the catalog first.
	olderJanitorKeys = []store.Key{{Partition: "control", Sort: "settled"}, {Partition: "control", Sort: "shop"}}
)

func open(item store.Item) (*Catalog, error) {
	stored, err := format.Open(item)
	c := &stored.Catalog
	for _, m := range stored.Meters {
		var d meter.Definition
		if err == nil {
			err = json.Unmarshal(m.Definition, &d)
		}
		c.Meters = append(c.Meters, meter.New(m.ID, m.Name, d, m.Types))
	}
	c.item = item
	return c, err
}

// first returns the catalog of a table that has none stored.
func first(ctx context.Context, table store.Table) (*Catalog, error) {
	items, err := table.Get(ctx, olderJanitorKeys...)
	return &Catalog{Version: firstVersion, Upgrading: len(items) > 0}, err
}

// isStored reports whether the table has a catalog yet.
func (c *Catalog) isStored() bool { return c.item.Rev != store.Absent }

// Edit returns a copy that may be changed, and then saved.
func (c *Catalog) Edit() *Catalog {
	edited := *c
	edited.Kinds, edited.Meters, edited.Retired = map[string]string{}, slices.Clone(c.Meters), slices.Clone(c.Retired)
	maps.Copy(edited.Kinds, c.Kinds)
	return &edited
}

// Advance begins a new Version, for which the janitor will go through all that is stored.
func (c *Catalog) Advance(now time.Time) Version {
	c.Version, c.ChangedAt = c.Version+1, now.UnixMilli()
	return c.Version
}

func (c *Catalog) put() store.Put {
	stored := storedCatalog{Catalog: *c}
	for _, m := range c.Meters {
		stored.Meters = append(stored.Meters, storedMeter{m.ID, m.Name, m.JSON(), m.Types})
	}
	return store.Put{Item: format.Item(key, stored), If: c.item.Rev}
}

// HasKind reports whether records of a kind are taken.
func (c *Catalog) HasKind(name string) bool {
	_, declared := c.Kinds[name]
	return declared || slices.Contains(BuiltInKinds, name)
}

// KindNames lists every kind of record, in order.
func (c *Catalog) KindNames() []string {
	names := slices.AppendSeq(slices.Clone(BuiltInKinds), maps.Keys(c.Kinds))
	slices.Sort(names)
	return slices.Compact(names)
}

// Meter returns the declared meter of that name, or nil.
func (c *Catalog) Meter(name string) *meter.Meter {
	if i := slices.IndexFunc(c.Meters, func(m *meter.Meter) bool { return m.Name == name }); i >= 0 {
		return c.Meters[i]
	}
	return nil
}

// MetersOf returns the declared meters of a source whose ids are above one Version, and not above another.
func (c *Catalog) MetersOf(source string, above, upTo Version) (meters []*meter.Meter) {
	for _, m := range c.Meters {
		if m.Source == source && !above.Covers(m.ID) && upTo.Covers(m.ID) {
			meters = append(meters, m)
		}
	}
	return meters
}

// IsRetired reports whether an id is that of a meter which has been changed or deleted.
func (c *Catalog) IsRetired(id tally.MeterID) bool {
	return !firstVersion.Covers(id) && c.Version.Covers(id) && !slices.ContainsFunc(c.Meters, func(m *meter.Meter) bool { return m.ID == id })
}

// IsPartial reports whether a meter may still lack rows that are stored.
func (c *Catalog) IsPartial(id tally.MeterID) bool {
	return c.Upgrading && firstVersion.Covers(id) || !max(c.Counted, firstVersion).Covers(id)
}

// HasFinalAnswers reports whether a declared meter goes by arrival, so that its periods become final.
func (c *Catalog) HasFinalAnswers() bool {
	return slices.ContainsFunc(c.Meters, func(m *meter.Meter) bool { return m.Time == meter.Received })
}

// Generations lists the generations of the records' figures that writers post to.
func (c *Catalog) Generations() []Version {
	if c.Building == 0 {
		return []Version{c.Generation}
	}
	return []Version{c.Generation, c.Building}
}

// KeepsWorkflow reports whether a meter needs a run's workflowId after its payload has
// gone. anonymous is set for a run of an erased account, which is in no group.
func (c *Catalog) KeepsWorkflow(anonymous bool) bool {
	return slices.ContainsFunc(c.Meters, func(m *meter.Meter) bool { return m.Source == meter.Runs && m.Reads(meter.WorkflowID, !anonymous) })
}

func readError(err error) error { return fmt.Errorf("read the catalog: %w", err) }
