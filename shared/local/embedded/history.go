package embedded

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/timeline"
)

// The statements that keep the file's timelines. See package timeline.
const (
	beginTimeline = "INSERT INTO timelines (id, commits) VALUES (lower(hex(randomblob(10))), 1);"
	countCommit   = "UPDATE timelines SET commits = commits + 1 WHERE n = (SELECT max(n) FROM timelines)"
	// readTimelines gives the timelines with some ids, and last the latest.
	readTimelines = `SELECT id, commits FROM timelines
		WHERE n IN (SELECT max(n) FROM timelines UNION SELECT n FROM json_each(?) CROSS JOIN timelines ON timelines.id = value) ORDER BY n`
)

// History implements store.Table.
func (t *Table) History(ctx context.Context, marks []string) (store.History, error) {
	ids := make([]string, len(marks))
	for i, mark := range marks {
		ids[i] = timeline.Parse(mark).ID
	}
	list, _ := json.Marshal(ids) // Strings always encode.
	var known []timeline.Timeline
	err := t.withReader(ctx, func(r *reader) error {
		rows, err := r.timelines.Query(string(list))
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var one timeline.Timeline
			if err := rows.Scan(&one.ID, &one.Commits); err != nil {
				return err
			}
			known = append(known, one)
		}
		return rows.Err()
	})
	if err == nil && len(known) == 0 {
		err = fmt.Errorf("it has no timeline: %w", store.ErrDamaged)
	}
	if err != nil {
		return store.History{}, fmt.Errorf("read the table's history: %w", err)
	}
	return store.History{Mark: known[len(known)-1].Mark(), Held: timeline.Hold(known, marks)}, nil
}

// commitCounted counts the open transaction in the latest timeline, and commits it.
// This process's first commit begins a timeline, since the file may be a restored copy.
func (w *writer) commitCounted() error {
	count := w.countCommit
	if !w.hasCommitted {
		count = w.beginTimeline
	}
	_, err := count.Exec()
	if err == nil {
		_, err = w.commit.Exec()
	}
	w.hasCommitted = w.hasCommitted || err == nil
	return err
}
