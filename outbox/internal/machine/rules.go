package machine

import (
	"math"
	"slices"

	"github.com/counterfoil/counterfoil/outbox/policy"
)

const (
	minute = 60 * 1000
	day    = 24 * 60 * minute

	// RandomRange bounds the numbers drawn for jitter: 0 up to, but not including, this.
	// Half of it gives a wait with no jitter.
	RandomRange = 1000

	// minShrinkBytes is the smallest batch whose failure lowers the batch size.
	// Below it the round trip, and not the size, takes the time.
	minShrinkBytes = 16 << 10
	// growAfter is how many quick, full batches double the batch size.
	growAfter = 32
	// choreGap is the least time between two reports, or two asks.
	choreGap = minute
	// A chore that fails waits choreRetry longer each time, up to maxChoreRetry.
	choreRetry    = 5 * minute
	maxChoreRetry = 60 * minute
)

// Rules are [policy.Limits] as whole numbers, so that every client computes the same waits.
type Rules struct {
	BatchRows      int
	BatchBytes     int64
	Backoff        []int64
	JitterPercent  int64
	MaxRetryAfter  int64
	StuckAfter     int
	SplitAfter     int
	RequestTimeout int64
	KeepSent       int64
	Linger         int64
	AskEvery       int64 // 0 switches asks off.
	ReportEvery    int64 // 0 switches reports off.
}

// NewRules converts limits.
func NewRules(l policy.Limits) Rules {
	r := Rules{
		BatchRows: l.BatchRows, BatchBytes: int64(l.BatchBytes), StuckAfter: l.StuckAfter, SplitAfter: l.SplitAfter,
		JitterPercent: int64(math.Round(l.Jitter * 100)), MaxRetryAfter: l.MaxRetryAfter.Milliseconds(),
		RequestTimeout: l.RequestTimeout.Milliseconds(), KeepSent: l.KeepSent.Milliseconds(),
		Linger: l.Linger.Milliseconds(), AskEvery: l.AskEvery.Milliseconds(), ReportEvery: l.ReportEvery.Milliseconds(),
	}
	for _, step := range l.Backoff {
		r.Backoff = append(r.Backoff, step.Milliseconds())
	}
	return r
}

// LongestBackoff returns the longest of the waits between attempts, before jitter.
func (r Rules) LongestBackoff() int64 { return slices.Max(r.Backoff) }

// backoff returns the wait after so many failures. It is never 0, so that a failure ends a pass.
func (r Rules) backoff(failures int, random int64) int64 {
	step := r.Backoff[min(max(failures, 1), len(r.Backoff))-1]
	const whole = 100 * RandomRange
	return max(1, step*(whole+r.JitterPercent*(2*random-RandomRange))/whole)
}

// retryAfter returns the wait for a reply's Retry-After. Jitter only adds to
// it, because a request that came early would be refused again.
func (r Rules) retryAfter(asked, random int64) int64 {
	asked = min(max(asked, 0), r.MaxRetryAfter)
	return min(asked+asked*r.JitterPercent*random/(100*RandomRange), r.MaxRetryAfter)
}

// rowsAfter returns how many rows a batch may hold after so many halvings.
func (r Rules) rowsAfter(halvings int) int { return max(1, r.BatchRows>>halvings) }

// halve returns the fewest halvings with which a batch has at most half of so many rows.
func (r Rules) halve(rows int) int {
	halvings := 1
	for r.rowsAfter(halvings) > (rows+1)/2 {
		halvings++
	}
	return halvings
}
