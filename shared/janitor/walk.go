package janitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// savePlaceTimeout is the time allowed for saving a walk's place after its duty's deadline.
const savePlaceTimeout = 2 * time.Second

// Walk describes going through a long list over as many passes as it takes.
type Walk struct {
	Place store.Key // Where its progress is saved between passes.

	// The list is one of two things. If Tier is set, it is that tier's index
	// entries that arrived before Until (in milliseconds), shard by shard.
	// Otherwise it is a partition of the table, or of the index if InIndex is set.
	Tier      runlog.Tier
	Until     int64
	Partition string
	InIndex   bool

	// Once makes the walk meet each entry only once: after reaching the end, it
	// goes on from that arrival time. Otherwise it begins again at the start,
	// and meets whatever is still in the list.
	Once bool
	// Correct, if set, may change the saved place before the walk goes on from it.
	Correct func(views.Watermark) views.Watermark
	// Budget is the most entries to visit in one go.
	Budget int
	// Visit handles one page of the list. It returns true if it changed anything.
	// A walk that changes nothing does not ask for another pass at once, so items
	// that always fail cannot keep a janitor spinning.
	Visit func(context.Context, []store.Item) (changed bool, err error)
}

// Walk goes on with w from its saved place, and saves the new place.
func (p *Pass) Walk(ctx context.Context, w Walk) error {
	saved, rev, err := views.WatermarkFormat.Get(ctx, p.Table, w.Place)
	if err != nil && !errors.Is(err, store.ErrDamaged) { // Without its place, a walk starts over.
		return fmt.Errorf("read the janitor's place in %q: %w", w.Place.Sort, err)
	}
	mark := saved
	if w.Correct != nil {
		mark = w.Correct(saved)
	}
	resumed := mark.Shard > 0 || mark.After != ""
	ended, changed, err := p.Advance(ctx, w, &mark)
	if err == nil && ended && resumed {
		ended, changed, err = p.Advance(ctx, w, &mark) // For what has come since that walk began.
	}
	if mark != saved {
		// A duty that has run out of time still saves its place, or a slow one would never get further.
		saveCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), savePlaceTimeout)
		defer cancel()
		err = errors.Join(err, store.IgnoreStale(views.WatermarkFormat.Put(saveCtx, p.Table, w.Place, mark, rev)))
	}
	p.Advanced = p.Advanced || changed
	if !ended && changed {
		p.Report.More = true
	}
	return err
}

// Advance visits pages of the list from mark on, until the list ends or the
// budget is spent. It moves mark past each page that was visited in full.
func (p *Pass) Advance(ctx context.Context, w Walk, mark *views.Watermark) (ended, changed bool, err error) {
	if w.Once {
		// All shards are walked up to the same time, which is fixed when the walk begins.
		if mark.Until == 0 {
			mark.Until = max(w.Until, mark.Through)
		}
		w.Until = mark.Until
	}
	shards := runlog.Shards
	if w.Tier == "" {
		shards = 1
	}
	for left := w.Budget; mark.Shard < shards; {
		if left <= 0 {
			return false, changed, nil
		}
		page, err := p.readPage(ctx, w, *mark, left)
		if err != nil {
			return false, changed, err
		}
		if len(page.Items) > 0 {
			pageChanged, err := w.Visit(ctx, page.Items)
			changed = changed || pageChanged
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return false, changed, err
			}
			left -= len(page.Items)
		}
		mark.After = page.Next()
		if mark.After == "" {
			mark.Shard++
		}
	}
	*mark = views.Watermark{Through: mark.Until}
	return true, changed, nil
}

// readPage reads up to limit entries of the list, after mark.
func (p *Pass) readPage(ctx context.Context, w Walk, mark views.Watermark, limit int) (page store.Page, err error) {
	query, rest := p.Table.Query, store.Range{Partition: w.Partition}
	if w.Tier != "" {
		query, rest = p.Table.QueryIndex, w.Tier.Between(mark.Shard, mark.Through, w.Until)
	} else if w.InIndex {
		query = p.Table.QueryIndex
	}
	rest.Limit = limit
	if page, err = query(ctx, rest.After(mark.After)); err != nil {
		return page, fmt.Errorf("list %q: %w", rest.Partition, err)
	}
	return page, nil
}

// Span is the first and last of one run's slots on a page of index entries.
type Span struct {
	First, Last int
	Earliest    int64 // The arrival of the earliest, in milliseconds.
}

// SpansOf returns the runs on a page of a tier, and the span of each.
func SpansOf(entries []store.Item) ([]store.Run, []Span) {
	var runs []store.Run
	var spans []Span
	places := map[store.Run]int{}
	for _, entry := range entries {
		a, ok := runlog.ParseArrival(entry)
		if !ok {
			continue
		}
		if i, seen := places[a.Run]; seen {
			spans[i].First, spans[i].Last = min(spans[i].First, a.Slot), max(spans[i].Last, a.Slot)
			continue
		}
		places[a.Run] = len(runs)
		runs, spans = append(runs, a.Run), append(spans, Span{a.Slot, a.Slot, a.Arrived.UnixMilli()})
	}
	return runs, spans
}

// RunsInKeys reads the runs in the sort keys of items.
func RunsInKeys(items []store.Item) []store.Run {
	runs := make([]store.Run, len(items))
	for i, item := range items {
		runs[i] = store.ParseRun(item.Key.Sort)
	}
	return runs
}
