package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/decision"
)

// Voids is the format in which voids are kept outside the table.
var Voids = decision.Format[KeptVoid]{Noun: "a void", Prefix: "decisions/voids/", Version: 1}

// KeptVoid says that a record was voided.
type KeptVoid struct {
	Account string `json:"account"`
	erasing.RecordKey
	By   string `json:"by"`
	Note string `json:"note"`
	At   int64  `json:"at"` // In milliseconds, or 0 if that was not stored.
}

func keptVoidOf(id recordID, v storedVoid) KeptVoid {
	return KeptVoid{Account: id.branch.Account, RecordKey: id.inAccount(), By: v.By, Note: v.Note, At: v.At}
}

func (v KeptVoid) id() recordID { return recordIDOf(v.Account, v.RecordKey) }

func voidsOf(account string) string { return Voids.Prefix + decision.Hash(account) + "/" }

// Name implements decision.Decision.
func (v KeptVoid) Name() string {
	return voidsOf(v.Account) + decision.Hash(v.Branch, v.Kind, v.LocalID) + ".json"
}

// Replaces implements decision.Decision. The first void stands.
func (v KeptVoid) Replaces(held KeptVoid) bool { return v.At < held.At }

// EraseVoids deletes a page of the kept voids of an account's erased records, since
// they hold notes. A void from before the erasure shows that its record was held
// then, so that record is erased too, even if a restore has made it arrive later.
func (s Store) EraseVoids(ctx context.Context, step erasing.Step) (progress erasing.Progress, err error) {
	names, err := s.Archive.List(ctx, voidsOf(step.Account), step.After, recordsPerRead)
	if err != nil {
		return progress, fmt.Errorf("list the voids of account %q: %w", step.Account, err)
	}
	if len(names) == recordsPerRead {
		progress.Next = names[len(names)-1]
	}
	deleted := make([]bool, len(names))
	for i, err := range s.Each(len(names), func(i int) (err error) {
		deleted[i], err = s.eraseVoid(ctx, step, names[i])
		return err
	}) {
		switch {
		case store.Unreadable(err):
			progress.Unreadable = append(progress.Unreadable, err)
		case err != nil:
			return progress, err
		case deleted[i]:
			progress.Erased++
		}
	}
	return progress, nil
}

func (s Store) eraseVoid(ctx context.Context, step erasing.Step, name string) (deleted bool, err error) {
	void, err := Voids.Read(ctx, s.Archive, name)
	switch {
	case errors.Is(err, store.ErrNoObject), errors.Is(err, store.ErrDamaged): // Nothing can be repeated from it.
	case err != nil:
		return false, err
	case step.Covers(time.UnixMilli(void.At)):
		progress, err := s.take(ctx, step.Account, []recordID{void.id()})
		if err = cmp.Or(err, errors.Join(progress.Unreadable...)); err != nil {
			return false, err
		}
	default:
		records, err := s.readRecords(ctx, []recordID{void.id()})
		if err != nil || len(records) == 0 || records[0].unreadable != nil || !records[0].erased() {
			return false, err
		}
	}
	return true, s.Archive.Delete(ctx, name)
}
