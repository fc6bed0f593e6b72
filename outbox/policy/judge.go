package policy

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// Verdict is what one reply means for one row. The zero value is the safe
// one: a forgotten case can never mark a row sent.
type Verdict int

// The verdicts.
const (
	TryAgain   Verdict = iota // One failed attempt.
	Split                     // Send the batch again in halves. Not an attempt.
	Park                      // Stuck until a person acts.
	AwaitToken                // The service refused the token. Stuck until it takes one.
	Confirmed                 // Durably stored by the service.
	Refused                   // The service refused the whole request. Stuck until it takes one.
)

// Fate is a verdict with its reason: a stable code, and a message for people.
type Fate struct {
	Verdict Verdict
	Code    string
	Message string
}

// The codes of failures that the service did not name itself.
const (
	CodeNoReply      = wire.CodeNoReply
	CodeForeignReply = wire.CodeForeignReply
	CodeNotNamed     = wire.CodeNotNamed
	CodeRetry        = wire.CodeRetry
	CodeBusy         = wire.CodeBusy
	CodeGateway      = wire.CodeGateway
)

// Request is what was sent.
type Request struct {
	IDs   []string // In request order, as spelled there, and all different.
	Owner string   // The Counterfoil-Owner header, if any.
}

// Reply is what came back.
type Reply struct {
	Status int // 0 if nothing did.
	Body   []byte
	Owner  string // The Counterfoil-Owner header, if any.
	Err    error  // Why nothing came back.
}

// Outcome is what a reply means.
type Outcome struct {
	// Fates has one entry for each id of the request.
	Fates []Fate
	// Answered is true when the service itself acknowledged or refused the
	// request, which shows that it can be reached.
	Answered bool
	// Acknowledged is true when the reply is an acknowledgment that names a row of the request.
	Acknowledged bool
	// The rest come from an acknowledgment for the request's owner.
	Gaps []wire.Gap
	// Answer is what it says of the request's marks, or nil.
	Answer *wire.History
}

// ReadAnswer returns what a reply says of a request's marks, or nil if a part of that is missing.
func ReadAnswer(history wire.History) *wire.History {
	known := history.History == wire.HistoryHeld || history.History == wire.HistoryLost
	if !known || history.Mark == "" || history.Time <= 0 {
		return nil
	}
	return &history
}

// Judge decides the fate of every row of a request.
func Judge(req Request, reply Reply) Outcome {
	// A captive portal answers 200 with HTML, so only a parsed ack counts.
	if ack, err := wire.ParseAck(reply.Body); err == nil && reply.Status != 0 {
		if outcome := judgeAck(req, reply, ack); outcome.Answered {
			return outcome
		}
	}
	fate := judgeFailure(reply, len(req.IDs))
	return Outcome{
		Fates:    slices.Repeat([]Fate{fate}, len(req.IDs)),
		Answered: fate.Verdict == AwaitToken || fate.Verdict == Refused,
	}
}

func judgeAck(req Request, reply Reply, ack wire.Ack) Outcome {
	unnamed := Fate{TryAgain, CodeNotNamed, "the service's acknowledgment did not name this row"}
	fates := slices.Repeat([]Fate{unnamed}, len(req.IDs))
	index := make(map[string]int, len(req.IDs))
	for i, id := range req.IDs {
		index[id] = i
	}
	answered := false
	decide := func(id string, fate Fate) {
		if i, ours := index[id]; ours {
			fates[i], answered = fate, true
		}
	}
	// Later lists overrule earlier ones, so a row named twice is not sent.
	for _, id := range ack.Received {
		decide(id, Fate{Verdict: Confirmed})
	}
	for _, id := range ack.Retry {
		decide(id, Fate{TryAgain, CodeRetry, "the service met a passing fault and asked for this row again"})
	}
	for _, r := range ack.Rejected {
		if r.ID == "" && r.Index >= 0 && r.Index < len(req.IDs) {
			r.ID = req.IDs[r.Index]
		}
		decide(r.ID, Fate{Park, r.Code, r.Message})
	}
	if req.Owner != "" && reply.Owner != "" && reply.Owner != req.Owner {
		// Something on the way dropped our header. The rows' owner has nothing.
		fate := Fate{AwaitToken, wire.CodeWrongOwner, "the service answered for another account or branch than this outbox's"}
		return Outcome{Fates: slices.Repeat([]Fate{fate}, len(req.IDs)), Answered: answered, Acknowledged: answered}
	}
	return Outcome{Fates: fates, Answered: answered, Acknowledged: answered, Gaps: ack.Gaps, Answer: ReadAnswer(ack.History)}
}

// Spelled here because net/http is not for a pure package to import.
const (
	statusUnauthorized = 401
	statusTimeout      = 408
	statusTooLarge     = 413
	statusTooMany      = 429
	statusPortal       = 511
)

func judgeFailure(reply Reply, rows int) Fate {
	var own wire.ErrorReply
	isOwn := json.Unmarshal(reply.Body, &own) == nil && own.Error.Code != "" && own.Error.Message != ""
	code, message := own.Error.Code, own.Error.Message
	switch status := reply.Status; {
	case status == 0:
		return Fate{TryAgain, CodeNoReply, fmt.Sprintf("no reply from the service: %v", reply.Err)}
	case status == statusTooLarge && rows > 1:
		return Fate{Verdict: Split}
	case status == statusTooLarge && isOwn:
		return Fate{Park, code, message}
	case status == statusTooLarge:
		return Fate{Park, wire.CodeTooLarge, "this row alone is too large for something on the way to the service (HTTP 413)"}
	case !isOwn:
		return judgeForeign(status)
	case status/100 != 4 || status == statusTimeout || status == statusTooMany:
		return Fate{TryAgain, code, fmt.Sprintf("%s (HTTP %d)", message, status)}
	case status == statusUnauthorized || code == wire.CodeWrongOwner:
		return Fate{AwaitToken, code, message}
	default:
		return Fate{Refused, code, message}
	}
}

// judgeForeign explains a reply that did not come from the service.
func judgeForeign(status int) Fate {
	code, message := CodeForeignReply, "a proxy or gateway answered HTTP %d in place of the service"
	switch {
	case status/100 == 2 || status == statusPortal:
		message = "the reply (HTTP %d) did not acknowledge these rows; the network may be showing a login page"
	case status/100 == 3:
		message = "the request was redirected (HTTP %d); the network may be showing a login page, or the address is wrong"
	case status == statusTooMany:
		code, message = CodeBusy, "a proxy or gateway is limiting requests (HTTP %d)"
	case status/100 == 5:
		code = CodeGateway
	}
	return Fate{TryAgain, code, fmt.Sprintf(message, status)}
}
