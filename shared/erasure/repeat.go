package erasure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/catalog/declare"
	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/decision"
)

// Repeat is how far the work after a restore has come. The zero value is its start.
type Repeat struct {
	Runs     int `json:"runs"`     // Erasures of runs that are in force again.
	Accounts int `json:"accounts"` // Erasures of accounts that are ordered again. The passes finish them.
	Voids    int `json:"voids"`    // Voids that are in force again, or wait for their record.
	Blocks   int `json:"blocks"`   // Blocks and lifts that are in force again.
	Strays   int `json:"strays"`   // Archive objects of events that the table does not know.

	Part  int    `json:"part"`            // The index of the part under way.
	After string `json:"after,omitempty"` // The last object dealt with there.
}

// repeatPart is one sort of archive object that a restored table must be brought in step with.
type repeatPart struct {
	prefix string
	page   int // How many objects one step takes.
	repeat func(ctx context.Context, name string) error
	// copyFrom adds another archive's object to the janitor's own. It is nil for what is not a decision.
	copyFrom func(ctx context.Context, from store.Archive, name string) error
}

// repeatParts lists them, with the erasures first, since those are urgent. They count what they do in r.
func (p pass) repeatParts(r *Repeat) []repeatPart {
	count := func(n *int, err error) error {
		p.UpdateReport(func(*janitor.Report) { *n++ })
		return err
	}
	return []repeatPart{
		decisions(p, erasing.Takes, janitor.RunsAtOnce, p.takeAgain),
		decisions(p, erasing.Records, janitor.ChangesPerPass, func(ctx context.Context, record erasing.Record) error {
			if record.RunID == "" {
				return count(&r.Accounts, p.orderAgain(ctx, record))
			}
			return count(&r.Runs, p.eraseAgain(ctx, store.Run{Account: record.Account, ID: record.RunID}, runlog.Drop{Erased: true}))
		}),
		decisions(p, access.Decisions, janitor.ChangesPerPass, func(ctx context.Context, d access.Decision) error {
			return count(&r.Blocks, access.Service{Deps: p.Deps}.Repeat(ctx, d))
		}),
		decisions(p, records.Voids, janitor.ChangesPerPass, func(ctx context.Context, void records.KeptVoid) error {
			return count(&r.Voids, shop.New(p.Deps).VoidAgain(ctx, void))
		}),
		decisions(p, declare.Kinds, janitor.ChangesPerPass, declare.Editor{Deps: p.Deps}.RepeatKind),
		// A deleted meter may have made room for another, so the deletions go first.
		decisions(p, declare.Meters, janitor.ChangesPerPass, func(ctx context.Context, m declare.Meter) error {
			if m.Definition != nil {
				return nil
			}
			return declare.Editor{Deps: p.Deps}.RepeatMeter(ctx, m)
		}),
		decisions(p, declare.Meters, janitor.ChangesPerPass, declare.Editor{Deps: p.Deps}.RepeatMeter),
		{prefix: runlog.ObjectsPrefix, page: janitor.ChangesPerPass, repeat: func(ctx context.Context, name string) error {
			run, isStray, err := p.NoteIfStray(ctx, name)
			if !isStray || err != nil {
				return err
			}
			return count(&r.Strays, p.applyEarlierErasures(ctx, run))
		}},
	}
}

// decisions returns the part that repeats one sort of decision.
func decisions[T decision.Decision[T]](p pass, format decision.Format[T], page int, apply func(context.Context, T) error) repeatPart {
	with := func(ctx context.Context, archive store.Archive, name string, do func(T) error) error {
		if !strings.HasSuffix(name, ".json") {
			return nil // Such as a file manager's own files.
		}
		d, err := format.ReadIfStanding(ctx, archive, name)
		if errors.Is(err, store.ErrNoObject) {
			return nil // It has been replaced, or deleted since it was listed.
		} else if err != nil {
			return err
		}
		return do(d)
	}
	return repeatPart{
		prefix: format.Prefix, page: page,
		repeat: func(ctx context.Context, name string) error {
			return with(ctx, p.Archive, name, func(d T) error { return apply(ctx, d) })
		},
		copyFrom: func(ctx context.Context, from store.Archive, name string) error {
			return with(ctx, from, name, func(d T) error { return format.Merge(ctx, p.Archive, d) })
		},
	}
}

// RepeatDecisions takes the next step of what is needed after the table was
// restored. A decision that is still in force changes nothing.
func (j Eraser) RepeatDecisions(ctx context.Context, r *Repeat) (janitor.Report, error) {
	repeat := janitor.Duty{Name: "repeat-erasures", Share: 1, Run: func(ctx context.Context, within *janitor.Pass) error {
		p := passOf(within)
		next := *r
		parts := p.repeatParts(&next)
		if r.Part < 0 || r.Part >= len(parts) {
			return nil
		}
		part := parts[r.Part]
		names, err := p.Archive.List(ctx, part.prefix, r.After, part.page)
		if err == nil {
			err = p.eachObject(ctx, names, part.repeat)
		}
		if err != nil {
			return err
		}
		if len(names) == part.page {
			next.After = names[len(names)-1]
		} else {
			next.Part, next.After = r.Part+1, ""
		}
		*r, p.Report.More = next, next.Part < len(parts)
		return nil
	}}
	report, _, err := j.RunDuties(ctx, j.Now(), repeat)
	return report, err
}

// CopyDecisions adds another archive's decisions to the janitor's own. The report names those that cannot be read.
func (j Eraser) CopyDecisions(ctx context.Context, from store.Archive) (janitor.Report, error) {
	p := passOf(&janitor.Pass{Janitor: j.Janitor})
	for _, part := range slices.DeleteFunc(p.repeatParts(&Repeat{}), func(part repeatPart) bool { return part.copyFrom == nil }) {
		names, err := from.List(ctx, part.prefix, "", 0)
		if err == nil {
			err = p.eachObject(ctx, names, func(ctx context.Context, name string) error { return part.copyFrom(ctx, from, name) })
		}
		if err != nil {
			return p.Report, err
		}
	}
	return p.Report, nil
}

// eachObject calls do for each of names, a few at a time. What is refused or cannot
// be read is reported as a problem. Any other failure is returned, so that the step is made again.
func (p pass) eachObject(ctx context.Context, names []string, do func(ctx context.Context, name string) error) error {
	limited := p.Deps
	limited.Concurrency = min(limited.Concurrency, janitor.RunsAtOnce)
	return cmp.Or(limited.Each(len(names), func(i int) error {
		err := do(ctx, names[i])
		if _, refused := errors.AsType[*apierr.Error](err); refused || store.Unreadable(err) {
			p.Problem(ctx, janitor.Problem{Reason: err.Error()})
			return nil
		}
		return err
	})...)
}
