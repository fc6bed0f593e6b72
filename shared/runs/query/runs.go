// Package query answers reads, for the API and the console alike. Callers have
// already decided which account may be read.
package query

import (
	"cmp"
	"context"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// maxExamined bounds the work of a page whose filter turns most items away.
	// Such a page may be short or empty, and still has a cursor.
	maxExamined = 5000
	// itemsPerRead bounds the summaries that are in memory together.
	itemsPerRead = 250
)

// Reader answers reads.
type Reader struct{ deps.Deps }

// RunFilter narrows a list of runs. The zero value takes all.
type RunFilter struct {
	Status     wire.Status
	WorkflowID string
	From, To   time.Time // Of startedAt, both included.
}

// RunList is a page of runs.
type RunList struct {
	Runs       []summary.Summary `json:"runs"`
	NextCursor string            `json:"nextCursor,omitempty"`
	// Damaged names the runs of this page whose summaries cannot be read until a rebuild.
	Damaged []string `json:"damaged,omitempty"`
	// Searched is set if the page ended because it had examined as many runs as one page may.
	Searched *Search `json:"-"`
}

// Search is how far a page looked for runs that match its filter.
type Search struct {
	Runs   int
	BackTo time.Time // The start of the last run that it could read.
}

// Run returns one run's summary.
func (r Reader) Run(ctx context.Context, name store.Run) (summary.Summary, error) {
	run, err := r.derivedRun(ctx, name)
	if err != nil {
		return summary.Summary{}, err
	}
	return run.State.Summary(name.ID), nil
}

func (r Reader) derivedRun(ctx context.Context, name store.Run) (views.Run, error) {
	run, err := views.Live(ctx, r.Table, func(gen views.Generation) (views.Run, error) {
		return views.ReadOne(ctx, r.Table, gen, name)
	})
	if err == nil && run.Rev == store.Absent {
		err = apierr.NotFound("there is no run %q in this account; a new run's summary takes a few seconds", name.ID)
	}
	return run, err
}

// Runs lists an account's runs, latest start first.
func (r Reader) Runs(ctx context.Context, account string, filter RunFilter, req paging.Request) (RunList, error) {
	return views.Live(ctx, r.Table, func(gen views.Generation) (RunList, error) {
		page, err := paging.Start[summary.Summary]("runs", req)
		if err != nil {
			return RunList{}, err
		}
		list, err := r.fillRuns(ctx, gen, account, filter, page)
		list.Runs, list.NextCursor = page.Items, page.NextCursor
		return list, err
	})
}

// fillRuns adds matching runs to page. It returns a list with only Damaged and Searched set.
func (r Reader) fillRuns(ctx context.Context, gen views.Generation, account string, filter RunFilter, page *paging.Page[summary.Summary]) (list RunList, err error) {
	listed := views.Listed(gen, account, millisOr(filter.From, event.MinMillis), millisOr(filter.To, event.MaxMillis)).After(page.After)
	listed.Limit = itemsPerRead
	if filter.Status == "" && filter.WorkflowID == "" {
		listed.Limit = min(page.Limit+1, itemsPerRead)
	}
	var search Search
	for entries, err := range store.Entries(ctx, r.Table, listed) {
		var runs []views.Run
		if err == nil {
			runs, err = views.Read(ctx, r.Table, gen, views.RunsOf(entries)...)
		}
		if err != nil {
			return list, err
		}
		byName := make(map[store.Run]*views.Run, len(runs))
		for i := range runs {
			byName[runs[i].Name] = &runs[i]
		}
		for _, entry := range entries {
			name, _ := views.RunOf(entry.Key)
			run := byName[name]
			if run.Err != nil {
				list.Damaged = append(list.Damaged, name.ID)
			} else if run.State.Events > 0 {
				search.BackTo = time.UnixMilli(run.State.StartedMillis())
			}
			// The index lags, so a run whose start has moved may be listed at its old place too.
			if s := run.State.Summary(name.ID); run.State.Events > 0 && run.ListKey() == entry.Index && filter.takes(s) && !page.Add(s, entry.Index.Sort) {
				return list, nil
			}
			if search.Runs++; search.Runs == maxExamined {
				list.Searched = &search
				page.CutAt(entry.Index.Sort)
				return list, nil
			}
		}
	}
	return list, nil
}

func (f RunFilter) takes(s summary.Summary) bool {
	return cmp.Or(f.Status, s.Status) == s.Status && cmp.Or(f.WorkflowID, s.WorkflowID) == s.WorkflowID
}

func millisOr(t time.Time, unset int64) int64 {
	if t.IsZero() {
		return unset
	}
	return t.UnixMilli()
}
