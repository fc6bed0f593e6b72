package erasure

import (
	"context"
	"errors"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// eraseAgain erases a run even if the table lacks it, since its device may yet send it again.
func (p pass) eraseAgain(ctx context.Context, run store.Run, drop runlog.Drop) error {
	log, err := runlog.Open(ctx, p.Table, p.Archive, run)
	if err != nil || log.Drop.Includes(drop) {
		return err
	}
	return p.Drop(ctx, run, drop)
}

// takeAgain erases what an account's erasure once took, whether or not it has come back yet.
func (p pass) takeAgain(ctx context.Context, taken erasing.Taken) error {
	var unreadable error
	for _, id := range taken.Runs {
		if err := p.eraseAgain(ctx, store.Run{Account: taken.Account, ID: id}, accountDrop); store.Unreadable(err) {
			unreadable = errors.Join(unreadable, err)
		} else if err != nil {
			return err
		}
	}
	progress, err := shop.New(p.Deps).EraseKeys(ctx, taken.Account, taken.Records)
	if err == nil && progress.Erased > 0 {
		err = p.MarkScrubDue(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(append(progress.Unreadable, unreadable)...)
}

// orderAgain orders an account's erasure as of the time at which it was first
// asked for, so that what the account has stored since then is left alone.
func (p pass) orderAgain(ctx context.Context, record erasing.Record) error {
	if record.AskedAt.After(p.Now()) {
		p.AccountProblem(ctx, record.Account, fmt.Errorf(
			"its erasure is dated %s, which is in the future, so it was not repeated; set the clock right, or erase the account again", wire.FormatTime(record.AskedAt)))
		return nil
	}
	key := erasingKey(record.Account)
	return p.RetryIfStale(ctx, func() error {
		pending, rev, err := accountErasureFormat.Get(ctx, p.Table, key)
		if err != nil {
			return err
		}
		// One that is under way begins again, since it may have passed what was noted meanwhile.
		return accountErasureFormat.Put(ctx, p.Table, key, accountErasure{Asked: max(pending.Asked, record.AskedAt.UnixMilli())}, rev)
	})
}
