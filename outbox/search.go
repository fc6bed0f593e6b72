package outbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// afterAllText sorts after any UTF-8 text, so it ends the range of ids with a prefix.
const afterAllText = "\xff"

// Search returns up to limit rows whose id begins with prefix, or did before a
// correction, in the order of their ids. The prefix is tried as given, in lower
// case and in upper case. A limit of 0 means 100.
func (o *Outbox) Search(ctx context.Context, prefix string, limit int) ([]Row, error) {
	limit = cmp.Or(limit, defaultPageRows)
	var found []Row
	for _, spelling := range []string{prefix, strings.ToLower(prefix), strings.ToUpper(prefix)} {
		for _, keys := range []string{
			`SELECT key FROM queued_events WHERE folded_id >= ? AND folded_id < ? ORDER BY folded_id`,
			`SELECT key FROM history WHERE old_id >= ? AND old_id < ? ORDER BY old_id`,
		} {
			rows, err := o.rows(ctx, `WHERE key IN (`+keys+` LIMIT ?)`, spelling, spelling+afterAllText, limit)
			if err != nil {
				return nil, wrap(err, "search for %q", prefix)
			}
			found = append(found, rows...)
		}
	}
	slices.SortFunc(found, func(a, b Row) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Key, b.Key)) })
	found = slices.CompactFunc(found, func(a, b Row) bool { return a.Key == b.Key })
	return found[:min(len(found), limit)], nil
}

// Decided returns the rows that a person corrected, marked as sent or
// discarded, the latest decision first, leaving out the first offset of them. A
// limit of 0 means 100.
func (o *Outbox) Decided(ctx context.Context, offset, limit int) ([]Row, error) {
	var rows []Row
	err := o.read(ctx, func(db *database) error {
		var keys []Key
		var key Key
		err := db.Each(`SELECT key FROM history INDEXED BY by_decision WHERE action IN ('amend', 'mark-sent', 'discard')
			GROUP BY key ORDER BY max(at) DESC, key DESC LIMIT ? OFFSET ?`,
			[]any{cmp.Or(limit, defaultPageRows), offset}, []any{&key}, func() error {
				keys = append(keys, key)
				return nil
			})
		for i := 0; i < len(keys) && err == nil; i++ {
			var found []Row // Empty if another process has just pruned the row.
			found, err = db.rows(`WHERE key = ?`, keys[i])
			rows = append(rows, found...)
		}
		return err
	})
	return rows, wrap(err, "list decided rows")
}
