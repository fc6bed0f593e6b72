package erasing

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/decision"
)

// The formats in which erasures are kept outside the table.
var (
	Records = decision.Format[Record]{Noun: "an erasure", Prefix: "erasures/", Version: 1}
	Takes   = decision.Format[Taken]{Noun: "what an erasure took", Prefix: "decisions/erased/", Version: 1}
)

// Record says that a run or an account was erased.
type Record struct {
	Account string    `json:"account"`
	RunID   string    `json:"runId,omitempty"` // Empty for a whole account.
	AskedAt time.Time `json:"askedAt"`
}

// RecordName is the name of the one Record of a run, or of an account if runID is empty.
func RecordName(account, runID string) string {
	hash := decision.Hash(account, runID)
	return Records.Prefix + hash[:2] + "/" + hash + ".json"
}

// Name implements decision.Decision.
func (r Record) Name() string {
	if r.AskedAt.IsZero() {
		return ""
	}
	return RecordName(r.Account, r.RunID)
}

// Replaces implements decision.Decision. The latest erasure covers all the earlier ones.
func (r Record) Replaces(held Record) bool { return r.AskedAt.After(held.AskedAt) }

// Keep stores a record. Call it before erasing.
func Keep(ctx context.Context, archive store.Archive, r Record) error {
	r.AskedAt = r.AskedAt.UTC().Truncate(time.Millisecond)
	return Records.Keep(ctx, archive, r)
}

// Taken lists some of what an account's erasure took. A row that its device sends
// again after a restore arrives later than the erasure, so only its key can show
// that it was erased. The table keeps the same keys for ever.
type Taken struct {
	Account string      `json:"account"`
	Runs    []string    `json:"runs,omitempty"`
	Records []RecordKey `json:"records,omitempty"`
}

// RecordKey names one of an account's records.
type RecordKey struct {
	Branch  string `json:"branch"`
	Kind    string `json:"kind"`
	LocalID string `json:"localId"`
}

// Name implements decision.Decision.
func (t Taken) Name() string {
	content, _ := json.Marshal(t) //nolint:errchkjson // Strings always encode.
	return fmt.Sprintf("%s%s/%s.json", Takes.Prefix, decision.Hash(t.Account), decision.Hash(string(content)))
}

// Replaces implements decision.Decision. Two of one name have the same content.
func (Taken) Replaces(Taken) bool { return false }

// KeepTaken stores a list, unless it is empty. Call it before erasing what it names.
func KeepTaken(ctx context.Context, archive store.Archive, t Taken) error {
	if len(t.Runs)+len(t.Records) == 0 {
		return nil
	}
	return Takes.Keep(ctx, archive, t)
}
