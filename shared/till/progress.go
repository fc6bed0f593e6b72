package till

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Progress says how far the janitor has come with counting the records of the
// first release, which had no figures, and with a rebuild of the figures.
type Progress struct {
	// Counted is when a scan had first been through all records, in milliseconds, or 0.
	Counted int64 `cbor:"1,keyasint,omitempty"`
	// Rules is the CountingRules by which that scan went, or 0.
	Rules int `cbor:"4,keyasint,omitempty"`
	// Scan is the scan under way, if there is one.
	Scan *Scan `cbor:"3,keyasint,omitempty"`

	rev store.Rev
}

// Scan is a walk through the table that recounts records. A rebuild's then walks it again, and repairs figures.
type Scan struct {
	Rules     int       `cbor:"5,keyasint,omitempty"` // Those with which it began.
	Rebuild   bool      `cbor:"2,keyasint,omitempty"`
	AtFigures bool      `cbor:"3,keyasint,omitempty"` // It is on the second walk.
	After     store.Key `cbor:"4,keyasint"`           // The last key dealt with.
}

// CountingRules is raised when stored records must be gone through again.
const CountingRules = 1

var (
	progressFormat = codec.Kind[Progress]{Name: "progress of the shop's figures", Version: 1}
	progressKey    = store.Key{Partition: "control", Sort: "shop"}
)

// ReadProgress returns the present Progress. A damaged one reads as new, so that the janitor starts again.
func (s Store) ReadProgress(ctx context.Context) (Progress, error) {
	p, rev, err := progressFormat.Get(ctx, s.Table, progressKey)
	if errors.Is(err, store.ErrDamaged) {
		return Progress{rev: rev}, nil
	}
	if err != nil {
		return p, fmt.Errorf("read the progress of the shop's figures: %w", err)
	}
	p.rev = rev
	return p, nil
}

// SaveProgress writes p, or returns store.ErrStale if it has changed since it was read.
func (s Store) SaveProgress(ctx context.Context, p Progress) error {
	return progressFormat.Put(ctx, s.Table, progressKey, p, p.rev)
}

// partial reports whether the scope may have records of a kind that are not
// counted yet. Call it before reading what it vouches for.
func (s Store) partial(ctx context.Context, scope Scope, kind Kind) (bool, error) {
	progress, err := s.ReadProgress(ctx)
	if err != nil || progress.Counted != 0 {
		return false, err
	}
	listed := store.Range{Partition: listPartition(scope.Account)}
	if scope.Branch != nil {
		listed = store.Under(listed.Partition, *scope.Branch, string(kind))
	}
	// If a branch has records of the first release, its oldest is one of them.
	oldest, err := s.oldestRecords(ctx, listed)
	if err != nil {
		return false, err
	}
	oldest = slices.DeleteFunc(oldest, func(id recordID) bool { return id.kind != kind })
	for ids := range slices.Chunk(oldest, recordsPerRead) {
		records, err := s.readRecords(ctx, ids)
		if err != nil || slices.ContainsFunc(records, func(h *heldRecord) bool { return !h.PostedOnArrival }) {
			return err == nil, err
		}
	}
	return false, nil
}
