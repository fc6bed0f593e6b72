package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/outbox/internal/entry"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
)

// memoryVersion is the format of the JSON in the uploader table.
const memoryVersion = 2

// Memory is what uploaders remember between passes. It is kept in the file, so
// that every process that uses the file shares it.
type Memory struct {
	machine.Machine
	Version int `json:"version"`
	// Address and Token are hashes of the settings with which the last upload failed.
	Address string `json:"address"`
	Token   string `json:"token"`
	// TokenWakes counts the waits that a new token has cut short since an upload passed.
	TokenWakes int `json:"tokenWakes"`
	// Kinds are the kinds of row that the file has held, pruned ones included.
	Kinds []string `json:"kinds"`
}

// NoteKinds adds to Kinds.
func (m *Memory) NoteKinds(kinds ...string) {
	for _, kind := range kinds {
		if i, known := slices.BinarySearch(m.Kinds, kind); !known && entry.CheckKind(kind) == nil {
			m.Kinds = slices.Insert(m.Kinds, i, kind)
		}
	}
}

// Recall reads the memory. One that is missing, damaged or of a later format
// starts afresh, which costs a few requests and loses no row.
func (db *DB) Recall(rules machine.Rules) (*Memory, error) {
	var text []byte
	if _, err := db.First(`SELECT state FROM uploader`, nil, &text); err != nil {
		return nil, err
	}
	m := &Memory{}
	if json.Unmarshal(text, m) != nil || m.Version != memoryVersion {
		m = &Memory{Version: memoryVersion}
	}
	m.Rules = rules
	return m, nil
}

// Remember changes the memory. Call it within a transaction.
func (db *DB) Remember(rules machine.Rules, change func(*Memory) error) error {
	m, err := db.Recall(rules)
	if err != nil {
		return err
	}
	if err := change(m); err != nil {
		return err
	}
	return db.Exec(`INSERT INTO uploader (one, device_id, state) VALUES (1, ?, ?) ON CONFLICT DO UPDATE SET state = excluded.state`,
		uuid.NewString(), string(entry.Marshal(m)))
}

// Adjust is [DB.Remember] for a change that writes nothing else and is usually
// none. It tries the change first, so that an idle pass takes no write lock.
func (q *Queue) Adjust(ctx context.Context, rules machine.Rules, change func(*DB, *Memory) error) error {
	return q.Read(ctx, func(db *DB) error {
		m, err := db.Recall(rules)
		if err != nil {
			return err
		}
		before := entry.Marshal(m)
		if err := change(db, m); err != nil || bytes.Equal(before, entry.Marshal(m)) {
			return err
		}
		return db.Transact(func() error {
			return db.Remember(rules, func(m *Memory) error { return change(db, m) })
		})
	})
}

// Wake hands the newest key to [machine.Machine.Wake] or Force.
func (db *DB) Wake(rules machine.Rules, how func(m *machine.Machine, newest int64)) error {
	return db.Remember(rules, func(m *Memory) error {
		newest, err := db.NewestKey()
		how(&m.Machine, newest)
		return err
	})
}
