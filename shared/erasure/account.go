package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/reconcile"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// erasingPartition holds an accountErasure under each account's name.
const erasingPartition = "erasing"

func erasingKey(account string) store.Key {
	return store.Key{Partition: erasingPartition, Sort: store.Join(account)}
}

// accountErasure is the saved progress of erasing one account.
//
// The work is done in rounds, and a round goes once through all accountParts.
// One round is not enough. Runs are found through the index of their summaries,
// and a run is missing from it until it is derived and the index has caught up.
// So there is a new round whenever the stage moves on, and whenever the last
// round found something. A round in the last stage that finds nothing ends it.
type accountErasure struct {
	Asked int64 `cbor:"1,keyasint"` // When it was requested, in milliseconds. What came later is left alone.
	// DerivedAt is when a round in stage allDerived ended having found nothing, in milliseconds.
	DerivedAt int64 `cbor:"6,keyasint,omitempty"`

	// The round under way, or the last one.
	Stage stage    `cbor:"2,keyasint,omitempty"` // The stage when it began.
	Found bool     `cbor:"5,keyasint,omitempty"` // It found something to erase, or failed to look.
	Done  []string `cbor:"7,keyasint,omitempty"` // The names of the parts that it has finished.
	Part  string   `cbor:"8,keyasint,omitempty"` // The name of the part in which it stopped,
	After string   `cbor:"9,keyasint,omitempty"` // and its place there.

	// Keys 3 and 4 must not be reused: stored items may have an older sort of place there.
}

var accountErasureFormat = codec.Kind[accountErasure]{Name: "account erasure", Version: 1}

// stage says how many of an account's runs the index can be trusted to list.
// An erasure moves through the stages in order. The numbers are stored.
type stage int

const (
	justAsked     stage = 0 // Recent runs may not be derived yet.
	mostlyDerived stage = 1 // Reconcile's first look has passed the time of the request.
	allDerived    stage = 2 // So has its second look: every run has a summary, or is recorded as lagging.
	mostlyListed  stage = 3 // Lag.Settle has gone by since DerivedAt.
	allListed     stage = 4 // Lag.Recheck has gone by since then: the index lists every run.
)

// EraseAccount records that all that an account holds now must be erased, and
// makes a start. The janitor's passes finish it.
func (j Eraser) EraseAccount(ctx context.Context, account string) error {
	asked := j.Now()
	if err := erasing.Keep(ctx, j.Archive, erasing.Record{Account: account, AskedAt: asked}); err != nil {
		return err
	}
	item := accountErasureFormat.Item(erasingKey(account), accountErasure{Asked: asked.UnixMilli()})
	if err := j.Table.Put(ctx, store.Put{Item: item, If: store.Any}); err != nil {
		return fmt.Errorf("record the erasure of account %q: %w", account, err)
	}
	err := j.RunOnce(ctx, "erase-account", func(ctx context.Context, p *janitor.Pass) error { return passOf(p).eraseAccount(ctx, account, item) })
	if err != nil {
		j.Log.WarnContext(ctx, "erasure left to the janitor", "account", account, "error", err)
	}
	j.scrubAfterErasure(ctx)
	return nil
}

// eraseAccounts is the duty that takes every unfinished account erasure a step further.
func (p pass) eraseAccounts(ctx context.Context) error {
	return p.Walk(ctx, janitor.Walk{
		Place: janitor.ControlKey("erasing"), Partition: erasingPartition, Budget: janitor.ChangesPerPass,
		Visit: func(ctx context.Context, items []store.Item) (bool, error) {
			for _, item := range items {
				account := store.Split(item.Key.Sort)[0]
				if err := p.eraseAccount(ctx, account, item); err != nil {
					p.AccountProblem(ctx, account, err)
				}
			}
			return false, nil // eraseAccount asks for another pass itself if it needs one.
		},
	})
}

// eraseAccount goes on with the round that item describes, or begins the next one if it is due.
func (p pass) eraseAccount(ctx context.Context, account string, item store.Item) error {
	e, err := accountErasureFormat.Open(item)
	if err != nil {
		return err
	}
	// A request that lies in the future was made under a clock that was ahead.
	// Left as it is, it would go on erasing whatever arrives until that time.
	asked := e.Asked
	e.Asked = min(e.Asked, p.Now().UnixMilli())
	if p.roundEnded(e) {
		current, err := p.stageOf(ctx, e)
		if err != nil {
			return err
		}
		if !e.Found && current == e.Stage && e.Asked == asked {
			return nil
		}
		e = accountErasure{Asked: e.Asked, DerivedAt: e.DerivedAt, Stage: current}
	}
	if err := p.continueRound(ctx, account, &e); err != nil {
		return err
	}
	foundNothing := p.roundEnded(e) && !e.Found
	if foundNothing && e.Stage == allListed {
		if err := p.MarkScrubDue(ctx); err != nil {
			return err
		}
		return store.IgnoreStale(p.Table.Delete(ctx, item.Key, item.Rev))
	}
	if foundNothing && e.Stage == allDerived {
		e.DerivedAt = p.Now().UnixMilli()
	}
	return store.IgnoreStale(accountErasureFormat.Put(ctx, p.Table, item.Key, e, item.Rev))
}

func (p pass) roundEnded(e accountErasure) bool {
	return !slices.ContainsFunc(p.accountParts(), func(part accountPart) bool { return !slices.Contains(e.Done, part.name) })
}

// continueRound takes one step in each part that the round has not finished.
// It stops at the first part that needs another step.
func (p pass) continueRound(ctx context.Context, account string, e *accountErasure) error {
	for _, part := range p.accountParts() {
		if slices.Contains(e.Done, part.name) {
			continue
		}
		step := erasing.Step{Account: account, Asked: time.UnixMilli(e.Asked), Now: p.Now, Limit: janitor.ChangesPerPass}
		if e.Part == part.name {
			step.After = e.After
		}
		progress, err := part.erase(ctx, step)
		if err != nil {
			return err
		}
		if len(progress.Unreadable) > 0 {
			e.Found = true
			p.AccountProblem(ctx, account, errors.Join(progress.Unreadable...))
		}
		if progress.Erased > 0 {
			e.Found = true
			if err := p.MarkScrubDue(ctx); err != nil {
				return err
			}
		}
		if progress.Next != "" {
			e.Part, e.After = part.name, progress.Next
			p.Report.More = true
			return nil
		}
		e.Done, e.Part, e.After = append(e.Done, part.name), "", ""
	}
	return nil
}

// stageOf returns the stage that an erasure has reached by now.
func (p pass) stageOf(ctx context.Context, e accountErasure) (stage, error) {
	if e.DerivedAt != 0 {
		switch waited := p.Now().Sub(time.UnixMilli(e.DerivedAt)); {
		case waited >= p.Lag.Recheck:
			return allListed, nil
		case waited >= p.Lag.Settle:
			return mostlyListed, nil
		}
	}
	reached := justAsked
	for _, key := range []store.Key{reconcile.FirstLookKey(p.Lag), views.SettledKey} {
		mark, _, err := views.WatermarkFormat.Get(ctx, p.Table, key)
		if err != nil {
			return justAsked, err
		}
		if mark.Through > e.Asked {
			reached++
		}
	}
	if reached == allDerived && p.Lag.Recheck == 0 { // This index never lags.
		return allListed, nil
	}
	return reached, nil
}
