package salvage

import (
	"errors"
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/internal/queue/sqlitefile"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// assess compares the copied rows with what the damaged file's counts and
// indexes say that it held.
func (s *Result) assess(c *copier) error {
	s.DamagedTables = c.damagedTables()
	var counted int
	_, err := c.to.First(`SELECT (SELECT count(*) FROM main.queued_events), (SELECT coalesce(sum(n), 0) FROM main.counts)`, nil, &s.Kept, &counted)
	if err != nil {
		return err
	}
	lost := map[int64]LostRow{}
	if slices.Contains(s.DamagedTables, rowsTable) {
		if err := nameLostRows(c, lost); err != nil {
			return err
		}
		s.Lost = max(len(lost), counted-s.Kept)
	}
	keys := slices.Sorted(maps.Keys(lost))
	for _, key := range keys {
		s.LostRows = append(s.LostRows, lost[key])
	}
	keysErr := c.keepKeysUnused(slices.Max(append(keys, 0)))
	s.Garbled, err = countGarbled(c.to)
	return errors.Join(keysErr, err)
}

// nameLostRows finds, by key, the rows that the index of ids has and the copy lacks.
func nameLostRows(c *copier, lost map[int64]LostRow) (err error) {
	c.walkIndex("by_id", func(record sqlitefile.Record) {
		var row LostRow
		var key int64
		if err != nil || !record.Scan(&row.ID, &row.Kind, &row.RunID, &key) || entry.CheckKind(row.Kind) != nil {
			return
		}
		var kept bool
		kept, err = c.to.First(`SELECT 1 FROM main.queued_events WHERE key = ? OR folded_id = ? AND kind = ? AND run_id = ?`,
			[]any{key, row.ID, row.Kind, row.RunID}, new(int))
		if !kept {
			lost[key] = row
		}
	})
	// Two more indexes list the sent rows, and all the others with their states.
	setState := func(key int64, state policy.State) {
		if row, isLost := lost[key]; isLost {
			row.State = state
			lost[key] = row
		}
	}
	c.walkIndex("by_sent_at", func(record sqlitefile.Record) {
		if len(record.Values) == 0 {
			return
		}
		if key, ok := record.Values[len(record.Values)-1].(int64); ok {
			setState(key, policy.Sent)
		}
	})
	c.walkIndex("unsent", func(record sqlitefile.Record) {
		var key int64
		var state string
		if record.Scan(&key, &state, new(int64)) {
			setState(key, policy.State(state))
		}
	})
	return err
}

func countGarbled(db *queue.File) (garbled int, err error) {
	var sum int64
	var body []byte
	err = db.Each(`SELECT checksum, body FROM main.queued_events WHERE state NOT IN ('sent', 'marked', 'discarded')`, nil, []any{&sum, &body}, func() error {
		if entry.Checksum(body) != sum {
			garbled++
		}
		return nil
	})
	return garbled, err
}
