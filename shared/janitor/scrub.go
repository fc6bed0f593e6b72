package janitor

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// scrubDueKey holds an empty item while a scrub is due. Each new need gives the
// item a new revision, so a scrub that began earlier cannot delete it.
var (
	scrubDueKey    = ControlKey("scrub")
	scrubDueFormat = codec.Kind[struct{}]{Name: "scrub mark", Version: 1}
)

// Scrubber removes the copies of erased text that a back end's files still
// hold. A scrub reads the whole table, so a process has one Scrubber, which
// runs one scrub at a time.
type Scrubber struct {
	scrub   func(context.Context) error
	running *semaphore.Weighted
}

// NewScrubber returns a Scrubber that calls scrub.
func NewScrubber(scrub func(context.Context) error) *Scrubber {
	return &Scrubber{scrub: scrub, running: semaphore.NewWeighted(1)}
}

// MarkScrubDue stores that text was overwritten. Call it after the overwriting
// and before saving that the work is done, so that a crash cannot lose the need.
func (j *Janitor) MarkScrubDue(ctx context.Context) error {
	if j.Scrubber == nil {
		return nil
	}
	if err := scrubDueFormat.Put(ctx, j.Table, scrubDueKey, struct{}{}, store.Any); err != nil {
		return fmt.Errorf("record that a scrub is due: %w", err)
	}
	return nil
}

// ScrubIfDue scrubs if anything was erased since the last scrub began. Callers
// that overlap share the work: the next scrub covers all who waited for it.
//
// A pass does not scrub. One scrub for each pass would make a large erasure
// take quadratic time, so call this when the passes have no more to do.
func (j *Janitor) ScrubIfDue(ctx context.Context) error {
	if j.Scrubber == nil {
		return nil
	}
	if err := j.Scrubber.running.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("wait for another scrub: %w", err)
	}
	defer j.Scrubber.running.Release(1)
	marks, err := j.Table.Get(ctx, scrubDueKey)
	if err != nil || len(marks) == 0 {
		return err
	}
	if err := j.Scrubber.scrub(ctx); err != nil {
		return err
	}
	return store.IgnoreStale(j.Table.Delete(ctx, scrubDueKey, marks[0].Rev))
}
