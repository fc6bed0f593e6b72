package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Scan is how far the janitor has come with counting all that is stored for one Version.
type Scan struct {
	Version Version   `cbor:"1,keyasint"`
	After   store.Key `cbor:"2,keyasint"`           // The last key dealt with.
	Items   int       `cbor:"3,keyasint,omitempty"` // How many have been.
	// Damaged lists the account and branch of records that a rebuild could not read.
	Damaged [][2]string `cbor:"4,keyasint,omitempty"`

	rev store.Rev
}

var (
	scanFormat = codec.Kind[Scan]{Name: "progress of counting", Version: 1}
	scanKey    = store.Key{Partition: "control", Sort: "counting"}
)

// ReadScan returns the scan for c's Version. One for an earlier Version, or a damaged one, begins again.
func ReadScan(ctx context.Context, table store.Table, c *Catalog) (Scan, error) {
	scan, rev, err := scanFormat.Get(ctx, table, scanKey)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return scan, fmt.Errorf("read the progress of counting: %w", err)
	}
	if err != nil || scan.Version != c.Version {
		scan = Scan{Version: c.Version}
	}
	scan.rev = rev
	return scan, nil
}

// Save writes the scan, or returns store.ErrStale if it has changed since it was read.
func (s Scan) Save(ctx context.Context, table store.Table) error {
	return scanFormat.Put(ctx, table, scanKey, s, s.rev)
}

// EndScan records in an edited catalog that all that is stored has been counted for an earlier one, or for itself.
func (c *Catalog) EndScan(scanned *Catalog, now time.Time) {
	c.Counted, c.Upgrading = max(c.Counted, scanned.Version), false
	c.Retired = slices.DeleteFunc(c.Retired, func(id tally.MeterID) bool { return slices.Contains(scanned.Retired, id) })
	if c.Building != 0 && c.Building == scanned.Building {
		c.Generation, c.Building = c.Building, 0
		c.Advance(now) // The next scan deletes the generation before.
	}
}

// IsReplaced reports whether a generation of the records' figures has been replaced or given up.
func (c *Catalog) IsReplaced(generation Version) bool {
	return generation <= c.Version && !slices.Contains(c.Generations(), generation)
}
