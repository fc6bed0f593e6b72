// Package notice is the writing side of webhooks. A notice is a small item that
// says that something happened. It is stored by the same transaction as the
// change it announces, so it is never lost and never sent for a change that did
// not happen. Package webhooks delivers it.
package notice

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Notice names what happened. It holds no content: the body of a webhook is
// read when it is sent, so an erasure has nothing to remove here.
type Notice struct {
	Type    Type   `cbor:"1,keyasint"`
	Account string `cbor:"2,keyasint,omitempty"`
	Branch  string `cbor:"3,keyasint,omitempty"`
	// Subject is the run's id, the record's local id, the device's id or the month.
	Subject string `cbor:"4,keyasint,omitempty"`
	// Occasion tells apart the notices of one type about one subject.
	Occasion string `cbor:"5,keyasint,omitempty"`
}

// ID returns the webhook-id. It depends only on the notice, so a receiver
// recognises a notice that was written twice as well as one that was sent twice.
func (n Notice) ID() string {
	sum := sha256.Sum256([]byte(store.Join(string(n.Type), n.Account, n.Branch, n.Subject, n.Occasion)))
	return "msg_" + hex.EncodeToString(sum[:16])
}

// ForOutcome announces the outcome that the RunFinished event at seq gave a run.
func ForOutcome(run store.Run, seq int) Notice {
	return Notice{Type: RunFinished, Account: run.Account, Subject: run.ID, Occasion: strconv.Itoa(seq)}
}

// ForFlag announces that a run breaks a review rule.
func ForFlag(run store.Run, rule string) Notice {
	return Notice{Type: RunFlagged, Account: run.Account, Subject: run.ID, Occasion: rule}
}

// ForRecord announces that a record was received or voided. kind is empty if the type says it.
func ForRecord(t Type, account, branch, kind, localID string) Notice {
	return Notice{Type: t, Account: account, Branch: branch, Subject: localID, Occasion: kind}
}

// ForStuckDevice announces that the report which arrived at seenAt made a device stuck.
func ForStuckDevice(account, branch, deviceID string, seenAt time.Time) Notice {
	return Notice{Type: DeviceStuck, Account: account, Branch: branch, Subject: deviceID, Occasion: strconv.FormatInt(seenAt.UnixMicro(), 10)}
}

// ForFinalMonth announces that a month, written like 2026-03, is final.
func ForFinalMonth(month string) Notice { return Notice{Type: MonthFinal, Subject: month} }
