package webhooks

import (
	"cmp"
	"errors"
	"hash/crc32"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	// holdAfter is how many failures in a row begin a hold.
	holdAfter = 20
	// maxAccountHolds keeps the sender's state within one item.
	maxAccountHolds = 500
	// forgetHoldAfter is how long an account's failures count after the last of them.
	forgetHoldAfter = 24 * time.Hour

	firstDelay    = time.Second
	maxProbeDelay = time.Minute
	maxRetryDelay = 15 * time.Minute
	// maxJitter is the share of a delay that may be added to it.
	maxJitter = 0.2
)

// retryDelay returns how long a notice waits after its nth failed try. The jitter
// comes from its id, so notices that failed together part, and a simulation repeats.
func retryDelay(id string, attempts int, callErr error) time.Duration {
	delay := max(grow(1.5, attempts-1, maxRetryDelay), pauseAskedBy(callErr))
	random := float64(crc32.ChecksumIEEE([]byte(strconv.Itoa(attempts)+id))) / math.MaxUint32
	return delay + time.Duration(float64(delay)*maxJitter*random)
}

// probeDelay returns how long a hold lasts after n probes have failed.
func probeDelay(probes int) time.Duration { return grow(2, probes, maxProbeDelay) }

func grow(factor float64, times int, most time.Duration) time.Duration {
	return time.Duration(min(float64(firstDelay)*math.Pow(factor, float64(times)), float64(most)))
}

// hasCome reports whether a time that was set at most `most` ahead has come. One
// that is much further ahead was set by a clock that has since been put back.
func hasCome(at, now time.Time, most time.Duration) bool {
	return !at.After(now) || at.Sub(now) > 2*most
}

// hold slows down the notices of one account, or of all, after many have failed. A
// notice that is on hold is sent only as a probe: one call, then a wait that grows.
//
// Retries and first tries are held apart. A notice that always fails says little
// about the others, so its failures hold only other retries, never a first try.
type hold struct {
	Failures      int    `cbor:"1,keyasint,omitempty"` // Since the last 2xx.
	FirstFailures int    `cbor:"2,keyasint,omitempty"` // Those of them that were first tries, and not refusals.
	Probes        int    `cbor:"3,keyasint,omitempty"`
	ProbeAt       int64  `cbor:"4,keyasint,omitempty"` // In milliseconds, like the other times.
	Probed        string `cbor:"5,keyasint,omitempty"` // The sort key of the last first try that was a probe.
	Error         string `cbor:"6,keyasint,omitempty"` // Of the last call.
	FailedAt      int64  `cbor:"7,keyasint,omitempty"`
	PausedUntil   int64  `cbor:"8,keyasint,omitempty"` // The receiver asked for no call before it, not even a probe.
}

func (h hold) holdsRetries() bool { return h.Failures >= holdAfter }
func (h hold) holdsNew() bool     { return h.FirstFailures >= holdAfter }

func (h hold) holds(firstTry bool) bool { return h.holdsNew() || h.holdsRetries() && !firstTry }

func (h hold) paused(now time.Time) bool {
	return !hasCome(time.UnixMilli(h.PausedUntil), now, maxRetryDelay)
}

func (h hold) probeIsDue(now time.Time) bool {
	return !h.paused(now) && hasCome(time.UnixMilli(h.ProbeAt), now, maxProbeDelay)
}

// opensAt returns when a notice that the hold does not allow now may go.
func (h hold) opensAt() time.Time { return time.UnixMilli(max(h.ProbeAt, h.PausedUntil)) }

func (h hold) allows(firstTry bool, now time.Time) bool {
	return h.probeIsDue(now) || !h.paused(now) && !h.holds(firstTry)
}

// afterSending schedules the next probe, if w was one.
func (h hold) afterSending(w waiting, now time.Time) hold {
	if !h.holds(w.isFirstTry()) {
		return h
	}
	h.Probes++
	h.ProbeAt = now.Add(probeDelay(h.Probes)).UnixMilli()
	if w.isFirstTry() {
		h.Probed = w.SortKey()
	}
	return h
}

func (h hold) afterFailure(w waiting, callErr error, now time.Time) hold {
	h.Failures++
	h.Error, h.FailedAt = shortError(callErr), now.UnixMilli()
	if w.isFirstTry() && !isRefusal(callErr) {
		h.FirstFailures++
	}
	if h.Failures == holdAfter {
		h.ProbeAt = now.Add(probeDelay(0)).UnixMilli()
	}
	return h
}

func (h hold) pausedFor(pause time.Duration, now time.Time) hold {
	if until := now.Add(pause).UnixMilli(); pause > 0 && (!h.paused(now) || until > h.PausedUntil) {
		h.PausedUntil = until
	}
	return h
}

// holds is the receiver's hold, and those of the accounts whose last call failed.
// An account counts against the receiver once, when it begins to fail. So no
// number of one account's failures holds up another.
type holds struct {
	Receiver hold            `cbor:"1,keyasint"`
	Accounts map[string]hold `cbor:"5,keyasint,omitempty"`
}

// noteSending notes that a call for w begins.
func (hs *holds) noteSending(w waiting, now time.Time) {
	hs.Receiver = hs.Receiver.afterSending(w, now)
	if h, failing := hs.Accounts[w.notice.Account]; failing {
		hs.Accounts[w.notice.Account] = h.afterSending(w, now)
	}
}

// noteResult notes how a call went. A 2xx ends the receiver's hold and its own account's.
func (hs *holds) noteResult(w waiting, callErr error, now time.Time) {
	account := w.notice.Account
	h := hs.Accounts[account]
	if callErr == nil {
		hs.Receiver = hold{}
		if !h.paused(now) { // The call began before the pause did.
			delete(hs.Accounts, account)
		}
		return
	}
	pause := pauseAskedBy(callErr)
	if h.Failures == 0 || hs.Receiver.holdsRetries() {
		hs.Receiver = hs.Receiver.afterFailure(w, callErr, now)
	}
	if hs.Receiver.holdsNew() {
		hs.Receiver = hs.Receiver.pausedFor(pause, now)
	}
	if hs.Accounts == nil {
		hs.Accounts = map[string]hold{}
	}
	hs.Accounts[account] = h.afterFailure(w, callErr, now).pausedFor(pause, now)
	if len(hs.Accounts) > maxAccountHolds {
		delete(hs.Accounts, hs.byLastFailure()[0])
	}
}

// byLastFailure lists the accounts, the one that failed longest ago first.
func (hs *holds) byLastFailure() []string {
	return slices.SortedFunc(maps.Keys(hs.Accounts), func(a, b string) int {
		return cmp.Or(cmp.Compare(hs.Accounts[a].FailedAt, hs.Accounts[b].FailedAt), cmp.Compare(a, b))
	})
}

// forgetOld drops the accounts that have had nothing to send for long.
func (hs *holds) forgetOld(now time.Time) {
	maps.DeleteFunc(hs.Accounts, func(_ string, h hold) bool { return now.Sub(time.UnixMilli(h.FailedAt)) > forgetHoldAfter })
}

// isRefusal reports whether the receiver is up, and objects to this one notice.
func isRefusal(callErr error) bool {
	answer, answered := errors.AsType[statusError](callErr)
	refusals := []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	return answered && slices.Contains(refusals, answer.status)
}

// pauseAskedBy returns how long the receiver wants no calls for, up to maxRetryDelay.
func pauseAskedBy(callErr error) time.Duration {
	answer, _ := errors.AsType[statusError](callErr)
	if answer.status == http.StatusGone {
		return maxRetryDelay
	}
	return min(answer.retryAfter, maxRetryDelay)
}
