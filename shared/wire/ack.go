package wire

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Ack is the service's answer to an upload. Ids are spelled as the request
// spelled them.
type Ack struct {
	// Received is Accepted plus Duplicates. It alone means "durably stored".
	Received   []string    `json:"received"`
	Accepted   []string    `json:"accepted"`
	Duplicates []string    `json:"duplicates"`
	Rejected   []Rejection `json:"rejected"`
	Retry      []string    `json:"retry"`
	Gaps       []Gap       `json:"gaps"`
	History
}

// Rejection is an entry that will fail the same way until its cause is mended.
type Rejection struct {
	Index   int    `json:"index"`
	ID      string `json:"id,omitempty"`
	Status  int    `json:"status"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Gap lists what the service lacks of one run.
type Gap struct {
	RunID   string     `json:"runId"`
	Missing []SeqRange `json:"missing"`
}

// SeqRange is a first and a last seq, both included.
type SeqRange [2]int

// ParseAck reads an acknowledgment. Anything without all six lists is an
// error, because proxies and captive portals answer with JSON too.
func ParseAck(body []byte) (Ack, error) {
	var ack Ack
	if err := json.Unmarshal(body, &ack); err != nil {
		return Ack{}, fmt.Errorf("not an acknowledgment: %w", err)
	}
	if ack.Received == nil || ack.Accepted == nil || ack.Duplicates == nil ||
		ack.Rejected == nil || ack.Retry == nil || ack.Gaps == nil {
		return Ack{}, errors.New("not an acknowledgment: one of its six lists is missing")
	}
	return ack, nil
}

// CheckRequest asks which events of some runs the service lacks, and whether
// some marks are part of its history.
type CheckRequest struct {
	Runs  []RunTail `json:"runs"`
	Marks []string  `json:"marks,omitempty"`
}

// RunTail is the highest seq that a device wrote for a run.
type RunTail struct {
	RunID   string `json:"runId"`
	LastSeq int    `json:"lastSeq"`
}

// CheckReply answers a CheckRequest. Runs that lack nothing are left out.
type CheckReply struct {
	Gaps []Gap `json:"gaps"`
	History
}
