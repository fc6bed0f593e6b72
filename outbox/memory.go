package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
)

// memoryVersion is the format of the JSON in the uploader table.
const memoryVersion = 2

// memory is what uploaders remember between passes. It is kept in the file, so
// that every process that uses the file shares it.
type memory struct {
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

// recall reads the memory. One that is missing, damaged or of a later format
// starts afresh, which costs a few requests and loses no row.
func (db *database) recall(rules machine.Rules) (*memory, error) {
	var text []byte
	if _, err := db.First(`SELECT state FROM uploader`, nil, &text); err != nil {
		return nil, err
	}
	m := &memory{}
	if json.Unmarshal(text, m) != nil || m.Version != memoryVersion {
		m = &memory{Version: memoryVersion}
	}
	m.Rules = rules
	return m, nil
}

// remember changes the memory. Call it within a transaction.
func (db *database) remember(rules machine.Rules, change func(*memory) error) error {
	m, err := db.recall(rules)
	if err != nil {
		return err
	}
	if err := change(m); err != nil {
		return err
	}
	return db.Exec(`INSERT INTO uploader (one, device_id, state) VALUES (1, ?, ?) ON CONFLICT DO UPDATE SET state = excluded.state`,
		uuid.NewString(), string(marshal(m)))
}

// adjust is remember for a change that writes nothing else and is usually
// none. It tries the change first, so that an idle pass takes no write lock.
func (o *Outbox) adjust(ctx context.Context, rules machine.Rules, change func(*database, *memory) error) error {
	return o.read(ctx, func(db *database) error {
		m, err := db.recall(rules)
		if err != nil {
			return err
		}
		before := marshal(m)
		if err := change(db, m); err != nil || bytes.Equal(before, marshal(m)) {
			return err
		}
		return db.Transact(func() error {
			return db.remember(rules, func(m *memory) error { return change(db, m) })
		})
	})
}

func (o *Outbox) recall(ctx context.Context, rules machine.Rules) (m *memory, err error) {
	err = o.read(ctx, func(db *database) error {
		m, err = db.recall(rules)
		return err
	})
	return m, wrap(err, "read the uploader's state")
}

// Hold is why the whole queue is being kept back.
type Hold struct {
	// Code and Message describe the last failure, and Status is its HTTP status, or 0 if no reply came.
	Code    string `json:"code"`
	Message string `json:"message"`
	Status  int    `json:"status"`
	// Refused is true if the service itself refused the whole request, as it
	// does for a wrong address or token. The rows then show as stuck at once.
	Refused bool `json:"refused"`
	// RetryAfter is true while a pause that the reply asked for lasts. Until
	// then [Uploader.Wake] has no effect.
	RetryAfter bool `json:"retryAfter"`
	// Since is the time of the last failure, and Until that of the next try.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Hold returns why the queue is being kept back. It is nil if the last upload
// worked, or if no row is waiting.
func (o *Outbox) Hold(ctx context.Context) (hold *Hold, err error) {
	err = o.read(ctx, func(db *database) error {
		m, err := db.recall(o.rules)
		if err != nil || m.Hold == nil {
			return err
		}
		now := o.now().UnixMilli()
		kinds, err := db.waitingKinds()
		for _, kind := range kinds {
			if pause := m.Lanes[kind].Pause; pause != nil && pause.At >= m.Hold.At {
				continue // The service has answered since, and the kind's rows say what it lacks.
			}
			until := time.UnixMilli(now + m.HoldWait(now, kind)).UTC()
			if hold == nil || until.Before(hold.Until) {
				hold = &Hold{
					Code: m.Hold.Code, Message: m.Hold.Message, Status: m.Hold.Status, Refused: m.Hold.Refused,
					RetryAfter: m.Pause(now) > 0, Since: time.UnixMilli(m.Hold.At).UTC(), Until: until,
				}
			}
		}
		return err
	})
	return hold, wrap(err, "read the queue's hold")
}
