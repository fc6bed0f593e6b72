package records

import (
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/changes"
)

// logChange returns the write that tells exports of an edit to a record, if the edit shows in one.
func (s Store) logChange(id recordID, before, after record) []store.Put {
	if before.JSON == nil || !after.erased() && (before.Void == nil) == (after.Void == nil) {
		return nil
	}
	arrived := time.UnixMicro(before.Arrived).UnixMilli()
	change := changes.Change{Account: id.branch.Account, Kind: string(id.kind), From: arrived, Through: arrived}
	return []store.Put{change.Put(s.Now(), id.branch.Name, id.localID)}
}
