// Package review lists the flags that derive raised, and records what an admin
// decided about them. Decisions are kept apart from derived state, so they
// survive replays and rebuilds.
package review

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// maxExamined bounds the runs that one page looks at. A page of open flags that
// meets only decided ones is empty, and still has a cursor.
const maxExamined = 5000

// State is how a flag stands.
type State string

// The states. All is a filter only.
const (
	Open      State = "open"
	Dismissed State = "dismissed"
	Confirmed State = "confirmed"
	All       State = "all"
)

// Service reads and decides flags.
type Service struct{ deps.Deps }

// Flag is a rule that a run breaks.
type Flag struct {
	Account string `json:"account"`
	RunID   string `json:"runId"`
	summary.Flag
	// Decisions is oldest first, so the last one stands.
	Decisions []Decision `json:"decisions,omitempty"`
	// RunStarted is by the device's clock. It is zero if the run's summary cannot be read.
	RunStarted time.Time `json:"-"`
}

// State returns how the flag stands.
func (f Flag) State() State {
	if len(f.Decisions) == 0 {
		return Open
	}
	return f.Decisions[len(f.Decisions)-1].Decision
}

// FlagList is a page of flags.
type FlagList struct {
	Flags      []Flag `json:"flags"`
	NextCursor string `json:"nextCursor,omitempty"`
}

// Filter narrows the feed.
type Filter struct {
	State   State  // Empty is Open.
	Account string // Empty is every account.
}

// Feed lists flags by account, run and rule.
func (s Service) Feed(ctx context.Context, filter Filter, req paging.Request) (FlagList, error) {
	if filter.State == "" {
		filter.State = Open
	}
	if !slices.Contains([]State{Open, Dismissed, Confirmed, All}, filter.State) {
		return FlagList{}, apierr.BadRequest("state %q is not open, dismissed, confirmed or all", filter.State)
	}
	return views.Live(ctx, s.Table, func(gen views.Generation) (FlagList, error) {
		page, err := paging.Start[Flag]("review", req)
		if err == nil {
			err = s.fill(ctx, gen, filter, page)
		}
		if err != nil {
			return FlagList{}, err
		}
		return FlagList{page.Items, page.NextCursor}, nil
	})
}

func (s Service) fill(ctx context.Context, gen views.Generation, filter Filter, page *paging.Page[Flag]) error {
	flagged := views.Flagged(gen)
	if filter.Account != "" {
		flagged = store.Under(flagged.Partition, filter.Account)
	}
	// A page can end among one run's flags, so the next begins at that run.
	split := max(strings.LastIndexByte(page.After, '|'), 0)
	lastRun, lastRule := page.After[:split], strings.TrimPrefix(page.After[split:], "|")
	flagged.From, flagged.Limit = max(flagged.From, lastRun), paging.DefaultLimit
	examined := 0
	for items, err := range store.Items(ctx, s.Table, flagged) {
		var flags []Flag
		if err == nil {
			flags, err = s.flagsOf(ctx, gen, items)
		}
		if err != nil {
			return err
		}
		for _, f := range flags {
			run := store.Join(f.Account, f.RunID)
			if run == lastRun && string(f.Rule) <= lastRule || filter.State != All && filter.State != f.State() {
				continue
			}
			if !page.Add(f, run+"|"+string(f.Rule)) {
				return nil
			}
		}
		if examined += len(items); examined >= maxExamined {
			page.CutAt(items[len(items)-1].Key.Sort + "|~") // Past every rule's name.
			return nil
		}
	}
	return nil
}

func (s Service) flagsOf(ctx context.Context, gen views.Generation, flagged []store.Item) ([]Flag, error) {
	names := make([]store.Run, len(flagged))
	for i, item := range flagged {
		names[i] = store.ParseRun(item.Key.Sort)
	}
	return s.read(ctx, gen, names...)
}

// RunFlags lists one run's flags, decided or not.
func (s Service) RunFlags(ctx context.Context, run store.Run) ([]Flag, error) {
	return views.Live(ctx, s.Table, func(gen views.Generation) ([]Flag, error) { return s.read(ctx, gen, run) })
}

func (s Service) read(ctx context.Context, gen views.Generation, names ...store.Run) ([]Flag, error) {
	flags, err := s.raised(ctx, gen, names...)
	if err != nil {
		return nil, err
	}
	return flags, s.addDecisions(ctx, flags)
}

// raised lists runs' flags without their decisions.
func (s Service) raised(ctx context.Context, gen views.Generation, names ...store.Run) ([]Flag, error) {
	runs, err := views.Read(ctx, s.Table, gen, names...)
	if err != nil {
		return nil, err
	}
	var flags []Flag
	for _, run := range runs {
		started := time.UnixMilli(run.State.StartedMillis())
		if run.Err != nil {
			started = time.Time{}
			s.Log.ErrorContext(ctx, "summary unreadable", "error", run.Err)
			run.Flags = []summary.Flag{{Rule: "damaged_summary", Detail: run.Err.Error()}}
		}
		for _, flag := range run.Flags {
			flags = append(flags, Flag{Account: run.Name.Account, RunID: run.Name.ID, Flag: flag, RunStarted: started})
		}
	}
	return flags, nil
}
