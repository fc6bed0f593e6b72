package outbox

import (
	"errors"
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/outbox/internal/sqlitefile"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// assess compares the copied rows with what the damaged file's counts and
// indexes say that it held.
func (c *copier) assess() (Salvaged, error) {
	var result Salvaged
	for _, table := range c.damaged {
		result.DamagedTables = append(result.DamagedTables, table.name)
	}
	var counted int
	_, err := c.to.first(`SELECT (SELECT count(*) FROM main.queued_events), (SELECT coalesce(sum(n), 0) FROM main.counts)`, nil, &result.Kept, &counted)
	if err != nil {
		return result, err
	}
	lost := map[int64]LostRow{}
	if slices.Contains(result.DamagedTables, rowsTable) {
		c.nameLostRows(lost)
		result.Lost = max(len(lost), counted-result.Kept)
	}
	keys := slices.Sorted(maps.Keys(lost))
	for _, key := range keys {
		result.LostRows = append(result.LostRows, lost[key])
	}
	c.keepKeysUnused(slices.Max(append(keys, 0)))
	result.Garbled, err = c.countGarbled()
	return result, errors.Join(c.err, err)
}

// nameLostRows finds, by key, the rows that the index of ids has and the copy lacks.
func (c *copier) nameLostRows(lost map[int64]LostRow) {
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf("by_id")}, func(entry sqlitefile.Record) {
		var row LostRow
		var key int64
		if c.err != nil || !scanRecord(entry, &row.ID, (*string)(&row.Kind), &row.RunID, &key) || row.Kind.Check() != nil {
			return
		}
		var kept bool
		kept, c.err = c.to.first(`SELECT 1 FROM main.queued_events WHERE key = ? OR folded_id = ? AND kind = ? AND run_id = ?`,
			[]any{key, row.ID, row.Kind, row.RunID}, new(int))
		if !kept {
			lost[key] = row
		}
	})
	// Two more indexes list the sent rows, and all the others with their states.
	setState := func(key int64, state State) {
		if row, isLost := lost[key]; isLost {
			row.State = state
			lost[key] = row
		}
	}
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf("by_sent_at")}, func(entry sqlitefile.Record) {
		if len(entry.Values) == 0 {
			return
		}
		if key, ok := entry.Values[len(entry.Values)-1].(int64); ok {
			setState(key, Sent)
		}
	})
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf("unsent")}, func(entry sqlitefile.Record) {
		var key int64
		var state string
		if scanRecord(entry, &key, &state, new(int64)) {
			setState(key, shownAs[policy.State(state)])
		}
	})
}

// keepKeysUnused makes new rows get keys above any that the damaged file gave
// out, so that what refers to a lost or pruned row never refers to a new one.
func (c *copier) keepKeysUnused(highest int64) {
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf("sqlite_sequence"), ByRowID: true}, func(r sqlitefile.Record) {
		var table string
		var last int64
		if scanRecord(r, &table, &last) && table == rowsTable {
			highest = max(highest, last)
		}
	})
	c.exec(`DELETE FROM main.sqlite_sequence WHERE name = ?`, rowsTable)
	c.exec(`INSERT INTO main.sqlite_sequence SELECT ?, max(?, coalesce(max(key), 0)) FROM main.queued_events`, rowsTable, highest)
}

func (c *copier) countGarbled() (garbled int, err error) {
	var sum int64
	var body []byte
	err = c.to.each(`SELECT checksum, body FROM main.queued_events WHERE state NOT IN ('sent', 'marked', 'discarded')`, nil, []any{&sum, &body}, func() error {
		if checksum(body) != sum {
			garbled++
		}
		return nil
	})
	return garbled, err
}
