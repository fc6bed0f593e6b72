package janitor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/erasure"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Repeat is how far the repeating of erasures has come. The zero value is its start.
type Repeat struct {
	Runs     int `json:"runs"`     // Erasures of runs that are in force again.
	Accounts int `json:"accounts"` // Erasures of accounts that are ordered again. The passes finish them.
	Folder   int `json:"folder"`   // The next folder of records.
}

// RepeatErasures repeats the erasures in one folder of the archive's records, as
// is needed after the table was restored. One that is still in force changes nothing.
func (j *Janitor) RepeatErasures(ctx context.Context, r *Repeat) (Report, error) {
	repeat := duty{name: "repeat-erasures", share: 1, run: func(p *pass, ctx context.Context) error {
		var runs []store.Run
		next := *r
		err := p.eachErasure(ctx, p.Archive, erasure.Folder(r.Folder), func(record erasure.Record) error {
			if record.RunID != "" {
				runs = append(runs, store.Run{Account: record.Account, ID: record.RunID})
				return nil
			}
			next.Accounts++
			return p.orderAgain(ctx, record)
		})
		if err != nil {
			return err
		}
		p.eachRun(ctx, runs, func(i int) (bool, error) { return false, p.eraseAgain(ctx, runs[i]) })
		if err := ctx.Err(); err != nil {
			return err
		}
		next.Runs, next.Folder = r.Runs+len(runs), r.Folder+1
		*r, p.report.More = next, next.Folder < erasure.Folders
		return nil
	}}
	report, _, err := j.runDuties(ctx, j.Now(), repeat)
	return report, err
}

// eraseAgain erases a run even if the table lacks it, since its device may yet send it again.
func (p *pass) eraseAgain(ctx context.Context, run store.Run) error {
	log, err := runlog.Open(ctx, p.Table, p.Archive, run)
	if err != nil || log.Drop.Erased {
		return err
	}
	return p.drop(ctx, run, runlog.Drop{Erased: true})
}

// orderAgain orders an account's erasure as of the time at which it was first
// asked for, so that what the account has stored since then is left alone.
func (p *pass) orderAgain(ctx context.Context, record erasure.Record) error {
	if record.AskedAt.After(p.Now()) {
		p.accountProblem(ctx, record.Account, fmt.Errorf(
			"its erasure is dated %s, which is in the future, so it was not repeated; set the clock right, or erase the account again", wire.FormatTime(record.AskedAt)))
		return nil
	}
	key, asked := erasingKey(record.Account), record.AskedAt.UnixMilli()
	return p.RetryIfStale(ctx, func() error {
		pending, rev, err := accountErasureFormat.Get(ctx, p.Table, key)
		if store.Unreadable(err) {
			p.accountProblem(ctx, record.Account, err)
			return nil
		}
		if err != nil || pending.Asked >= asked {
			return err
		}
		return accountErasureFormat.Put(ctx, p.Table, key, accountErasure{Asked: asked}, rev)
	})
}

// CopyErasures adds another archive's records of erasures to the janitor's own.
// The report names those that cannot be read.
func (j *Janitor) CopyErasures(ctx context.Context, from store.Archive) (Report, error) {
	p := &pass{Janitor: j}
	err := p.eachErasure(ctx, from, erasure.Prefix, func(record erasure.Record) error {
		held, err := erasure.Read(ctx, j.Archive, record.Name())
		if errors.Is(err, store.ErrNoObject) || errors.Is(err, store.ErrDamaged) || err == nil && held.AskedAt.Before(record.AskedAt) {
			return erasure.Keep(ctx, j.Archive, record)
		}
		return err
	})
	return p.report, err
}

// eachErasure calls do with each record under prefix. One that cannot be read is a problem, and stops no other.
func (p *pass) eachErasure(ctx context.Context, archive store.Archive, prefix string, do func(erasure.Record) error) error {
	names, err := archive.List(ctx, prefix, "", 0)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") {
			continue // Such as a file manager's own files.
		}
		record, err := erasure.Read(ctx, archive, name)
		switch {
		case errors.Is(err, store.ErrNoObject): // Its write was cut short, so that erasure never began.
			continue
		case store.Unreadable(err):
			p.problem(ctx, Problem{Reason: err.Error()})
			continue
		case err == nil:
			err = do(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
